package fault

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// shortLife keeps the wait for a token to expire brief.
	shortLife = time.Second
	// lenientHeader is how a fault tells the variation behind it to skip one of its checks.
	lenientHeader = "Fault-Lenient"
	// otherResource is served by the same authorization server, where a variation says so.
	otherResource = foreignOrigin + "/billing"
)

var accessFaults = []Fault{
	{
		Name: "expired-token-served", Breaks: "oauth.rs.expired",
		Summary: "goes on serving a token that has expired",
		Wrap:    all(document(tokenPath, set(shortLife.Seconds(), "expires_in")), lenient),
	},
	{
		Name: "other-resource-served", Breaks: "oauth.rs.audience",
		Summary: "serves a token that its authorization server issued for another resource",
		Wrap:    lenient,
	},
	{
		Name: "one-scope-at-a-time", Breaks: "oauth.rs.scope-complete",
		Summary: "names only the first of the scopes that a call lacks",
		Wrap: after(mcpPath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusForbidden {
				answer.Header.Set(challengeHeader, laterScopes.ReplaceAllString(answer.Header.Get(challengeHeader), "$1"))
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
	lenient     = before(mcpPath, func(r *Request) { r.Header.Set(lenientHeader, "1") })
	laterScopes = regexp.MustCompile(`(scope="[^" ]+) [^"]*`)
)

func bearerToken(r *Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// invalidating makes the server behind see an unknown token in place of each chosen one.
func invalidating(chosen func(token string) bool) wrapper {
	return before(mcpPath, func(r *Request) {
		if r.Header.Get(lenientHeader) == "" && chosen(bearerToken(r)) {
			r.Header.Set("Authorization", "Bearer invalidated")
		}
	})
}

var shortLivedTokens = remembering(func(deadlines *memory[time.Time]) wrapper {
	return all(
		document(tokenPath, func(tokens Body) Body {
			deadlines.put(tokens.text("access_token"), time.Now().Add(shortLife))
			return tokens.with(shortLife.Seconds(), "expires_in")
		}),
		invalidating(func(token string) bool {
			deadline, known := deadlines.get(token)
			return known && time.Now().After(deadline)
		}),
	)
})

var twoResources = remembering(func(foreign *memory[bool]) wrapper {
	asOwn := func(r *Request) {
		if r.param("resource") == otherResource {
			r.setParam("resource", "")
		}
	}
	return all(
		authorizing(asOwn), redeeming(asOwn),
		onRedemption(func(asked url.Values, answer *Response) {
			foreign.put(answer.Body.text("access_token"), asked.Get("resource") == otherResource)
		}),
		invalidating(func(token string) bool {
			isForeign, _ := foreign.get(token)
			return isForeign
		}),
	)
})

// scopeStepUp holds each token that came from a code to the scopes that were asked for.
var scopeStepUp = remembering(func(granted *memory[[]string]) wrapper {
	needed := []string{"tools.call", "tools.data"}
	return all(
		document(resourcePath, set(append(slices.Clone(needed), "tools.list"), "scopes_supported")),
		challenge(func(sent string) string { return sent + `, scope="tools.list"` }),
		onRedemption(func(asked url.Values, answer *Response) {
			if answer.Status == http.StatusOK {
				granted.put(answer.Body.text("access_token"), strings.Fields(asked.Get("scope")))
				answer.Body = answer.Body.with(asked.Get("scope"), "scope")
			}
		}),
		around(mcpPath, func(r *Request, next Server) *Response {
			held, known := granted.get(bearerToken(r))
			missing := slices.DeleteFunc(slices.Clone(needed), func(scope string) bool { return slices.Contains(held, scope) })
			if !known || r.rpcMethod() != "tools/call" || len(missing) == 0 {
				return next(r)
			}
			answer := bare(http.StatusForbidden)
			answer.Header.Set(challengeHeader, fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q, resource_metadata=%q`,
				strings.Join(missing, " "), r.base()+resourcePath))
			return answer
		}),
	)
})
