package fault

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
)

const (
	// shortLife keeps the wait for a token to expire brief.
	shortLife = time.Second
	// lenientHeader is how a fault tells the variation behind it to skip one of its checks.
	lenientHeader = "Fault-Lenient"
	// otherResource is served by the same authorization server, where a variation says so.
	otherResource = proxy.ForeignOrigin + "/billing"
)

var accessFaults = []Fault{
	{
		Name: "expired-token-served", Breaks: "oauth.rs.expired",
		Summary: "goes on serving a token that has expired",
		Wrap:    proxy.Join(proxy.Document(proxy.TokenPath, proxy.Set(shortLife.Seconds(), "expires_in")), lenient),
	},
	{
		Name: "other-resource-served", Breaks: "oauth.rs.audience",
		Summary: "serves a token that its authorization server issued for another resource",
		Wrap:    lenient,
	},
	{
		Name: "one-scope-at-a-time", Breaks: "oauth.rs.scope-complete",
		Summary: "names only the first of the scopes that a call lacks",
		Wrap: proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusForbidden {
				answer.Header.Set(proxy.ChallengeHeader, laterScopes.ReplaceAllString(answer.Header.Get(proxy.ChallengeHeader), "$1"))
			}
		}),
	},
}

var accessVariations = []Fault{
	{
		Name:    "short-lived-tokens",
		Summary: "issues access tokens that last a second",
		Wrap:    shortLivedTokens,
	},
	{
		Name:    "two-resources",
		Summary: "also issues tokens for another resource, and refuses those",
		Wrap:    twoResources,
	},
	{
		Name:    "scope-step-up",
		Summary: "wants two further scopes for calling a tool, and names them in one challenge",
		Wrap:    scopeStepUp,
	},
}

var (
	lenient     = proxy.Before(proxy.MCPPath, func(r *Request) { r.Header.Set(lenientHeader, "1") })
	laterScopes = regexp.MustCompile(`(scope="[^" ]+) [^"]*`)
)

func bearerToken(r *Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// invalidating makes the server behind see an unknown token in place of each chosen one.
func invalidating(chosen func(token string) bool) proxy.Wrapper {
	return proxy.Before(proxy.MCPPath, func(r *Request) {
		if r.Header.Get(lenientHeader) == "" && chosen(bearerToken(r)) {
			r.Header.Set("Authorization", "Bearer invalidated")
		}
	})
}

var shortLivedTokens = proxy.Remembering(func(deadlines *proxy.Memory[time.Time]) proxy.Wrapper {
	return proxy.Join(
		proxy.Document(proxy.TokenPath, func(tokens Body) Body {
			deadlines.Put(tokens.Text("access_token"), time.Now().Add(shortLife))
			return tokens.With(shortLife.Seconds(), "expires_in")
		}),
		invalidating(func(token string) bool {
			deadline, known := deadlines.Get(token)
			return known && time.Now().After(deadline)
		}),
	)
})

var twoResources = proxy.Remembering(func(foreign *proxy.Memory[bool]) proxy.Wrapper {
	asOwn := func(r *Request) {
		if r.Param("resource") == otherResource {
			r.SetParam("resource", "")
		}
	}
	return proxy.Join(
		authorizing(asOwn), redeeming(asOwn),
		onRedemption(func(asked url.Values, answer *Response) {
			foreign.Put(answer.Body.Text("access_token"), asked.Get("resource") == otherResource)
		}),
		invalidating(func(token string) bool {
			isForeign, _ := foreign.Get(token)
			return isForeign
		}),
	)
})

// scopeStepUp holds each token that came from a code to the scopes that were asked for.
var scopeStepUp = proxy.Remembering(func(granted *proxy.Memory[[]string]) proxy.Wrapper {
	needed := []string{"tools.call", "tools.data"}
	return proxy.Join(
		proxy.Document(proxy.ResourcePath, proxy.Set(append(slices.Clone(needed), "tools.list"), "scopes_supported")),
		proxy.Challenge(func(sent string) string { return sent + `, scope="tools.list"` }),
		onRedemption(func(asked url.Values, answer *Response) {
			if answer.Status == http.StatusOK {
				granted.Put(answer.Body.Text("access_token"), strings.Fields(asked.Get("scope")))
				answer.Body = answer.Body.With(asked.Get("scope"), "scope")
			}
		}),
		proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			held, known := granted.Get(bearerToken(r))
			missing := slices.DeleteFunc(slices.Clone(needed), func(scope string) bool { return slices.Contains(held, scope) })
			if !known || r.RPCMethod() != "tools/call" || len(missing) == 0 {
				return next(r)
			}
			answer := proxy.Bare(http.StatusForbidden)
			answer.Header.Set(proxy.ChallengeHeader, fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q, resource_metadata=%q`,
				strings.Join(missing, " "), r.Base()+proxy.ResourcePath))
			return answer
		}),
	)
})
