package authorization

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

const foreignResource = foreignOrigin + "/mcp"

// foreignOutcome is what came of asking for a resource that the server does not serve.
type foreignOutcome struct {
	token, errorCode, text string
}

func audience(p *probe) {
	It("refuses a resource that it does not serve", harness.Checks("oauth.resource.foreign"), func(ctx SpecContext) {
		if outcome := p.askForForeign(ctx); outcome.errorCode != "invalid_target" {
			harness.Broken("invalid_target for "+foreignResource, outcome.text)
		}
	})

	p.each("oauth.rs.audience", "has its tokens for other resources refused", func(ctx SpecContext, revision mcp.Revision) {
		p.token(ctx, revision)
		token, known := p.session().ForeignToken, true
		if token == "" {
			if p.session().Agent != nil {
				token = p.askForForeign(ctx).token
			}
			known = slices.Equal(audienceOf(token), []string{foreignResource})
		}
		if token == "" {
			harness.Skipf("this needs a token for another resource: see --foreign-token-env")
		}
		knock := p.knock(ctx, revision, login.Bearer(token))
		switch {
		case knock.Status == http.StatusUnauthorized:
		case known:
			harness.Broken("401 for a token meant for another resource", knock)
		default:
			harness.Inconclusive("a token asked for %s is not refused, but the server may have ignored the parameter; see --foreign-token-env", foreignResource)
		}
	})
}

func (p *probe) askForForeign(ctx context.Context) *foreignOutcome {
	if p.foreign != nil {
		return p.foreign
	}
	request := p.request(ctx)
	request.Params.Set("resource", foreignResource)
	visit := p.visit(ctx, request)
	if visit.Code() == "" {
		p.foreign = &foreignOutcome{errorCode: visit.Query().Get("error"), text: visit.String()}
		if visit.Callback == nil {
			p.foreign.errorCode = visit.Hops[len(visit.Hops)-1].Refusal().Code
		}
		return p.foreign
	}
	answer := p.post(ctx, request.Exchange(visit.Code()))
	tokens, _ := answer.Tokens()
	p.foreign = &foreignOutcome{token: tokens.Access, errorCode: answer.Refusal().Code, text: outcome(answer)}
	return p.foreign
}

// audienceOf reads the aud claim of a JWT, without verifying it. Other tokens have none.
func audienceOf(token string) []string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	var claims struct {
		Audience jsontext.Value `json:"aud"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return nil
	}
	if claims.Audience.Kind() == '"' {
		claims.Audience = slices.Concat([]byte("["), claims.Audience, []byte("]"))
	}
	var audiences []string
	_ = json.Unmarshal(claims.Audience, &audiences)
	return audiences
}
