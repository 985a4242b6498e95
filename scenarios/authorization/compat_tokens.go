package authorization

import (
	"cmp"
	"slices"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

func compatTokens(s *suite) {
	s.once("compat.oauth.resource-absent", "refreshes without a resource", func(p *probe) {
		_, current := p.refreshable()
		form := p.client().Renewal(p.working(current).Refresh)
		form.Del("resource")
		renewed := p.expectWorkingToken(p.post(form), "for a refresh without resource, as Codex has sent")
		p.keep(current.followedBy(renewed.Tokens))
	})

	s.once("compat.oauth.unknown-client", "tells a forgotten client to register again", func(p *probe) {
		own := p.client()
		forgotten := p.discovery().ClientOf(own.HTTP, oauth.Registration{ID: unknownToken()}, own.RedirectURI)
		if answer := p.postAs(forgotten, forgotten.Renewal(unknownToken())); answer.Refusal().Code != "invalid_client" {
			p.stillAnswersTokenRequests()
			harness.Broken("invalid_client, without which a client replays its cached client_id for ever", outcome(answer))
		}
	})

	s.once("compat.oauth.token-lifetime", "issues tokens that last", func(p *probe) {
		p.asPerson()
		p.firstTokenAnswer()
		switch life := p.signedIn().Tokens.Lifetime(); {
		case life == 0:
			harness.Skipf("the server does not say how long tokens last")
		case life <= 4*time.Minute:
			harness.Broken("more than 4m, or Gemini CLI refreshes before every request", life)
		}
	})

	s.once("compat.oauth.session-refresh", "keeps a session across a refresh", func(p *probe) {
		p.signedIn()
		control := p.asControl()
		token, err := p.session().Token(control.ctx)
		p.need(err)
		client := harness.Dial(mcp.Config{URL: p.target.URL, HTTP: p.target.HTTP, Token: token})
		if greeting := harness.Must(client.Initialize(control.ctx, mcp.Rev20251125)); client.SessionID == "" {
			p.conclusive(greeting.Status)
			p.accepts(token)
			harness.Skipf("the server keeps no sessions")
		}
		control.send(client, client.Notification("notifications/initialized", nil))
		p.stillLists(client)
		client.Token = p.renewAgain().Access
		if knock := p.list(client); !knock.Admitted() {
			p.accepts(client.Token)
			harness.Broken("the session to go on with the new token, as every client that refreshes expects", knock)
		}
	})

	s.once("compat.oauth.refresh-race", "survives two refreshes at once", func(p *probe) {
		const want = "a live grant after two refreshes at once, which the TypeScript SDK, mcp-remote and Claude Code send"
		_, current := p.refreshable()
		client := p.client()
		answers := harness.Together(2, func(int) (*oauth.Response, error) {
			return p.session().Redeem(p.ctx, client, client.Renewal(current.Refresh))
		})
		p.conclusive(answers[0].Status)
		p.conclusive(answers[1].Status)
		survives := slices.ContainsFunc(answers, func(answer *oauth.Response) bool {
			tokens, err := answer.Tokens()
			return err == nil && issued(p.renew(cmp.Or(tokens.Refresh, current.Refresh)))
		})
		if !survives {
			p.stillIssues()
			harness.Broken(want, outcome(answers[0])+" and "+outcome(answers[1])+", and then no refresh token works")
		}
	})
}
