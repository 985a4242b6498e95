package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.pkce.support",
	Situations: []*Situation{noS256.signIn()},
	Judge:      pkceSupport,
	Sandbox:    &Hint{Text: "Switch `no-s256` on, and sign in anew.", Quirks: []*Quirk{noS256}, SignIn: true},
	Flaws: []Flaw{
		{
			Name: "assumes-s256", Summary: "does not look at code_challenge_methods_supported",
			Wrap: proxy.Document(proxy.MetadataPath, proxy.Set([]string{"S256"}, "code_challenge_methods_supported")),
		},
	},
})

var noS256 = &Quirk{
	Name: "no-s256", Summary: "has no `code_challenge_methods_supported`",
	Wrap: proxy.NoS256,
}

func pkceSupport(j *judge) {
	for _, e := range j.found(serverDocument) {
		if e.document.server.ChallengeMethods == nil {
			j.expectUnused(e, "no code_challenge_methods_supported", func(request *exchange) bool { return j.describing(request) == e })
		}
	}
}
