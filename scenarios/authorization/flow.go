package authorization

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// client returns the client whose grants are attacked. It is not that of the run's own sign-in,
// unless the server gives no second one.
func (p *probe) client(ctx context.Context) *oauth.Client {
	first := needs(p.session().Client(ctx))
	// The run's own sign-in comes first: --login manual opens the browser only once.
	_, _ = p.session().First(ctx)
	client, err := p.ownClient.Do(func() (*oauth.Client, error) { return p.session().NewClient(ctx) })
	if err != nil {
		return first
	}
	return client
}

// stranger returns a valid client other than the one whose grants are attacked.
func (p *probe) stranger(ctx context.Context) *oauth.Client {
	other := needs(p.session().Client(ctx))
	if other.ID == p.client(ctx).ID {
		harness.Skipf("this needs a second client, and the run has only one")
	}
	return other
}

// register returns the answer to a registration. It keeps count, to report on rate limits.
func (p *probe) register(ctx context.Context, metadata oauth.ClientMetadata) *oauth.Response {
	needs(p.session().Client(ctx))
	d := p.discovery(ctx)
	if d.Server.RegistrationEndpoint == "" {
		harness.Skipf("%v", oauth.ErrNoRegistration)
	}
	if p.throttled != nil {
		harness.Inconclusive("%v", p.throttled)
	}
	p.registrations++
	answer, err := d.Register(ctx, p.target.HTTP, metadata)
	switch {
	case errors.Is(err, wire.ErrThrottled):
		p.throttled = err
	case err == nil && answer.Status == http.StatusTooManyRequests:
		p.throttled = wire.ErrThrottled
	}
	return answered(answer, err)
}

// metadata describes an ordinary client, after a control has shown that the server takes one.
func (p *probe) metadata(ctx context.Context, redirectURIs ...string) oauth.ClientMetadata {
	d, identity := p.discovery(ctx), p.session().Identity
	needs(p.session().Client(ctx))
	metadata := d.Metadata(identity.Name, identity.RedirectURI)
	metadata.Scope = cmp.Or(identity.Scope, metadata.Scope)
	if identity.ID != "" && !p.openRegistration {
		if _, err := p.register(ctx, metadata).Registration(); err != nil {
			harness.Skipf("the server refuses an ordinary registration: %v", err)
		}
		p.openRegistration = true
	}
	if redirectURIs != nil {
		metadata.RedirectURIs = redirectURIs
	}
	return metadata
}

// clientAt registers a client with one redirect URI.
func (p *probe) clientAt(ctx context.Context, redirectURI string) (*oauth.Client, error) {
	registration, err := p.register(ctx, p.metadata(ctx, redirectURI)).Registration()
	return p.discovery(ctx).ClientOf(p.target.HTTP, registration, redirectURI), err
}

// control is a correct sign-in of the attacked client, as far as the agent gets. One that stops at
// a sign-in page still serves: a request refused before that page was refused for its fault.
func (p *probe) control(ctx context.Context) *login.Attempt {
	if p.baseline == nil {
		attempt, err := p.session().SignIn(ctx, p.client(ctx))
		p.baseline = needs(attempt, unless(attempt.Visit != nil, err))
	}
	if visit := p.baseline.Visit; visit.Code() == "" && visit.Stuck == "" {
		harness.Skipf("a correct authorization request ends with %s", visit)
	}
	return p.baseline
}

func unless(excused bool, err error) error {
	if excused {
		return nil
	}
	return err
}

// request starts a request that differs from the control only in what the scenario then changes.
func (p *probe) request(ctx context.Context) *oauth.Request {
	p.control(ctx)
	return p.session().NewRequest(ctx, p.client(ctx))
}

// visit opens a request. It skips the scenario unless the server either issued a code or refused.
func (p *probe) visit(ctx context.Context, request *oauth.Request) *login.Visit {
	visit := harness.Must(p.session().Authorize(ctx, request))
	conclusive(visit.Status())
	switch {
	case visit.Stuck != "":
		harness.Skipf("inconclusive, since a refusal may follow the sign-in: %s", visit.Stuck)
	case visit.Query().Get("error") == "temporarily_unavailable":
		harness.Inconclusive("%s", visit)
	}
	return visit
}

// signsIn skips the scenario unless the attacked client can get tokens.
func (p *probe) signsIn(ctx context.Context) {
	control := p.control(ctx)
	if control.Tokens.Access != "" {
		return
	}
	needs(p.session().First(ctx))
	if control.Answer != nil {
		harness.Skipf("a correct token request is answered with %v", control.Answer.Refusal())
	}
	harness.Skipf("this needs a sign-in of its own, but %s", control.Visit)
}

// exchange returns the correct token request for a new code.
func (p *probe) exchange(ctx context.Context) url.Values {
	p.signsIn(ctx)
	request := p.request(ctx)
	visit := p.visit(ctx, request)
	if visit.Code() == "" {
		harness.Skipf("a correct authorization request ends with %s", visit)
	}
	return request.Exchange(visit.Code())
}

// post sends a form to the token endpoint as the attacked client.
func (p *probe) post(ctx context.Context, form url.Values) *oauth.Response {
	return p.postAs(ctx, p.client(ctx), form)
}

func (p *probe) postAs(ctx context.Context, client *oauth.Client, form url.Values) *oauth.Response {
	return answered(p.session().Redeem(ctx, client, form))
}

// redeem returns the tokens that a correct request earns.
func (p *probe) redeem(ctx context.Context, form url.Values) oauth.Tokens {
	tokens, err := p.post(ctx, form).Tokens()
	if err != nil {
		harness.Skipf("a correct token request is answered with %v", err)
	}
	return tokens
}

// grant returns the tokens of a new grant.
func (p *probe) grant(ctx context.Context) oauth.Tokens { return p.redeem(ctx, p.exchange(ctx)) }

// refreshable returns a new grant that has been refreshed once, which proves that it can be.
func (p *probe) refreshable(ctx context.Context) (first, current oauth.Tokens) {
	if p.signsIn(ctx); p.control(ctx).Tokens.Refresh == "" {
		harness.Skipf("the server issues no refresh token")
	}
	first = p.grant(ctx)
	current = p.redeem(ctx, p.client(ctx).Renewal(first.Refresh))
	if current.Refresh == "" {
		current.Refresh = first.Refresh
	}
	return first, current
}

// renew spends a refresh token, and returns whatever the server answers.
func (p *probe) renew(ctx context.Context, refreshToken string) *oauth.Response {
	return p.post(ctx, p.client(ctx).Renewal(refreshToken))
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
func expectRefusal(answer *oauth.Response, what string, codes ...string) {
	want := codes[0] + " for " + what
	if issued(answer) {
		harness.Broken(want, outcome(answer))
	}
	if !slices.Contains(codes, answer.Refusal().Code) {
		harness.Warn(want, outcome(answer))
	}
}

// expectNoCode breaks the requirement if the visit earned a code.
func expectNoCode(visit *login.Visit, what string) {
	if visit.Code() != "" {
		harness.Broken("no code for "+what, visit)
	}
}
