package authorization

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

// rotation is what came of refreshing the run's own grant.
type rotation struct {
	before, after oauth.Tokens
	refusal       *oauth.Error
}

// reuseOutcome is what came of presenting a refresh token that had been replaced.
type reuseOutcome struct {
	replay *oauth.Response
	waited time.Duration
	// successor is the answer to the newest refresh token, presented after a refused replay.
	successor *oauth.Response
}

func (r *reuseOutcome) noteGrace() {
	if r.waited > 0 {
		harness.Note("accepted at first, and refused after %v", r.waited)
	}
}

func refresh(s *suite) {
	s.each("oauth.refresh.rotation", "replaces a public client's refresh token", func(p *probe) {
		if !p.replacesRefreshTokens() {
			// 2025-03-26 only recommends it.
			breach(p.revision != mcp.Rev20250326, "a new refresh token with each refresh", "the old one is kept")
		}
	})

	s.once("oauth.refresh.reuse", "refuses a replaced refresh token", func(p *probe) {
		p = p.asPublicClient()
		reuse := p.replayAfterSuccessor()
		p.expectRefusal(reuse.replay, "a refresh token "+p.replaced(reuse), "invalid_grant")
		reuse.noteGrace()
	})

	s.once("oauth.refresh.reuse", "refuses a replaced refresh token whose successor is unused", func(p *probe) {
		if p = p.asPublicClient(); p.reuse != nil && issued(p.reuse.replay) {
			harness.Skipf("the server accepts a replaced token even after its successor was used")
		}
		replaced, _ := p.rotated()
		reuse := p.replay(replaced)
		// That lets a client retry a refresh whose answer was lost, and a thief go unnoticed.
		if issued(reuse.replay) {
			harness.Warn("invalid_grant for a refresh token "+p.replaced(reuse)+", although its successor is unused", outcome(reuse.replay))
			return
		}
		p.stillIssues()
		reuse.noteGrace()
	})

	s.once("oauth.refresh.family", "ends the grant when a replaced refresh token comes back", func(p *probe) {
		p = p.asPublicClient()
		successor := p.replayAfterSuccessor().successor
		if successor == nil {
			harness.Untested("mend what oauth.refresh.reuse reports", "the replaced token was not refused")
		}
		successor.Record.Cite(p.ctx)
		p.expectRefusal(successor, "the successor of a reused refresh token", "invalid_grant")
	})

	s.once("oauth.refresh.binding", "refuses a refresh token to another client", func(p *probe) {
		stranger := p.stranger()
		_, current := p.refreshable()
		answer := p.postAs(stranger, stranger.Renewal(current.Refresh))
		if !issued(answer) {
			p.keep(current)
		}
		p.expectRefusal(answer, "another client's refresh token", "invalid_grant", "invalid_client", "unauthorized_client")
	})

	s.once("oauth.refresh.binding", "does not widen the scope on refresh", (*probe).keepsScope)
}

func (p *probe) keepsScope() {
	_, current := p.refreshable()
	granted := oauth.JoinScopes(current.Scope, p.request().Params.Get("scope"))
	extra := p.ungrantedScope(granted)
	form := p.client().Renewal(current.Refresh)
	form.Set("scope", oauth.JoinScopes(granted, extra))
	tokens, err := p.post(form).Tokens()
	switch {
	case err != nil:
		p.keep(current)
		p.stillIssues()
	case slices.Contains(strings.Fields(tokens.Scope), extra):
		harness.Broken("invalid_scope, or no more scope than was granted", "scope "+tokens.Scope)
	case tokens.Scope == "":
		harness.Warn("invalid_scope, or a scope that shows "+extra+" was dropped", "tokens without scope, which means that all was granted")
	default:
		p.keep(current.followedBy(tokens))
	}
}

// rotate refreshes the run's own grant the first time, which needs no second sign-in.
func (p *probe) rotate() *rotation {
	if p.rotation != nil {
		return p.rotation
	}
	first := p.signedIn()
	if first.Tokens.Refresh == "" {
		p.noRefreshToken(first)
	}
	before, after, err := p.session().Renew(p.ctx)
	refusal, refused := errors.AsType[*oauth.Error](err)
	if err != nil && (!refused || refusal.Temporary() || before.Access == "") {
		harness.Inconclusive("%v", err)
	}
	p.rotation = &rotation{before, after, refusal}
	return p.rotation
}

// renewOwn is rotate for the scenarios that need the refresh to succeed.
func (p *probe) renewOwn() *rotation {
	renewed := p.rotate()
	if renewed.refusal != nil {
		harness.Inconclusive("a correct refresh is answered with %v", renewed.refusal)
	}
	return renewed
}

// renewAgain returns the run's own grant after a refresh that is made now.
func (p *probe) renewAgain() grant {
	p.rotation = nil
	return received(p.asControl().renewOwn().after)
}

// replacesRefreshTokens refreshes a public client's grant. The run's own needs no second sign-in.
func (p *probe) replacesRefreshTokens() bool {
	if p.firstClient().AuthMethod == oauth.AuthNone {
		renewed := p.renewOwn()
		return renewed.after.Refresh != renewed.before.Refresh
	}
	public := p.asPublicClient()
	before, after := public.refreshable()
	public.keep(after)
	return after.Refresh != before.Refresh
}

// rotated returns a grant before and after its refresh token was replaced.
func (p *probe) rotated() (replaced, successor grant) {
	replaced, successor = p.refreshable()
	if successor.Refresh == replaced.Refresh {
		p.keep(successor)
		harness.Skipf("the server does not replace refresh tokens")
	}
	return replaced, successor
}

// replay presents a replaced token. Many servers accept one for some seconds: only those are waited for.
func (p *probe) replay(replaced grant) *reuseOutcome {
	reuse := &reuseOutcome{replay: p.renew(replaced.Refresh)}
	if grace := p.session().RefreshGrace; issued(reuse.replay) && grace > 0 {
		reuse.waited = grace + rounding
		p.pause(reuse.waited)
		reuse.replay = p.renew(replaced.Refresh)
	}
	return reuse
}

func (p *probe) replaced(reuse *reuseOutcome) string {
	if reuse.waited == 0 {
		return "that was just replaced"
	}
	return fmt.Sprintf("replaced %v ago%s", reuse.waited, p.advice("refresh-grace", " (--refresh-grace allows for more)", ""))
}

// replayAfterSuccessor presents a token whose successor has been used too, which no retry explains.
func (p *probe) replayAfterSuccessor() *reuseOutcome {
	if p.reuse != nil {
		return p.reuse
	}
	replaced, successor := p.rotated()
	newest := p.renewed(successor)
	reuse := p.replay(replaced)
	if !issued(reuse.replay) {
		reuse.successor = p.renew(newest.Refresh)
		reuse.replay.Record.Cite(p.ctx)
	}
	p.reuse = reuse
	return reuse
}

// ungrantedScope prefers a scope that the server knows, since it may just drop an unknown one.
func (p *probe) ungrantedScope(granted string) string {
	held := append(strings.Fields(granted), offlineAccess, "openid")
	for _, scope := range slices.Concat(p.resourceScopes(), p.discovery().Server.Scopes) {
		if !slices.Contains(held, scope) {
			return scope
		}
	}
	return "mcpconform.ungranted"
}
