package authorization

import (
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// A refusal proves something only while the correct request is still accepted: a quota, an outage
// or a gateway may have begun to refuse everything. Each method here repeats one endpoint's
// control after a probe, and makes the scenario inconclusive if that is refused too.

// controlRefused ends a scenario whose correct request has failed. If the run's own sign-in failed
// as well, that is the cause.
func (p *probe) controlRefused(format string, args ...any) {
	p.signedIn()
	harness.Inconclusive(format, args...)
}

// stillAdmits is the control of the MCP endpoint. A run that never had a token can only compare
// the answers to strangers.
func (p *probe) stillAdmits() {
	control := p.asControl()
	if p.target.Token == "" {
		if _, err := p.session().First(control.ctx); err != nil {
			control.revision = ""
			if was, now := p.door(), control.knock(login.Anonymous); now.Status != was.Status || now.Challenge() != was.Challenge() {
				harness.Inconclusive("a stranger got %s at first, and now gets %s", challenged(was), challenged(now))
			}
			return
		}
	}
	knock := control.knock(login.Bearer(p.token()))
	if harness.Serving(knock.Reply); !knock.Admitted() {
		p.target.Doors()[0].NeedRevision(wire.WithLog(p.ctx, &wire.Log{}))
		harness.Inconclusive("even the correct token gets %s", knock)
	}
}

// accepts is stillAdmits for one token.
func (p *probe) accepts(token string) {
	if knock := p.asControl().knock(login.Bearer(token)); !knock.Admitted() {
		p.stillAdmits()
		harness.Inconclusive("even the correct token gets %s", knock)
	}
}

// stillPublishes is the control of discovery.
func (p *probe) stillPublishes() {
	switch d, _ := p.published(); {
	case d.Resource != nil:
		p.asControl().refetch(d.ResourceURL)
	case d.Server != nil && d.ServerURL != "":
		p.asControl().refetch(d.ServerURL)
	default:
		p.stillAdmits()
	}
}

// stillRegisters is the control of the registration endpoint.
func (p *probe) stillRegisters() {
	if err := p.registerOrdinary(); err != nil {
		harness.Inconclusive("the server now refuses an ordinary registration too: %v", err)
	}
}

// stillAuthorizes is the control of the authorization endpoint. Where the refusals came before any
// page, it is enough that the correct request gets as far as one.
func (p *probe) stillAuthorizes(client *oauth.Client, refusals ...*login.Visit) {
	control, early := p.asControl(), true
	for _, refusal := range refusals {
		early = early && len(refusal.Pages()) == 0
	}
	if early {
		visit := harness.Must(p.session().Approach(control.ctx, p.session().NewRequest(p.ctx, client)))
		if visit.Code() != "" || visit.Callback == nil && len(visit.Pages()) > 0 {
			return
		}
	}
	control.code(p.session().NewRequest(p.ctx, client))
}

// stillIssues is the control of the token endpoint. It refreshes a spare grant where there is one,
// since that costs no sign-in.
func (p *probe) stillIssues() { p.keep(p.liveGrant()) }

// stillAnswersTokenRequests is stillIssues for the checks that also run without a sign-in of their own.
func (p *probe) stillAnswersTokenRequests() {
	if p.canSignIn() {
		p.stillIssues()
		return
	}
	p.stillPublishes()
}

// pastClientCheck ends the scenario if the server refuses a client that has never signed in. Its id
// or secret may be wrong, and then the answer is not about the probe.
func (p *probe) pastClientCheck(answer *oauth.Response) {
	if answer.RefusesClient() {
		p.signedIn()
	}
}
