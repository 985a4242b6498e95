package authorization

import (
	"net/url"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// authorization is a request, and what came of it.
type authorization struct {
	request *oauth.Request
	visit   *login.Visit
}

// control is a correct sign-in of the attacked client, as far as the agent gets. One that stops at
// a sign-in page still serves: a request refused before that page was refused for its fault.
func (p *probe) control() *login.Attempt {
	p.asPerson()
	if p.baseline == nil {
		attempt, err := p.session().SignIn(p.asControl().ctx, p.client())
		if attempt.Visit == nil {
			p.need(err)
		}
		p.asControl().conclusive(attempt.Visit.Status())
		if attempt.Answer != nil {
			p.asControl().answered(attempt.Answer, nil)
		}
		p.baseline = attempt
		p.keep(received(attempt.Tokens))
	}
	if visit := p.baseline.Visit; visit.Code() == "" && visit.Stuck == "" {
		p.controlRefused("a correct authorization request ends with %s", visit)
	}
	return p.baseline
}

// canSignIn reports whether checks can have grants of their own.
func (p *probe) canSignIn() bool {
	_, err := p.session().First(p.asControl().ctx)
	return err == nil && !p.session().ClientCredentials && p.control().Tokens.Access != ""
}

// signsIn ends the scenario unless the attacked client can get tokens.
func (p *probe) signsIn() {
	control := p.control()
	switch {
	case control.Tokens.Access != "":
	case control.Answer != nil:
		p.controlRefused("a correct token request is answered with %v", control.Answer.Refusal())
	default:
		p.stuck("this needs a sign-in of its own, but %s", control.Visit)
	}
}

// stuck ends a scenario whose visit stopped at a page that the agent cannot get past.
func (p *probe) stuck(format string, visit *login.Visit) {
	p.signedIn()
	if remedy := p.session().PagesRemedy(); remedy != "" {
		harness.Untested(remedy, format, visit)
	}
	harness.Inconclusive(format, visit)
}

// request starts a request that differs from the control only in what the scenario then changes.
func (p *probe) request() *oauth.Request {
	p.control()
	return p.session().NewRequest(p.ctx, p.client())
}

// open has the agent open a request, whatever comes of it.
func (p *probe) open(request *oauth.Request) *login.Visit {
	return harness.Must(p.session().Authorize(p.ctx, request))
}

// visit opens a request. It ends the scenario unless the server either issued a code or refused.
func (p *probe) visit(request *oauth.Request) *login.Visit { return p.decided(p.open(request)) }

func (p *probe) decided(visit *login.Visit) *login.Visit {
	p.conclusive(visit.Status())
	switch {
	case visit.Stuck != "":
		p.stuck("a refusal may follow the sign-in: %s", visit)
	case visit.Query().Get("error") == "temporarily_unavailable":
		harness.Inconclusive("%s", visit)
	}
	return visit
}

// shared opens a request the first time, and later adds that visit to the scenario's evidence.
func (p *probe) shared(known **authorization, change func(url.Values)) *authorization {
	if *known != nil {
		(*known).visit.Record(p.ctx)
		return *known
	}
	request := p.request()
	change(request.Params)
	*known = &authorization{request, p.open(request)}
	return *known
}

// code returns the code that a correct request earns.
func (p *probe) code(request *oauth.Request) string {
	visit := p.asControl().visit(request)
	if visit.Code() == "" {
		p.controlRefused("a correct authorization request ends with %s", visit)
	}
	return visit.Code()
}

// exchange returns the correct token request for a new code.
func (p *probe) exchange() url.Values {
	p.signsIn()
	request := p.request()
	return request.Exchange(p.code(request))
}

// expectNoCode opens a request, and breaks the requirement if it earns a code. The caller repeats
// the control after the last refusal.
func (p *probe) expectNoCode(request *oauth.Request, what string) *login.Visit {
	return withoutCode(p.visit(request), what)
}

func withoutCode(visit *login.Visit, what string) *login.Visit {
	if visit.Code() != "" {
		harness.Broken("no code for "+what, visit)
	}
	return visit
}

// expectCode opens a request, and breaks the requirement if it is refused while the control is not.
func (p *probe) expectCode(request *oauth.Request, how string) *login.Visit {
	visit := p.visit(request)
	if visit.Code() == "" {
		p.stillAuthorizes(p.client(), visit)
		harness.Broken("a code "+how, visit)
	}
	return visit
}

// expectAccess follows a request all the way to the MCP endpoint.
func (p *probe) expectAccess(request *oauth.Request, how string) grant {
	code := p.expectCode(request, how).Code()
	p.signedIn()
	p.signsIn()
	return p.expectWorkingToken(p.postAs(request.Client, request.Exchange(code)), how)
}
