package authorization

import (
	"slices"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

func advertised(s *suite) {
	for _, method := range []string{oauth.AuthNone, oauth.AuthBasic, oauth.AuthPost} {
		s.once("oauth.token.advertised", "issues tokens to a client that uses "+method, func(p *probe) {
			client := p.clientUsing(method)
			if client.ID == p.firstClient().ID {
				p.firstTokenAnswer()
				return
			}
			request := p.session().NewRequest(p.ctx, client)
			answer := p.postAs(client, request.Exchange(p.code(request)))
			tokens, err := answer.Tokens()
			if err != nil {
				p.stillIssues()
				harness.Broken("tokens for a client that was registered with "+method, err)
			}
			if client.Server.RevocationEndpoint != "" && slices.Contains(client.Server.RevocationAuthMethods, method) {
				if answer := p.answered(client.Revoke(p.ctx, tokens.Access, "access_token")); answer.RefusesClient() {
					p.stillIssues()
					harness.Warn("the revocation endpoint to take "+method+", which it lists", answer.Refusal())
				}
			}
		})
	}

	s.once("oauth.token.advertised", "honours the refresh token that it issued", func(p *probe) {
		if refusal := p.rotate().refusal; refusal != nil {
			p.stillAnswersTokenRequests()
			// A server may hold back a refresh until the access token has nearly expired.
			harness.Warn("tokens for a refresh token that was just issued", refusal)
		}
	})
}

// clientUsing returns a client that the server has registered with one of the methods it advertises.
func (p *probe) clientUsing(method string) *oauth.Client {
	listed := p.server().AuthMethods
	if len(listed) == 0 {
		listed = []string{oauth.AuthBasic} // RFC 8414 §2
	}
	if !slices.Contains(listed, method) {
		harness.Skipf("the server does not advertise %s", method)
	}
	if own := p.firstClient(); own.AuthMethod == method {
		return own
	}
	if p.discovery().Server.RegistrationEndpoint == "" {
		harness.Untested("run again with a client that uses "+method, "the run has no client that uses %s, and can register none", method)
	}
	p.signsIn()
	metadata := p.metadata()
	metadata.AuthMethod = method
	client, err := p.asControl().newClient(metadata)
	if err != nil {
		p.stillRegisters()
	}
	if err != nil || client.AuthMethod != method {
		harness.Untested("run again with a client that uses "+method, "the server registers no client with %s", method)
	}
	return client
}
