package clientcheck

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.token.header",
	Situations: []*Situation{signIn, tokenExpires},
	Judge:      tokenHeader,
	Sandbox:    &Hint{},
	Flaws: []Flaw{
		{
			Name: "token-in-address", Summary: "repeats its token in the query",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if token, sent := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); sent {
					r.URL.RawQuery = url.Values{"access_token": {token}}.Encode()
				}
			}),
			In: []*Situation{signIn},
		},
	},
})

func tokenHeader(j *judge) {
	const want = "Authorization: Bearer on every request"
	var issued []string
	for _, e := range j.all(tokenRequest) {
		if token := e.tokens().Access; token != "" {
			issued = append(issued, token)
		}
	}
	// admitted holds the latest request of each session whose token worked, until one is refused.
	admitted := map[string]*exchange{}
	for _, e := range j.all(rpc).where(overHTTP) {
		if e.params.Has("access_token") || slices.ContainsFunc(issued, func(token string) bool { return strings.Contains(e.URL, token) }) {
			j.broken("no token in an address", "one in that of "+e.label(), e)
		}
		header, earlier := e.RequestHeader.Get("Authorization"), admitted[e.session()]
		scheme, _, _ := strings.Cut(header, " ")
		switch {
		case strings.EqualFold(scheme, "Bearer") && isChallenged(e):
			clear(admitted)
		case strings.EqualFold(scheme, "Bearer") && e.reply.Result != nil:
			admitted[e.session()], admitted[e.opened()] = e, e
			j.pass(e)
		case strings.EqualFold(scheme, "Bearer") || e.Status != http.StatusUnauthorized:
		case slices.ContainsFunc(issued, func(token string) bool { return strings.Contains(header, token) }):
			j.broken(want, "the token under another scheme, or none", e)
		case header == "" && earlier != nil && j.continues(earlier, e) && !j.mayHaveCrossed(e, isTokenRefused):
			j.broken(want, e.label()+" without it", e, earlier)
		}
	}
}

// continues reports whether e belongs to the connection of an earlier request, which a client
// whose refresh was refused may have left.
func (h *history) continues(earlier, e *exchange) bool {
	refused := h.all(tokenRequest).after(earlier).before(e).first(func(token *exchange) bool { return !token.succeeded() })
	return refused == nil && (e.session() != "" || h.Whole && isModern(e) && e.RPC != "server/discover")
}
