package clientcheck

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.session.echo", HTTP: true,
	Situations: []*Situation{Plain},
	Judge:      sessionEcho,
	Sandbox:    &Hint{Text: "Connect, and then close the client."},
	Flaws: []Flaw{
		{
			Name: "forgets-session", Summary: "does not send the session id back",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Header.Del(mcp.HeaderSession) }),
		},
		{
			Name: "leaves-session-open", Summary: "sends no DELETE",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				if r.Method == http.MethodDelete {
					return proxy.Bare(http.StatusNoContent)
				}
				return next(r)
			}),
			Unseen: "the client may still be using the session",
		},
	},
})

const issuedSession = "the Mcp-Session-Id of the answer to initialize"

func sessionEcho(j *judge) {
	sessions := j.sessions()
	for _, opening := range j.openings().where(overHTTP) {
		if opening.opened() == "" {
			continue
		}
		j.expectEcho(opening, sessions[opening])
	}
	for _, e := range j.all(rpc).where(overHTTP) {
		if j.Whole && j.fromStart() && e.RPC != "initialize" && e.session() != "" && e.opening == nil {
			j.broken(issuedSession, "an id that the server never issued", e)
		}
	}
}

// expectEcho passes a running client only once it has closed the session, since leaving it open warns.
func (j *judge) expectEcho(opening *exchange, session exchanges) {
	deleted := session.first(func(e *exchange) bool { return e.Method == http.MethodDelete }) != nil
	for _, e := range session {
		// A client whose session has ended is right to forget the id.
		switch echoed := e.session() != ""; {
		case !echoed && session.before(e).first(isGone) == nil && !j.mayHaveCrossed(e, isGone):
			j.broken(issuedSession, e.label()+" without it", e, opening)
		case echoed && (j.Whole || deleted):
			j.pass(e, opening)
		case echoed:
			j.skip(inconclusive("the client repeats the id, and has yet to end its session with DELETE"), e, opening)
		}
	}
	if j.Done && !deleted && session.first(isGone) == nil && session.first(isWork) != nil {
		j.warn("a DELETE at the end of the session", "none", session[len(session)-1])
	}
}
