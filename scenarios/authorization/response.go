package authorization

import (
	"fmt"
	"net/url"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// awkwardState changes under a second encoding or decoding.
const awkwardState = "mcpconform.a+b/c=%2B"

func responses(s *suite) {
	s.once("oauth.authorize.state", "returns the state of the run's sign-in", func(p *probe) {
		first := p.firstResponse()
		expectState(first.Visit, first.Request.Params.Get("state"))
	})

	s.once("oauth.authorize.state", "returns an awkward state unchanged with a code", func(p *probe) {
		request := p.request()
		request.Params.Set("state", awkwardState)
		visit := p.visit(request)
		if visit.Code() == "" {
			p.stillAuthorizes(request.Client, visit)
		}
		if !isResponse(visit) {
			harness.Untested("", "the request ends with %s, which is no authorization response", visit)
		}
		expectState(visit, awkwardState)
		if visit.Code() != "" {
			// The grant saves a later check a sign-in.
			tokens, _ := p.asControl().post(request.Exchange(visit.Code())).Tokens()
			p.keep(received(tokens))
		}
	})

	s.once("oauth.authorize.state", "returns an awkward state unchanged with an error", func(p *probe) {
		visit := p.decided(p.withUnknownType())
		if !isResponse(visit) {
			p.stillAuthorizes(p.client(), visit)
			harness.Skipf("the server does not redirect this error: the request ends with %s", visit)
		}
		expectState(visit, awkwardState)
	})

	s.once("oauth.authorize.response-type", "refuses a missing or unknown response type", func(p *probe) {
		unknown := withoutCode(p.decided(p.withUnknownType()), "an unknown response_type")
		request := p.request()
		request.Params.Del("response_type")
		p.stillAuthorizes(request.Client, unknown, p.expectNoCode(request, "a request without response_type"))
	})

	s.once("oauth.iss.sent", "names itself in each response", func(p *probe) {
		p.eachResponse(func(visit *login.Visit) {
			if !visit.Query().Has("iss") {
				harness.Broken("iss in the response", fmt.Sprintf("%s, without iss", visit))
			}
		})
	})

	s.once("oauth.iss.consistent", "sends the iss that its metadata promises", func(p *probe) {
		d := p.discovery()
		p.eachResponse(func(visit *login.Visit) {
			switch query := visit.Query(); {
			case d.ServerURL == "":
				harness.Skipf("the server has no metadata to compare with")
			case query.Has("iss") && query.Get("iss") != d.Server.Issuer:
				harness.Broken(fmt.Sprintf("iss %q", d.Server.Issuer), fmt.Sprintf("%q", query.Get("iss")))
			case query.Has("iss") && !d.Server.SendsIssuer:
				harness.Broken("authorization_response_iss_parameter_supported: true, since iss is sent", "absent or false")
			case !query.Has("iss") && d.Server.SendsIssuer:
				harness.Broken("iss, which the metadata promises", fmt.Sprintf("%s, without iss", visit))
			}
		})
	})
}

// withUnknownType returns the visit of a request that any server refuses.
func (p *probe) withUnknownType() *login.Visit {
	return p.shared(&p.unknownType, func(params url.Values) {
		params.Set("response_type", "mcpconform_unknown")
		params.Set("state", awkwardState)
	}).visit
}

func isResponse(visit *login.Visit) bool {
	return visit != nil && (visit.Code() != "" || visit.Query().Has("error"))
}

func expectState(visit *login.Visit, sent string) {
	if got := visit.Query().Get("state"); got != sent {
		harness.Broken(fmt.Sprintf("state %q", sent), fmt.Sprintf("state %q with %s", got, visit))
	}
}

// firstResponse returns the run's own sign-in, if that came back to the redirect URI.
func (p *probe) firstResponse() *login.Attempt {
	p.asPerson()
	first, err := p.session().Recall(p.ctx)
	if !isResponse(first.Visit) {
		p.need(err)
	}
	return first
}

// eachResponse judges the response to the run's own sign-in, and then one that holds an error.
func (p *probe) eachResponse(judge func(*login.Visit)) {
	judge(p.firstResponse().Visit)
	if visit := p.withUnknownType(); isResponse(visit) {
		judge(visit)
	} else {
		harness.Note("no error was redirected, so only a success was seen")
	}
}
