package authorization

import (
	"net/url"
	"slices"

	"golang.org/x/oauth2"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func pkce(s *suite) {
	s.once("oauth.pkce.required", "requires a challenge of a public client", func(p *probe) {
		p = p.asPublicClient()
		p.expectInvalidRequest(p.withoutChallenge().visit, "a request without code_challenge")
	})

	s.once("oauth.pkce.plain-refused", "refuses an unknown challenge method", func(p *probe) {
		request := p.request()
		request.Params.Set("code_challenge_method", "S999")
		p.expectInvalidRequest(p.visit(request), "code_challenge_method=S999")
	})

	s.once("oauth.pkce.plain-refused", "refuses plain, which it does not advertise", func(p *probe) {
		p.expectInvalidRequest(p.visit(p.plainRequest()), "code_challenge_method=plain")
	})

	s.once("oauth.pkce.plain-refused", "takes an omitted method for plain", func(p *probe) {
		request := p.plainRequest()
		request.Params.Del("code_challenge_method")
		visit := p.visit(request)
		if visit.Code() == "" {
			p.stillAuthorizes(request.Client, visit)
			return
		}
		if answer := p.post(request.Exchange(visit.Code())); issued(answer) {
			harness.Broken("no token for a plain challenge without code_challenge_method", outcome(answer))
		}
		p.stillIssues()
		harness.Warn("invalid_request without code_challenge_method, which then means plain", "a code, though one that plain does not redeem")
	})

	s.once("oauth.pkce.verifier", "refuses a wrong verifier", func(p *probe) {
		const want = "invalid_grant for a wrong code_verifier"
		form := p.exchange()
		form.Set("code_verifier", oauth2.GenerateVerifier())
		answer := p.post(form)
		if issued(answer) {
			harness.Broken(want, outcome(answer))
		}
		if p.stillIssues(); answer.Refusal().Code != "invalid_grant" {
			harness.Broken(want, outcome(answer))
		}
	})

	s.once("oauth.pkce.verifier", "refuses a missing verifier", func(p *probe) {
		form := p.exchange()
		form.Del("code_verifier")
		p.expectRefusal(p.post(form), "a missing code_verifier", "invalid_grant", "invalid_request")
	})

	s.once("oauth.pkce.downgrade", "refuses a verifier for a code without a challenge", func(p *probe) {
		if bare := p.withoutChallenge(); bare.visit.Code() == "" {
			p.stillAuthorizes(p.client(), bare.visit)
			harness.Note("no code is issued without a challenge")
			return
		}
		// That code may have expired by now, and its refusal would prove nothing.
		p.unchallenged = nil
		bare := p.withoutChallenge()
		if bare.visit.Code() == "" {
			harness.Inconclusive("a request without a challenge got a code, and then %s", bare.visit)
		}
		answer := p.post(bare.request.Exchange(bare.visit.Code()))
		p.expectRefusal(answer, "a code_verifier without a challenge", "invalid_request", "invalid_grant")
	})
}

func (p *probe) withoutChallenge() *authorization {
	bare := p.shared(&p.unchallenged, func(params url.Values) {
		params.Del("code_challenge")
		params.Del("code_challenge_method")
	})
	p.decided(bare.visit)
	return bare
}

// plainRequest skips unless the metadata rules plain out.
func (p *probe) plainRequest() *oauth.Request {
	switch methods := p.discovery().Server.ChallengeMethods; {
	case len(methods) == 0:
		harness.Skipf("the server does not say which methods it supports")
	case slices.Contains(methods, "plain"):
		harness.Skipf("plain is advertised, which is legal, though it protects less than S256")
	}
	request := p.request()
	request.Params.Set("code_challenge", request.Verifier)
	request.Params.Set("code_challenge_method", "plain")
	return request
}

// expectInvalidRequest wants a refusal, and judges its error. An error page in its place is left
// alone: a server need not redirect to a client that it does not trust (OAuth 2.1 §7.12.2).
func (p *probe) expectInvalidRequest(visit *login.Visit, what string) {
	p.stillAuthorizes(p.client(), withoutCode(visit, what))
	if query := visit.Query(); query.Has("error") && query.Get("error") != "invalid_request" {
		harness.Broken("invalid_request for "+what, visit)
	}
}
