package clientcheck

import (
	"example.com/mcpconform/harness/internal/testserver"
)

// unusualPing is the id of the first of two pings.
const unusualPing = "unusual"

// twoPings sends a ping in an unusual form, and then an ordinary one. A client that answers only the
// second has passed over the first, and does not hang as it would if it had missed its response.
func twoPings(send func(c *testserver.Call, ping testserver.Object)) testserver.Handler {
	return func(c *testserver.Call) (testserver.Object, error) {
		send(c, serverRequest(unusualPing, "ping", nil))
		// The pause keeps the answers from racing the client's exit.
		if err := c.Sleep(moment); err != nil {
			return nil, err
		}
		responds(c, "ping", nil)
		return doneAfter(moment, c)
	}
}

// expectBothPings objects if the form of the first ping made the client miss it, or give up.
func (j *judge) expectBothPings(form string, object func(want, got string, cited ...*exchange)) {
	sent := j.log.received("ping")
	unusual, want := sent.first(withID(unusualPing)), "a response to a ping "+form
	ordinary := sent.first(func(m *message) bool { return m != unusual })
	switch {
	case unusual == nil:
	case unusual.response != nil:
		j.pass(unusual.exchange, unusual.response.exchange)
	case !j.Whole:
	case !j.Done && (ordinary == nil || j.answeredCall() == nil || ordinary.response != nil):
		object(want, "none, from a client that "+j.Outcome, unusual.exchange)
	case ordinary != nil && ordinary.response != nil:
		object(want, "a response only to the ordinary ping after it", unusual.exchange, ordinary.response.exchange)
	default:
		j.skip(inconclusive("the client does not answer an ordinary ping either"), unusual.exchange)
	}
}
