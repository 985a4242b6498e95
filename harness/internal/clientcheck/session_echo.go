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
	Sandbox:    &Hint{},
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

func sessionEcho(j *judge) {
	const want = "the Mcp-Session-Id of the answer to initialize"
	sessions := j.sessions()
	for _, opening := range j.openings().where(overHTTP) {
		if opening.opened() == "" {
			continue
		}
		session := sessions[opening]
		for _, e := range session {
			// A client whose session has ended is right to forget the id.
			if e.session() != "" || session.before(e).first(isGone) == nil && !j.mayHaveCrossed(e, isGone) {
				j.expect(e.session() != "", want, e.label()+" without it", e, opening)
			}
		}
		closed := session.first(func(e *exchange) bool { return e.Method == http.MethodDelete || isGone(e) })
		if j.Done && closed == nil && session.first(isWork) != nil {
			j.warn("a DELETE at the end of the session", "none", session[len(session)-1])
		}
	}
	for _, e := range j.all(rpc).where(overHTTP) {
		if j.Whole && j.fromStart() && e.RPC != "initialize" && e.session() != "" && e.opening == nil {
			j.broken(want, "an id that the server never issued", e)
		}
	}
}
