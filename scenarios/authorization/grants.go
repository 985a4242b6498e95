package authorization

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// grant is a set of tokens, and when they arrived.
type grant struct {
	oauth.Tokens
	arrived time.Time
}

func received(tokens oauth.Tokens) grant { return grant{tokens, time.Now()} }

// expiry is the latest moment at which the access token should work.
func (g grant) expiry() time.Time { return g.arrived.Add(lifetime(g.Tokens)) }

// mayHaveExpired allows for rounding, and for the time that the answer took.
func (g grant) mayHaveExpired() bool {
	return lifetime(g.Tokens) > 0 && time.Until(g.expiry()) < 2*time.Second
}

// post sends a form to the token endpoint as the attacked client.
func (p *probe) post(form url.Values) *oauth.Response { return p.postAs(p.client(), form) }

func (p *probe) postAs(client *oauth.Client, form url.Values) *oauth.Response {
	return p.answered(p.session().Redeem(p.ctx, client, form))
}

// renew spends a refresh token, and returns whatever the server answers.
func (p *probe) renew(refreshToken string) *oauth.Response {
	return p.post(p.client().Renewal(refreshToken))
}

// redeem returns the tokens that a correct request earns.
func (p *probe) redeem(form url.Values) grant {
	tokens, err := p.asControl().post(form).Tokens()
	if err != nil {
		p.controlRefused("a correct token request is answered with %v", err)
	}
	return received(tokens)
}

// renewed returns a grant after a correct refresh.
func (p *probe) renewed(g grant) grant {
	return g.followedBy(p.redeem(p.client().Renewal(g.Refresh)).Tokens)
}

// followedBy keeps what a refresh has left unchanged.
func (g grant) followedBy(tokens oauth.Tokens) grant {
	tokens.Refresh, tokens.Scope = cmp.Or(tokens.Refresh, g.Refresh), cmp.Or(tokens.Scope, g.Scope)
	return received(tokens)
}

// keep leaves a grant to a later scenario, which saves that one a sign-in.
func (p *probe) keep(g grant) {
	if g.Refresh != "" {
		p.spares = append(p.spares, g)
	}
}

// takeSpare refreshes a spare grant. Some have ended, since servers may end all of a client's
// grants when one is attacked.
func (p *probe) takeSpare() (before, after grant, found bool) {
	for len(p.spares) > 0 {
		before, p.spares = p.spares[len(p.spares)-1], p.spares[:len(p.spares)-1]
		if tokens, err := p.asControl().renew(before.Refresh).Tokens(); err == nil {
			return before, before.followedBy(tokens), true
		}
	}
	return grant{}, grant{}, false
}

// liveGrant returns tokens that were issued just now.
func (p *probe) liveGrant() grant {
	p.signsIn()
	if _, current, found := p.takeSpare(); found {
		return current
	}
	return p.redeem(p.exchange())
}

// refreshable returns a grant before and after a refresh, which proves that it can be refreshed.
func (p *probe) refreshable() (before, after grant) {
	if p.signsIn(); p.control().Tokens.Refresh == "" {
		p.noRefreshToken(p.control())
	}
	if before, after, found := p.takeSpare(); found {
		return before, after
	}
	before = p.redeem(p.exchange())
	return before, p.renewed(before)
}

// noRefreshToken ends a scenario that needs one. Only a server that advertises none is known to issue none.
func (p *probe) noRefreshToken(attempt *login.Attempt) {
	p.asPerson()
	server := p.discovery().Server
	offered := slices.Contains(server.Scopes, offlineAccess)
	if !offered && !slices.Contains(server.GrantTypes, "refresh_token") {
		harness.Skipf("the server neither advertises nor issues refresh tokens")
	}
	remedy := ""
	if asked := attempt.Request.Params.Get("scope"); offered && !slices.Contains(strings.Fields(asked), offlineAccess) {
		remedy = p.advice("scope", fmt.Sprintf("ask for one with --scope '%s'", oauth.JoinScopes(asked, offlineAccess)), "ask for the scope offline_access too")
	}
	harness.Untested(remedy, "the server advertises refresh tokens, but the sign-in earned none")
}

// working returns the grant, after a control has shown that the MCP endpoint takes its token.
func (p *probe) working(g grant) grant {
	if knock := p.asControl().knock(login.Bearer(g.Access)); !knock.Admitted() {
		p.controlRefused("even a new access token gets %s", knock)
	}
	return g
}

// ended reports whether the MCP endpoint refuses a grant's access token while it takes the run's own.
func (p *probe) ended(g grant) bool {
	if p.knock(login.Bearer(g.Access)).Admitted() {
		return false
	}
	if g.mayHaveExpired() {
		harness.Inconclusive("the access token is refused, but it may simply have expired")
	}
	p.stillAdmits()
	return true
}

func issued(answer *oauth.Response) bool {
	_, err := answer.Tokens()
	return err == nil
}

// outcome describes an answer of the token endpoint without its secrets.
func outcome(answer *oauth.Response) string {
	if issued(answer) {
		return fmt.Sprintf("%d with an access token", answer.Status)
	}
	return answer.Refusal().Error()
}

// expectRefusal breaks the requirement if tokens were issued. Another error than those named
// keeps the grant safe, so it only warns.
func (p *probe) expectRefusal(answer *oauth.Response, what string, codes ...string) {
	want := codes[0] + " for " + what
	if issued(answer) {
		harness.Broken(want, outcome(answer))
	}
	p.stillIssues()
	if !slices.Contains(codes, answer.Refusal().Code) {
		harness.Warn(want, outcome(answer))
	}
}

// expectWorkingToken breaks the requirement unless the answer holds a token that the MCP endpoint takes.
func (p *probe) expectWorkingToken(answer *oauth.Response, how string) grant {
	tokens, err := answer.Tokens()
	if err != nil {
		p.stillIssues()
		harness.Broken("a token "+how, err)
	}
	if knock := p.knock(login.Bearer(tokens.Access)); !knock.Admitted() {
		p.working(p.liveGrant())
		harness.Broken("a working token "+how, knock)
	}
	return received(tokens)
}
