package clientcheck

import (
	"cmp"
	"strings"
	"sync/atomic"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.registration.binding",
	Situations:      []*Situation{issuerMoves},
	Judge:           binding,
	AnyConversation: true,
	Untested:        inconclusive("the client did not sign in at the new issuer"),
	Flaws: []Flaw{
		{
			Name: "registers-once", Summary: "takes its client id along to another issuer",
			Wrap: proxy.Remembering(registersOnce),
		},
	},
})

var issuerMoves = &Situation{
	Name: "issuer-changes", Summary: "moves to another issuer before the first call",
	Script: issuerChanges, Ways: Dynamic, After: dynamicOnly,
}

// issuerChanges moves to the second issuer when the errand is called. The first still publishes
// its metadata, but its tokens no longer count.
func issuerChanges(next proxy.Server) proxy.Server {
	var moved atomic.Bool
	issued := new(proxy.Memory[bool])
	second := tenant(proxy.MetadataPath + tenantPath)(next)
	return func(r *proxy.Request) *proxy.Response {
		if errandStepOf(r) == 0 {
			moved.Store(true)
		}
		_, counts := issued.Get(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		switch {
		case !moved.Load():
			return next(r)
		case r.At(proxy.TokenPath):
			return proxy.OAuthError("invalid_grant")
		case r.At(proxy.MCPPath) && !counts:
			r.Header.Set("Authorization", "Bearer of-the-first-issuer")
		}
		answer := second(r)
		issued.Put(answer.Body.Text("access_token"), true)
		return answer
	}
}

// binding tells authorization servers apart by their authorization endpoints.
func binding(j *judge) {
	sources := map[string]*exchange{}
	servers := map[*exchange]oauth.ServerMetadata{}
	var first *exchange
	for _, e := range j.exchanges.where(func(e *exchange) bool { return e.kind >= registration }) {
		metadata := j.describing(e)
		if metadata == nil {
			continue
		}
		servers[e], first = metadata.document.server, cmp.Or(first, e)
		moved := func(from *exchange) bool {
			return from != nil && servers[from].AuthorizationEndpoint != servers[e].AuthorizationEndpoint
		}
		want := "new credentials for " + servers[e].Issuer
		if source := sources[e.params.Get("refresh_token")]; moved(source) {
			j.broken(want, "the refresh token from "+servers[source].Issuer, e, source)
		}
		if source := sources[e.clientID()]; moved(source) {
			j.broken(want, "the client id from "+servers[source].Issuer, e, source)
		}
		if e.kind == authorization && moved(first) {
			j.pass(e, first)
		}
		if issued := cmp.Or(e.tokens().Refresh, decode[oauth.Registration](e.ResponseBody).ID); issued != "" {
			sources[issued] = e
		}
	}
}

func registersOnce(answers *proxy.Memory[*proxy.Response]) proxy.Wrapper {
	return func(next proxy.Server) proxy.Server {
		return func(r *proxy.Request) *proxy.Response {
			if !strings.HasSuffix(r.URL.Path, proxy.RegisterPath) {
				return next(r)
			}
			answer, known := answers.Get(proxy.RegisterPath)
			if !known {
				answer = next(r)
				answers.Put(proxy.RegisterPath, answer)
			}
			return answer
		}
	}
}
