package report

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// shownExchanges is how many of a scenario's last exchanges a full finding shows. Files keep more.
const shownExchanges = 4

// step is an exchange with the part that it plays in a finding: "control", "probe" or none.
type step struct {
	wire.Exchange
	Role string
}

// steps marks the probe, which is the last exchange that is no control, and the control nearest before it,
// or failing that the one after it. A scenario without a control has no marks.
func steps(exchanges []wire.Exchange) []step {
	marked := make([]step, len(exchanges))
	probe, control := -1, -1
	for i, exchange := range exchanges {
		if marked[i].Exchange = exchange; !exchange.Control {
			probe = i
		}
	}
	for i, exchange := range exchanges {
		if exchange.Control && (i < probe || control < 0) {
			control = i
		}
	}
	if probe >= 0 && control >= 0 {
		marked[control].Role, marked[probe].Role = "control", "probe"
	}
	return marked
}

// lastSteps keeps the last count exchanges, and the control and the probe wherever they are.
func lastSteps(exchanges []wire.Exchange, count int) []step {
	var kept []step
	for i, step := range steps(exchanges) {
		if step.Role != "" || i >= len(exchanges)-count {
			kept = append(kept, step)
		}
	}
	return kept
}

// keySteps are the control and the probe, or without those the last exchange.
func keySteps(result Result) []step {
	if marked := lastSteps(result.Exchanges, 0); marked != nil {
		return marked
	}
	if strings.HasPrefix(result.ID, "client.") {
		// What a client does wrong is its reaction to the answer before.
		return lastSteps(result.Exchanges, 2)
	}
	return lastSteps(result.Exchanges, 1)
}

// transcript shows some of a scenario's exchanges, each with what tells it from the one before.
func transcript(shown []step, of int) string {
	var lines []string
	for i, step := range shown {
		var headers []string
		if i > 0 && step.Method == shown[i-1].Method && step.URL == shown[i-1].URL {
			headers = changedHeaders(shown[i-1].RequestHeader, step.RequestHeader)
			step.RequestBody = withoutSameMeta(shown[i-1].RequestBody, step.RequestBody)
		}
		request, limit := sent(step.Exchange), 300
		if step.Role != "" {
			request = step.Role + ": " + request
		}
		if step.Role == "control" {
			// Of a control, it only matters that it was served.
			if _, data, streamed := strings.Cut(step.ResponseBody, "data: {"); streamed {
				step.ResponseBody = "data: {" + data
			}
			limit = 80
		}
		lines = slices.Concat(lines, []string{request}, headers, []string{"  -> " + received(step.Exchange, limit)})
	}
	if len(shown) < of {
		lines = append(lines, fmt.Sprintf("(%d of %d exchanges)", len(shown), of))
	}
	return strings.Join(lines, "\n")
}

// withoutSameMeta shortens a repeated _meta, which since 2026-07-28 would fill the line of each request.
func withoutSameMeta(before, body string) string {
	var request struct {
		Params struct {
			Meta jsontext.Value `json:"_meta"`
		} `json:"params"`
	}
	if json.Unmarshal([]byte(body), &request) != nil || request.Params.Meta == nil {
		return body
	}
	if member := `"_meta":` + string(request.Params.Meta); strings.Contains(before, member) {
		return strings.Replace(body, member, `"_meta":{…}`, 1)
	}
	return body
}

// changedHeaders shows what may be all that tells a probe from its control.
func changedHeaders(before, after http.Header) []string {
	var lines []string
	for name, values := range after {
		if len(values) > 0 && !slices.Equal(values, before[name]) {
			lines = append(lines, "  with "+wire.Excerpt(name+": "+strings.Join(values, ", "), 300))
		}
	}
	for name, values := range before {
		if len(values) > 0 && len(after[name]) == 0 {
			lines = append(lines, "  without "+name)
		}
	}
	slices.Sort(lines)
	return lines
}

func sent(exchange wire.Exchange) string {
	path := exchange.URL
	if address, err := url.Parse(exchange.URL); err == nil && path != "" {
		path = address.RequestURI()
	}
	return wire.Excerpt(exchange.Method+" "+path+" "+exchange.RequestBody, 300)
}

func received(exchange wire.Exchange, limit int) string {
	text := wire.Excerpt(exchange.ResponseHeader.Get("Location")+" "+exchange.ResponseBody, limit) + " " + exchange.Error
	if exchange.Status != 0 {
		text = fmt.Sprintf("%d %s", exchange.Status, text)
	}
	if text = strings.TrimSpace(text); text == "" {
		return "nothing"
	}
	return text
}
