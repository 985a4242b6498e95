package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.progress.token",
	Situations: []*Situation{twoAtOnce}, Everywhere: true,
	Judge:    progressTokens,
	Untested: inapplicable("the client did not ask for progress on two requests at once"),
	Sandbox: &Hint{
		Text:   "Switch `asking-tool` on, open a session, and call `ask_me` twice at the same time, asking for progress.",
		Quirks: []*Quirk{askingTool}, Revision: mcp.Rev20251125, ByHand: true,
	},
	Flaws: []Flaw{
		{Name: "one-progress-token", Summary: "gives every call the same progress token", Wrap: withProgressToken("progress")},
		{Name: "fractional-progress-token", Summary: "uses a fraction as a progress token", Wrap: withProgressToken(0.5)},
	},
})

func withProgressToken[T string | float64](token T) proxy.Wrapper {
	return onMethod("tools/call", func(r *proxy.Request) { r.Body = r.Body.With(token, "params", "_meta", "progressToken") })
}

func progressTokens(j *judge) {
	var running messages
	for _, m := range j.log.sent() {
		token := m.Param("_meta", "progressToken")
		if !m.IsRequest() || token == nil {
			continue
		}
		if !validID.Match(token) {
			j.broken("a string or an integer as progressToken", string(token), m.exchange)
		}
		// Elsewhere a request may be one that the client has given up.
		if j.Situation != nil && j.Situation != twoAtOnce {
			continue
		}
		running = running.where(func(earlier *message) bool { return earlier.response != nil && earlier.response.place > m.place })
		for _, earlier := range running {
			if session := m.exchange.session(); session == earlier.exchange.session() && (j.Whole || session != "") {
				distinct := string(earlier.Param("_meta", "progressToken")) != string(token)
				j.expect(distinct, "a token of its own for each running request", string(token)+" twice", m.exchange, earlier.exchange)
			}
		}
		running = append(running, m)
	}
	if j.Situation == twoAtOnce {
		j.passDistinctTokens()
	}
}

// passDistinctTokens is for a client that sends the two calls in turn, where it is a race whether they overlap.
func (j *judge) passDistinctTokens() {
	token := func(m *message) string { return string(m.Param("_meta", "progressToken")) }
	calls := j.log.sent().where(func(m *message) bool { return m.Method == "tools/call" && token(m) != "" })
	// The first call is the one that asks for the other two.
	if len(calls) == 3 && token(calls[1]) != token(calls[2]) {
		j.pass(calls[1].exchange, calls[2].exchange)
	}
}
