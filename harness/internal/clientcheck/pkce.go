package clientcheck

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.pkce",
	Situations: []*Situation{signIn, plainOnly, scopeRaised, dynamicOnly},
	Judge:      pkce,
	Sandbox:    &Hint{Text: "Sign in twice.", SignIn: true, Connections: 2},
	Flaws: []Flaw{
		{
			Name: "short-verifier", Summary: "has a verifier of 42 characters",
			Wrap: withVerifier(strings.Repeat("v", 42)),
			In:   []*Situation{signIn},
		},
		{
			Name: "one-verifier", Summary: "uses the same verifier for every authorization",
			Wrap: withVerifier(strings.Repeat("v", 43)),
			In:   []*Situation{dynamicOnly},
		},
	},
})

var plainOnly = duringSignIn("plain-only", "offers only the challenge method `plain`",
	proxy.Document(proxy.MetadataPath, proxy.Set([]string{"plain"}, "code_challenge_methods_supported")))

var validVerifier = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

func pkce(j *judge) {
	requests := j.authorizations()
	for _, e := range requests {
		if method := e.params.Get("code_challenge_method"); method != "S256" || e.params.Get("code_challenge") == "" {
			j.broken("a code_challenge with the method S256", "the method "+cmp.Or(method, "plain, or no challenge"), e)
		} else {
			j.expectFresh(e, "code_challenge")
		}
	}
	for _, e := range j.all(tokenRequest).where(isRedemption) {
		verifier := e.params.Get("code_verifier")
		request := requests.before(e).last(func(request *exchange) bool {
			return request.params.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(verifier)
		})
		switch {
		case !validVerifier.MatchString(verifier):
			j.broken("a code_verifier of 43 to 128 unreserved characters", "one of "+strconv.Itoa(len(verifier))+" bytes that is not", e)
		case request != nil:
			j.pass(e, request)
		case j.fromStart() && len(requests.before(e)) > 0:
			j.broken("the verifier of the challenge", "another", e, requests.before(e).last(always))
		}
	}
}

func withVerifier(verifier string) proxy.Wrapper {
	return proxy.Join(
		proxy.Before(proxy.AuthorizePath, func(r *proxy.Request) { r.SetParam("code_challenge", oauth2.S256ChallengeFromVerifier(verifier)) }),
		proxy.Before(proxy.TokenPath, func(r *proxy.Request) {
			if r.Param("code_verifier") != "" {
				r.SetParam("code_verifier", verifier)
			}
		}),
	)
}
