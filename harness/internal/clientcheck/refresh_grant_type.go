package clientcheck

import (
	"slices"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.refresh.grant-type",
	Situations: []*Situation{atClientForgotten},
	Judge:      refreshGrantType,
	Untested:   inapplicable("the client did not refresh its token, which is optional"),
	Sandbox: &Hint{
		Text:   "Sign in with a client that has not registered yet, press Expire tokens, and call a tool.",
		SignIn: true, Press: ExpireTokens,
	},
	Flaws: []Flaw{{
		Name: "no-grant-types", Summary: "registers without grant_types, and refreshes",
		Wrap: proxy.Before(proxy.RegisterPath, func(r *proxy.Request) { r.Body = r.Body.Without("grant_types") }),
	}},
})

func refreshGrantType(j *judge) {
	for _, e := range j.all(tokenRequest).where(isRefresh) {
		if registered := j.registrationOf(e); registered != nil {
			named := slices.Contains(registered.clientMetadata().GrantTypes, "refresh_token")
			j.expect(named, "refresh_token in the grant_types of a client that refreshes", "a registration without it", registered, e)
		}
	}
}
