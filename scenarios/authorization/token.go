package authorization

import (
	"net/http"
	"net/url"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

func tokens(s *suite) {
	s.once("oauth.token.response", "issues tokens as uncached JSON", func(p *probe) {
		answer := p.firstTokenAnswer()
		expectJSON(answer, http.StatusOK)
		tokens, err := answer.Tokens()
		caching := strings.Join(answer.Header.Values("Cache-Control"), ", ")
		switch {
		case err != nil:
			harness.Broken("an access_token", err)
		case tokens.Type == "":
			harness.Broken("a token_type", "none")
		case !strings.Contains(strings.ToLower(caching), "no-store"):
			harness.Broken("Cache-Control: no-store", caching)
		case tokens.ExpiresIn != nil && tokens.ExpiresIn.Kind() != '0':
			harness.Warn("a number in expires_in", tokens.ExpiresIn)
		}
	})

	s.once("oauth.token.error", "refuses an unknown code with an OAuth error", func(p *probe) {
		p.expectTokenError(p.postUnknownCode())
	})

	s.once("oauth.token.error", "refuses an unknown grant type with an OAuth error", func(p *probe) {
		p.expectTokenError(p.post(url.Values{"grant_type": {"urn:mcpconform:unknown"}}))
	})
}

// firstTokenAnswer returns the token endpoint's answer to the run's own sign-in, if that was a success.
func (p *probe) firstTokenAnswer() *oauth.Response {
	first, err := p.session().Recall(p.ctx)
	if first.Answer == nil || first.Answer.Status/100 != 2 {
		p.need(err)
	}
	first.Answer.Record.Cite(p.ctx)
	return first.Answer
}

func (p *probe) postUnknownCode() *oauth.Response {
	return p.post(p.client().NewRequest("").Exchange(unknownToken()))
}

func (p *probe) expectTokenError(answer *oauth.Response) {
	p.pastClientCheck(answer)
	code, status := answer.Refusal().Code, http.StatusBadRequest
	if code == "invalid_client" && answer.Status == http.StatusUnauthorized {
		status = http.StatusUnauthorized
	}
	if code != "" && answer.Status == status && answer.MediaType() == mcp.MediaJSON {
		return
	}
	if p.stillAnswersTokenRequests(); code == "" || answer.Status != status {
		harness.Broken("400 with an error code", outcome(answer))
	}
	expectJSON(answer, status)
}
