package clientcheck

import (
	"slices"
	"strconv"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.scope.initial",
	Situations: []*Situation{signIn, scopesSupported, scopeRaised},
	Judge:      initialScope,
	Sandbox:    &Hint{Text: "Switch `scope-in-challenge` on, and sign in anew.", Quirks: []*Quirk{scopeInChallenge}, SignIn: true},
	Flaws: []Flaw{
		{
			Name: "built-in-scope", Summary: "always asks for the scope openid",
			Wrap: proxy.Before(proxy.AuthorizePath, func(r *proxy.Request) { r.SetParam("scope", "openid") }),
			In:   []*Situation{scopeRaised},
		},
	},
})

var scopeInChallenge = &Quirk{
	Name: "scope-in-challenge", Summary: "advertises a scope for the resource, and names it in each challenge",
	Wrap: proxy.ScopeInChallenge,
}

var scopesSupported = duringSignIn("scopes-supported", "lists scopes in its resource metadata", twoScopes)

// initialScope judges each authorization that answers a request without a token. One that follows
// a refused token may carry earlier scopes along.
func initialScope(j *judge) {
	for _, e := range j.all(authorization) {
		metadata, challenged := j.found(resourceDocument).before(e).last(always), j.exchanges.before(e).last(isChallenged)
		if metadata == nil || challenged != nil && challenged.bearer() != "" || j.Whole && len(j.all(authorization).before(e)) > 0 {
			continue
		}
		// The request without a token may only have run beside one whose token was refused.
		if challenged != nil && j.mayHaveCrossed(challenged, isTokenRefused) {
			continue
		}
		wanted, source := metadata.document.Scopes, metadata
		if challenged != nil && challenged.challenge().Scope != "" {
			wanted, source = strings.Fields(challenged.challenge().Scope), challenged
		}
		switch asked := j.scopes(e); {
		case source == challenged && !covers(asked, wanted):
			j.broken(scopeText(wanted), scopeText(asked), e, source)
		case !covers(asked, wanted) || !covers(wanted, asked):
			j.warn(scopeText(wanted), scopeText(asked), e, source)
		case len(wanted) > 0:
			j.pass(e, source)
		}
	}
}

// scopes are those of an authorization request, less the offline_access that its server offers.
func (h *history) scopes(request *exchange) []string {
	scopes := strings.Fields(request.params.Get("scope"))
	if metadata := h.describing(request); metadata != nil && slices.Contains(metadata.document.server.Scopes, "offline_access") {
		scopes = slices.DeleteFunc(scopes, func(scope string) bool { return scope == "offline_access" })
	}
	return scopes
}

func covers(scopes, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(scope string) bool { return !slices.Contains(scopes, scope) })
}

func scopeText(scopes []string) string {
	if len(scopes) == 0 {
		return "no scope"
	}
	return "the scope " + strconv.Quote(oauth.JoinScopes(scopes...))
}
