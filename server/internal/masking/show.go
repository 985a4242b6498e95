package masking

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
)

// Show encodes a result as the caller may see it.
func (v *Vaults) Show(ctx context.Context, caller command.Caller, vault Vault, result command.Result) (command.Outcome, error) {
	outcome := command.Outcome{HasMore: result.HasMore}
	if result.Model == nil {
		value, err := json.Marshal(result.Value, json.Deterministic(true))
		if err != nil {
			return command.Outcome{}, fmt.Errorf("encoding a result: %w", err)
		}
		outcome.Value = value
		return outcome, nil
	}
	access := make([]command.Access, len(result.Model.Fields))
	for i, field := range result.Model.Fields {
		if access[i] = field.AccessFor(caller); access[i] == command.Denied {
			outcome.Denied = append(outcome.Denied, result.Model.Name+"."+field.Name)
		}
	}
	masks := masksIn(result, access)
	if len(masks) > 0 {
		if err := v.assign(ctx, caller, vault, masks); err != nil {
			return command.Outcome{}, err
		}
	}
	outcome.Value = encode(result, access, masks)
	return outcome, nil
}

func isNull(value jsontext.Value) bool { return len(value) == 0 || value[0] == 'n' }

// masksIn lists the values to mask, in the order in which encode meets them.
func masksIn(result command.Result, access []command.Access) []mask {
	var masks []mask
	for n := range result.Records {
		record := &result.Records[n]
		for i, field := range result.Model.Fields {
			if access[i] == command.Masked && !isNull(record.Values[i]) {
				masks = append(masks, mask{record: record, field: field, position: i})
			}
		}
		if n == 0 { // the rest are likely to have as many
			masks = slices.Grow(masks, len(masks)*(len(result.Records)-1))
		}
	}
	return masks
}

// encodedSize errs on the large side: growing a large answer would hold it twice.
func encodedSize(result command.Result, access []command.Access) int {
	const frame, numberDigits = 64, 12
	size := frame * (1 + len(result.Records))
	for i, field := range result.Model.Fields {
		member := len(`,"":null`) + len(field.Name)
		switch access[i] {
		case command.Masked:
			size += len(result.Records) * (member + len(field.Name) + numberDigits)
		case command.Clear:
			for _, record := range result.Records {
				size += member + len(record.Values[i])
			}
		case command.Denied:
		}
	}
	return size
}

// encode writes the records by hand, because their values are JSON already. Ids, field
// names and tokens consist of characters that need no escaping.
func encode(result command.Result, access []command.Access, masks []mask) jsontext.Value {
	out := make([]byte, 0, encodedSize(result, access))
	switch result.Shape {
	case command.RecordSearch:
		out = append(out, `{"rows":[`...)
	case command.RecordList:
		out = append(out, '[')
	case command.OneRecord:
	}
	for n, record := range result.Records {
		if n > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, `{"id":"`...), record.ID...), '"')
		for i, field := range result.Model.Fields {
			if access[i] == command.Denied {
				continue
			}
			out = append(append(append(out, `,"`...), field.Name...), `":`...)
			switch {
			case isNull(record.Values[i]):
				out = append(out, "null"...)
			case access[i] == command.Masked:
				out = append(append(append(out, '"'), masks[0].token...), '"')
				masks = masks[1:]
			default:
				out = append(out, record.Values[i]...)
			}
		}
		out = append(out, '}')
	}
	switch result.Shape {
	case command.RecordSearch:
		out = append(strconv.AppendInt(append(out, `],"total":`...), result.Total, 10), '}')
	case command.RecordList:
		out = append(out, ']')
	case command.OneRecord:
	}
	return out
}
