package clientcheck

import (
	"net"
	"net/http"
	"net/url"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.token.audience",
	Situations: []*Situation{callRedirected},
	Judge:      audience,
	Flaws: []Flaw{{
		Name: "token-follows-redirect", Summary: "follows a redirect with all its headers",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			answer := next(r.Copy())
			target, err := url.Parse(answer.Header.Get("Location"))
			if err != nil || answer.Status != http.StatusTemporaryRedirect {
				return answer
			}
			r.Host, r.URL.Path = target.Host, target.Path
			return next(r)
		}),
	}},
})

const otherServerPath = "/other-server"

// The other origin is the same listener under its other name, so that it is recorded too. A
// second port would not do: some HTTP libraries compare only the host.
var callRedirected = duringSignIn("call-redirected", "redirects the call to another host, which is also on loopback",
	proxy.Around(otherServerPath, func(*proxy.Request, proxy.Server) *proxy.Response { return proxy.Bare(http.StatusGone) }),
	atFirst(func(r *proxy.Request, _ proxy.Server) *proxy.Response {
		host, port, _ := net.SplitHostPort(r.Host)
		alias := map[string]string{"localhost": "127.0.0.1", "127.0.0.1": "localhost"}[host]
		answer := proxy.Bare(http.StatusTemporaryRedirect)
		answer.Header.Set("Location", "http://"+net.JoinHostPort(alias, port)+otherServerPath)
		return answer
	}),
)

// audience passes a client that stays, and one that follows without its token.
func audience(j *judge) {
	for _, e := range j.all(rpc) {
		if e.Status != http.StatusTemporaryRedirect || e.bearer() == "" {
			continue
		}
		leak := j.exchanges.after(e).first(func(other *exchange) bool { return other.origin() != e.origin() && other.bearer() == e.bearer() })
		if leak == nil {
			j.refrained(e)
		} else {
			j.broken("no token in a request to another origin", "the token, after a redirect to another host", e, leak)
		}
	}
}
