package authorization

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func bearerTokens(s *suite) {
	s.each("oauth.rs.challenge", "challenges a request without a valid token", func(p *probe) {
		knock := p.refusal()
		if _, found := oauth.ParseChallenge(knock.Header); !found || knock.Status != http.StatusUnauthorized {
			p.endpointBreach("401 with WWW-Authenticate: Bearer", challenged(knock))
		}
		// Another status than 401 is for oauth.rs.invalid-token to judge.
		knock = p.knock(login.Bearer(unknownToken()))
		if _, found := oauth.ParseChallenge(knock.Header); !found && knock.Status == http.StatusUnauthorized {
			p.endpointBreach("WWW-Authenticate: Bearer for an unknown token too", challenged(knock))
		}
	})

	s.each("oauth.rs.error-code", "names an error only for a bad token", func(p *probe) {
		if knock := p.refusal(); knock.Challenge().Error != "" {
			p.stillAdmits()
			harness.Warn("no error in the challenge when no token was sent", challenged(knock))
		}
		if knock := p.knock(login.Bearer(unknownToken())); knock.Challenge().Error != "invalid_token" {
			p.stillAdmits()
			harness.Warn(`error="invalid_token" for an unknown token`, challenged(knock))
		}
	})

	s.each("oauth.rs.invalid-token", "refuses an unknown token and a malformed header", func(p *probe) {
		p.guarded()
		if knock := p.knock(login.Bearer(unknownToken())); knock.Status != http.StatusUnauthorized {
			p.endpointBreach("401 for an unknown token", knock)
		}
		knock := p.knock(login.Authorization("Bearer a b"))
		if knock.Status != http.StatusBadRequest && knock.Status != http.StatusUnauthorized {
			p.endpointBreach("400 or 401 for a token with a space in it", knock)
		}
		p.stillAdmits()
	})

	s.each("oauth.rs.invalid-token", "refuses an altered token", func(p *probe) {
		p.guarded()
		if knock := p.knock(login.Bearer(altered(p.token()))); knock.Status != http.StatusUnauthorized {
			p.endpointBreach("401 for a token with one character changed", knock)
		}
		p.stillAdmits()
	})

	s.each("oauth.rs.scheme-case", "takes the scheme in lower case", func(p *probe) {
		p.guarded()
		token := p.token()
		if knock := p.knock(login.Authorization("bearer " + token)); !knock.Admitted() {
			p.accepts(token)
			breach(p.usesOAuth(), `the same result as with "Bearer"`, knock)
		}
	})

	s.each("oauth.rs.query-token", "ignores a token in the query", func(p *probe) {
		p.guarded()
		token := p.token()
		knock := p.knock(func(request *http.Request) {
			request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&access_token="+url.QueryEscape(token), "&")
		})
		if p.stillAdmits(); knock.Admitted() {
			breach(p.usesOAuth(), "a refusal of ?access_token=", knock)
		}
	})
}

// endpointBreach is breach for an answer of the MCP endpoint, whose control must still be accepted.
func (p *probe) endpointBreach(want string, got any) {
	p.stillAdmits()
	breach(p.usesOAuth(), want, got)
}

// refusal is the answer to a request without a token.
func (p *probe) refusal() login.Knock {
	p.guarded()
	return p.knock(login.Anonymous)
}

// token returns the run's token.
func (p *probe) token() string {
	if p.target.Token != "" {
		return p.target.Token
	}
	p.signedIn()
	return p.target.Bearer(p.asControl().ctx)
}

func challenged(knock login.Knock) string {
	if header := strings.Join(knock.Header.Values("WWW-Authenticate"), ", "); header != "" {
		return fmt.Sprintf("%d with WWW-Authenticate: %s", knock.Status, header)
	}
	return fmt.Sprintf("%d without WWW-Authenticate", knock.Status)
}

func unknownToken() string { return "mcpconform-" + rand.Text() }

// altered changes a character near the end, where a JWT has its signature. The very last may hold
// bits that Base64 ignores. Digits are valid in every alphabet that tokens use.
func altered(token string) string {
	at, digit := max(len(token)-6, 0), "0"
	if token[at] == '0' {
		digit = "1"
	}
	return token[:at] + digit + token[at+1:]
}
