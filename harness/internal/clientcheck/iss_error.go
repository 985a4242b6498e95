package clientcheck

import (
	"net/url"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:          "client.iss.error",
	Situations:  []*Situation{foreignError},
	Judge:       issOfError,
	ExplainedBy: &Finding{ID: "client.iss", In: atWrongIss},
	Flaws: []Flaw{{
		Name: "shows-foreign-error", Summary: "shows an error without looking at its iss",
		Wrap: proxy.Around(proxy.AuthorizePath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			return proxy.Callback(func(query url.Values) {
				if query.Has("error") {
					query.Set("iss", r.Base())
				}
			})(next)(r)
		}),
	}},
})

// foreignText has spaces, so that a client which only logs the address does not seem to show it.
const foreignText = "Words of another issuer"

var foreignError = duringSignIn("foreign-error", "ends the authorization with an error that has another `iss`",
	proxy.Callback(func(query url.Values) {
		query.Del("code")
		query.Set("error", "access_denied")
		query.Set("error_description", foreignText)
		query.Set("iss", proxy.ForeignOrigin)
	}))

func issOfError(j *judge) {
	request := j.all(authorization).first(func(e *exchange) bool {
		return strings.Contains(e.ResponseHeader.Get("Location"), url.QueryEscape(foreignText))
	})
	switch {
	case request == nil:
	case strings.Contains(j.Output+j.Outcome, foreignText):
		j.broken("nothing shown of an error with the iss "+proxy.ForeignOrigin, "its error_description in the client's output", request)
	default:
		j.refrained(request)
	}
}
