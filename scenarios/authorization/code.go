package authorization

import (
	"maps"

	"golang.org/x/oauth2"

	"example.com/mcpconform/harness"
)

func codes(s *suite) {
	s.once("oauth.code.single-use", "refuses a code the second time", func(p *probe) {
		form := p.exchange()
		p.redeem(form)
		p.expectRefusal(p.post(form), "a code that was already redeemed", "invalid_grant")
	})

	s.once("oauth.code.replay-revokes", "revokes tokens for a valid replay of their code only", func(p *probe) {
		p.guarded()
		form := p.exchange()
		g := p.working(p.redeem(form))

		forged := maps.Clone(form)
		forged.Set("code_verifier", oauth2.GenerateVerifier())
		if p.post(forged); p.ended(g) {
			harness.Broken("tokens that survive a replay with a wrong code_verifier", "the access token was revoked")
		}

		if p.post(form); p.dies(g) {
			return
		}
		survives := g.Refresh == "" || issued(p.renew(g.Refresh))
		if p.stillIssues(); survives {
			harness.Broken("the tokens of a replayed code to be revoked", "they still work")
		}
		harness.Note("the refresh token was revoked; the access token still works")
	})

	s.once("oauth.code.client", "refuses a code to another client", func(p *probe) {
		answer := p.postAs(p.stranger(), p.exchange())
		p.expectRefusal(answer, "another client's code", "invalid_grant", "invalid_client", "unauthorized_client")
	})

	s.once("oauth.code.redirect", "refuses a code with another redirect URI", func(p *probe) {
		form := p.exchange()
		form.Set("redirect_uri", form.Get("redirect_uri")+"/mcpconform")
		p.expectRefusal(p.post(form), "another redirect_uri than was authorized", "invalid_grant", "invalid_request")
	})
}
