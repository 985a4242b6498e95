package authorization

import (
	"net/http"
	"slices"
	"time"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

// propagation is how long a revocation may take to reach every server (RFC 7009 §2.1).
const propagation = 2 * time.Second

func revocation(s *suite) {
	for _, hint := range []string{"refresh_token", "access_token"} {
		s.once("oauth.revoke.refresh", "revokes a refresh token that is hinted as "+hint, func(p *probe) {
			client := p.revoker()
			_, current := p.refreshable()
			p.expectRevoked(p.revoke(client, current.Refresh, hint))
			survivor, err := p.renew(current.Refresh).Tokens()
			if err != nil {
				p.stillIssues()
				return
			}
			// That refresh may have outrun the revocation, and has replaced the token: start again.
			current = current.followedBy(survivor)
			p.expectRevoked(p.revoke(client, current.Refresh, hint))
			p.pause(propagation)
			p.expectRefusal(p.renew(current.Refresh), "a revoked refresh token", "invalid_grant")
		})
	}

	s.once("oauth.revoke.access", "revokes an access token", func(p *probe) {
		client := p.revoker()
		p.guarded()
		g := p.working(p.liveGrant())
		p.expectRevoked(p.revoke(client, g.Access, "access_token"))
		if !p.dies(g) {
			harness.Broken("401 for a revoked access token", "it still works")
		}
	})

	s.once("oauth.revoke.access", "ends an access token with its refresh token", func(p *probe) {
		client := p.revoker()
		p.guarded()
		_, current := p.refreshable()
		p.working(current)
		if answer := p.revoke(client, current.Refresh, "refresh_token"); !revoked(answer) {
			p.stillIssues()
			harness.Untested("mend what oauth.revoke.refresh reports", "revoking the refresh token is answered with %v", answer.Refusal())
		}
		if !p.dies(current) {
			harness.Broken("401 for the access token of a revoked refresh token", "it still works")
		}
	})

	s.once("oauth.revoke.unknown", "accepts the revocation of an unknown token", func(p *probe) {
		p.expectRevoked(p.revoke(p.revoker(), unknownToken(), "refresh_token"))
	})

	s.once("oauth.revoke.owner", "does not revoke for another client", (*probe).revokesForOwnerOnly)
}

func (p *probe) revokesForOwnerOnly() {
	owner, stranger := p.revoker(), p.stranger()
	p.guarded()
	g := p.working(p.liveGrant())
	if p.answered(stranger.Revoke(p.ctx, g.Access, "access_token")); p.ended(g) {
		harness.Broken("an access token that survives another client's revocation", "it was revoked")
	}
	if g.Refresh == "" {
		if p.asControl().revoke(owner, g.Access, "access_token"); !p.asControl().dies(g) {
			harness.Untested("mend what oauth.revoke.access reports", "not even its own client can revoke the token")
		}
		return
	}
	g = p.renewed(g)
	p.answered(stranger.Revoke(p.ctx, g.Refresh, "refresh_token"))
	answer := p.renew(g.Refresh)
	tokens, err := answer.Tokens()
	if err != nil {
		p.stillIssues()
		harness.Broken("a refresh token that survives another client's revocation", outcome(answer))
	}
	if answer := p.asControl().revoke(owner, g.followedBy(tokens).Refresh, "refresh_token"); !revoked(answer) {
		harness.Untested("mend what oauth.revoke.refresh reports", "even its own client's revocation is answered with %v", answer.Refusal())
	}
}

// revoker returns the attacked client, if the server offers revocation.
func (p *probe) revoker() *oauth.Client {
	if p.discovery().Server.RevocationEndpoint == "" {
		harness.Skipf("%v", oauth.ErrNoRevocation)
	}
	return p.client()
}

func (p *probe) revoke(client *oauth.Client, token, hint string) *oauth.Response {
	answer := p.answered(p.session().Revoke(p.ctx, client, token, hint))
	listed := client.Server.RevocationAuthMethods
	// A server that lists only methods with a secret may call a request without one malformed.
	refused := answer.RefusesClient() || len(listed) > 0 && answer.Refusal().Code == "invalid_request"
	if client.AuthMethod == oauth.AuthNone && !slices.Contains(listed, oauth.AuthNone) && refused {
		p.stillAnswersTokenRequests()
		remedy := p.advice("client-auth", "ask for a client with a secret with --client-auth", "use a client with a secret")
		harness.Untested(remedy, "the server offers revocation to confidential clients only")
	}
	p.pastClientCheck(answer)
	return answer
}

// revoked takes any success for one, as clients do.
func revoked(answer *oauth.Response) bool {
	if answer.Status/100 == 2 && answer.Status != http.StatusOK {
		harness.Note("revocation is answered with %d, where RFC 7009 has 200", answer.Status)
	}
	return answer.Status/100 == 2
}

func (p *probe) expectRevoked(answer *oauth.Response) {
	if !revoked(answer) {
		p.stillAnswersTokenRequests()
		harness.Broken("200 from the revocation endpoint", answer.Refusal())
	}
}

// dies reports whether the MCP endpoint refuses an access token, now or after the propagation delay.
func (p *probe) dies(g grant) bool {
	if p.ended(g) {
		return true
	}
	p.pause(propagation)
	return p.ended(g)
}
