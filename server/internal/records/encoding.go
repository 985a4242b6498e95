package records

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

// editionMark, before a field's name, names the member of the data that holds its edition.
const editionMark = "#"

// join returns the two JSON columns of a record.
func (t *table) join(record command.Record) (data, folded string) {
	exact, caseless, values := []byte{'{'}, []byte{'{'}, record.Values
	for i, field := range t.Fields {
		if record.Editions != nil && record.Editions[i] != nil {
			exact = appendMember(exact, editionMark+field.Name, record.Editions[i])
		}
		if values[i] == nil {
			continue
		}
		exact = appendMember(exact, field.Name, values[i])
		if value.IsText(field.Kind) {
			caseless = appendMember(caseless, field.Name, value.OfString(value.Fold(value.String(values[i]))))
		}
	}
	return string(append(exact, '}')), string(append(caseless, '}'))
}

func appendMember(object []byte, name string, v jsontext.Value) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	object = append(object, '"')
	object = append(object, name...)
	object = append(object, '"', ':')
	return append(object, v...)
}

// split points a record into data. It skips the fields of a later version of the model.
// Reading is the hot path, so nothing is decoded or validated: data is what join wrote, with
// the spaces and the order of members that PostgreSQL gives it.
func (t *table) split(data []byte, record *command.Record) {
	for {
		opening := bytes.IndexByte(data, '"')
		if opening < 0 {
			return
		}
		data = data[opening+1:]
		values := record.Values
		if data[0] == editionMark[0] {
			if record.Editions == nil {
				record.Editions = make([]jsontext.Value, len(values))
			}
			data, values = data[1:], record.Editions
		}
		closing := bytes.IndexByte(data, '"')
		position, known := t.positions[string(data[:closing])]
		data = data[closing+len(`":`):]
		if data[0] == ' ' {
			data = data[1:]
		}
		size := scalarSize(data)
		if known {
			values[position] = data[:size:size]
		}
		data = data[size:]
	}
}

// scalarSize measures the JSON string, integer or boolean that data starts with.
func scalarSize(data []byte) int {
	i := 1
	if data[0] != '"' {
		for data[i] != ',' && data[i] != '}' {
			i++
		}
		return i
	}
	for ; data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i + 1
}
