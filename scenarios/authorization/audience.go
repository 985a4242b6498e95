package authorization

import (
	"net/http"
	"net/url"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

const foreignResource = foreignOrigin + "/mcp"

// foreignOutcome is what came of asking for a resource that the server does not serve.
type foreignOutcome struct {
	grant
	errorCode, text string
}

// otherOutcome is what came of signing in for the resource that the user named.
type otherOutcome struct {
	grant
	err error
}

func audience(s *suite) {
	s.once("oauth.resource.foreign", "refuses a resource that it does not serve", func(p *probe) {
		if outcome := p.askForForeign(); outcome.errorCode != "invalid_target" {
			harness.Broken("invalid_target for "+foreignResource, outcome.text)
		}
	})

	s.once("oauth.resource.case", "takes the resource's scheme and host in capitals", func(p *probe) {
		request := p.request()
		address, err := url.Parse(request.Client.Resource)
		harness.Try(err)
		origin := address.Scheme + "://" + address.Host
		resource := strings.ToUpper(origin) + request.Client.Resource[len(origin):]
		request.Params.Set("resource", resource)
		p.keep(p.expectAccess(request, "for resource="+resource))
	})

	s.each("oauth.rs.audience", "has its tokens for other resources refused", func(p *probe) {
		p.guarded()
		g, resource := p.foreignGrant()
		knock := p.knock(login.Bearer(g.Access))
		p.stillAdmits()
		switch {
		case knock.Status == http.StatusUnauthorized && (g.mayHaveExpired() || claimsOf(g.Access).expired()):
			harness.Inconclusive("the token for another resource is refused, but it may simply have expired")
		case knock.Status == http.StatusUnauthorized:
		case resource == "" || p.isMeantFor(g, resource):
			harness.Broken("401 for a token meant for another resource", knock)
		default:
			harness.Untested(p.foreignTokenRemedy(), "a token asked for %s is served, but the authorization server may have ignored the parameter", resource)
		}
	})
}

func (p *probe) foreignTokenRemedy() string {
	if p.session().OtherResource != "" {
		return "pass a token that is meant for another resource with --foreign-token-env"
	}
	return "name another resource of the same authorization server with --other-resource"
}

// foreignGrant returns tokens for another resource, and which was asked for. That is empty for a
// token that the user vouches for.
func (p *probe) foreignGrant() (g grant, resource string) {
	session := p.session()
	switch {
	case session.ForeignToken != "":
		return received(oauth.Tokens{Access: session.ForeignToken}), ""
	case session.OtherResource != "":
		return p.signInForOther(), session.OtherResource
	case p.canSignIn() && p.askForForeign().Access != "":
		return p.foreign.grant, foreignResource
	}
	harness.Untested(p.foreignTokenRemedy(), "this needs a token for another resource")
	return grant{}, ""
}

// isMeantFor reports whether the authorization server honoured the resource that was asked for. A
// JWT says so itself. For other tokens it must be seen to refuse a resource that it does not know.
func (p *probe) isMeantFor(g grant, resource string) bool {
	if c := claimsOf(g.Access); c.Audience != nil {
		return c.names(resource) && !c.names(p.discovery().ResourceID())
	}
	return p.canSignIn() && p.asControl().askForForeign().errorCode == "invalid_target"
}

func (p *probe) signInForOther() grant {
	if p.signedIn(); !p.session().ClientCredentials {
		p.signsIn()
	}
	if known := p.otherResource; known == nil || known.err == nil && known.mayHaveExpired() {
		client := *p.client()
		client.Resource = p.session().OtherResource
		attempt, err := p.session().SignIn(p.asControl().ctx, &client)
		p.otherResource = &otherOutcome{received(attempt.Tokens), err}
	}
	if err := p.otherResource.err; err != nil {
		harness.Untested("name a resource for which this client and scope get a token", "for %s, %v", p.session().OtherResource, err)
	}
	return p.otherResource.grant
}

func (p *probe) askForForeign() *foreignOutcome {
	if p.foreign != nil {
		return p.foreign
	}
	request := p.request()
	request.Params.Set("resource", foreignResource)
	visit := p.visit(request)
	if visit.Code() == "" {
		p.stillAuthorizes(request.Client, visit)
		p.foreign = &foreignOutcome{errorCode: visit.Query().Get("error"), text: visit.String()}
		if visit.Callback == nil && len(visit.Hops) > 0 {
			p.foreign.errorCode = visit.Hops[len(visit.Hops)-1].Refusal().Code
		}
		return p.foreign
	}
	answer := p.post(request.Exchange(visit.Code()))
	tokens, err := answer.Tokens()
	if err != nil {
		p.stillIssues()
	}
	p.foreign = &foreignOutcome{grant: received(tokens), errorCode: answer.Refusal().Code, text: outcome(answer)}
	return p.foreign
}
