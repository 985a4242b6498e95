package authorization

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// foreignHost can never resolve (RFC 6761 §6.4), so a probe that names it involves nobody.
const (
	foreignHost   = "mcpconform.invalid"
	foreignOrigin = "https://" + foreignHost
)

const noMetadata = "the server publishes no OAuth metadata"

// probe is one scenario as it runs. Its methods end the scenario where a step that it depends on
// is missing or broken.
type probe struct {
	*suite
	ctx context.Context
	// revision is empty for the newest that the server speaks.
	revision mcp.Revision
	// isControl is set where the requests are correct ones.
	isControl bool
}

// asControl returns a probe whose exchanges are marked as controls.
func (p *probe) asControl() *probe {
	return &probe{suite: p.suite, ctx: wire.AsControl(p.ctx), revision: p.revision, isControl: true}
}

func (p *probe) session() *login.Session {
	if p.target.SignIn == nil {
		harness.Skipf("authorization applies to HTTP only")
	}
	return p.target.SignIn
}

// need ends the scenario if a step of the sign-in failed, naming that step.
func (p *probe) need(err error) {
	step, broken := errors.AsType[*login.StepError](err)
	refusal, refused := errors.AsType[*oauth.Error](err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
	case errors.Is(err, login.ErrPublic), errors.Is(err, login.ErrNoOAuth):
		harness.Skipf("%v", err)
	case errors.Is(err, login.ErrNoLogin):
		if !p.publishesOAuth() {
			harness.Skipf(noMetadata)
		}
		harness.Untested(p.session().PagesRemedy(), "%v", err)
	case unreachable, errors.Is(err, wire.ErrTimeout):
		harness.Try(err)
	case !broken, refused && refusal.Temporary(), errors.Is(err, wire.ErrThrottled):
		harness.Inconclusive("%v", err)
	default:
		harness.Try(p.target.SignInFailure(p.ctx))
		harness.Untested(step.Advice(), "%s", step.Cause())
	}
}

// signedIn returns the run's own sign-in, which has succeeded.
func (p *probe) signedIn() *login.Attempt {
	first, err := p.session().First(p.asControl().ctx)
	p.need(err)
	return first
}

// advice is the remedy that names a flag, or else the one for a user who has given that flag.
func (p *probe) advice(flag, remedy, ifGiven string) string {
	if p.session().Given(flag) {
		return ifGiven
	}
	return remedy
}

// conclusive ends the scenario on a status that says nothing about the request.
func (p *probe) conclusive(status int) { p.unlessTemporary(&oauth.Error{Status: status}) }

func (p *probe) answered(answer *oauth.Response, err error) *oauth.Response {
	p.unlessTemporary(harness.Must(answer, err).Refusal())
	return answer
}

// unlessTemporary ends the scenario if the server is busy or out of service. A probe may have
// brought that on itself, but where a correct request meets an outage, the run cannot tell any more.
func (p *probe) unlessTemporary(refusal *oauth.Error) {
	switch {
	case !refusal.Temporary():
	case p.isControl && refusal.Status >= http.StatusInternalServerError:
		harness.Try(fmt.Errorf("the server stopped serving: a correct request got %w", refusal))
	default:
		harness.Inconclusive("the server answered %v", refusal)
	}
}

// door is the server's first answer to a request without a token.
func (p *probe) door() login.Knock { return harness.Must(p.session().Door(p.ctx)) }

// published returns as much as could be discovered, for the checks that judge discovery itself.
func (p *probe) published() (*oauth.Discovery, *login.StepError) {
	p.door()
	d, err := p.session().Discovery(p.ctx)
	step, broken := errors.AsType[*login.StepError](err)
	if !broken || step.Requirement == "" {
		p.need(err)
	}
	return d, step
}

// protected skips the scenario for a server to which authorization does not apply.
func (p *probe) protected() { _, _ = p.published() }

// guarded ends the scenario if strangers may list the tools, which hides what a token is worth.
func (p *probe) guarded() {
	if p.protected(); p.door().Admitted() {
		harness.Untested("", "the server lists its tools without a token, which hides what a token is worth")
	}
}

// discovery returns a discovery that went to its end.
func (p *probe) discovery() *oauth.Discovery {
	d, err := p.session().Discovery(p.ctx)
	p.need(err)
	return d
}

func (p *probe) publishesOAuth() bool {
	d, _ := p.published()
	return d.Resource != nil || d.Challenge.ResourceMetadata != "" || d.ServerURL != ""
}

// usesOAuth is false for a server that only takes tokens made by hand. Authorization is optional
// in MCP, so such a server breaks none of its rules.
func (p *probe) usesOAuth() bool {
	if p.publishesOAuth() {
		return true
	}
	_, err := p.session().Client(p.asControl().ctx)
	return err == nil
}

// withOAuth skips a server that only takes tokens made by hand.
func (p *probe) withOAuth() {
	if !p.usesOAuth() {
		harness.Skipf(noMetadata)
	}
}

// speaks is false, too, where the revisions are unknown because nobody could sign in.
func (p *probe) speaks(revision mcp.Revision) bool {
	return p.target.Doors()[0].Speaks(p.asControl().ctx, revision)
}

func (p *probe) speaksSince(since mcp.Revision) bool {
	return slices.ContainsFunc(mcp.Revisions(), func(revision mcp.Revision) bool { return revision >= since && p.speaks(revision) })
}

// connection returns the run's connection in a revision, and ends the scenario if there is none.
func (p *probe) connection(revision mcp.Revision) *mcp.Client {
	return p.target.Doors()[0].Shared(p.asControl().ctx, revision)
}

// breach ends the scenario with a broken requirement, or with a warning where it is not sure that
// the requirement binds this server.
func breach(binds bool, want string, got any) {
	if binds {
		harness.Broken(want, got)
	}
	harness.Warn(want, got)
	harness.Skipf("the requirement may not bind this server")
}

func (p *probe) knock(credential login.Credential) login.Knock {
	knock := harness.Must(p.session().Knock(p.ctx, p.revision, credential))
	p.conclusive(knock.Status)
	return knock
}

func (p *probe) pause(duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-p.ctx.Done():
		harness.Try(context.Cause(p.ctx))
	}
}
