package authorization

import (
	"context"
	"errors"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// foreignOrigin can never resolve (RFC 6761 §6.4), so a probe that names it involves nobody.
const foreignOrigin = "https://mcpconform.invalid"

// probe holds what the scenarios share. Its methods skip the scenario where a step that it
// depends on is missing or broken.
type probe struct {
	target *harness.Target

	ownClient login.Once[*oauth.Client]
	baseline  *login.Attempt
	// Outcomes that two requirements judge, and that cost a sign-in or a wait.
	foreign *foreignOutcome
	reuse   *reuseOutcome

	openRegistration bool
	registrations    int
	throttled        error
}

// needs skips the scenario if a step before it failed, naming that step.
func needs[T any](value T, err error) T {
	if err != nil {
		harness.Skipf("%v", err)
	}
	return value
}

// publicOnly skips a requirement that does not bind a client with a secret.
func publicOnly(client *oauth.Client) {
	if client.AuthMethod != oauth.AuthNone {
		harness.Skipf("this binds public clients, and the run's client has a secret")
	}
}

// conclusive skips the scenario on a status that says nothing about the request.
func conclusive(status int) {
	if slices.Contains([]int{
		http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, status) {
		harness.Inconclusive("the server answered %d", status)
	}
}

func answered(answer *oauth.Response, err error) *oauth.Response {
	conclusive(harness.Must(answer, err).Status)
	return answer
}

func (p *probe) session() *login.Session {
	if p.target.SignIn == nil {
		harness.Skipf("authorization applies to HTTP only")
	}
	return p.target.SignIn
}

// door is the server's answer to a request without a token.
func (p *probe) door(ctx context.Context) login.Knock { return harness.Must(p.session().Door(ctx)) }

// published returns as much as could be discovered, for the checks that judge discovery itself.
func (p *probe) published(ctx context.Context) (*oauth.Discovery, *login.StepError) {
	p.door(ctx)
	d, err := p.session().Discovery(ctx)
	step, broken := errors.AsType[*login.StepError](err)
	if err != nil && (!broken || step.Requirement == "") {
		harness.Skipf("%v", err)
	}
	return d, step
}

// protected skips the scenario for a server to which authorization does not apply.
func (p *probe) protected(ctx context.Context) { _, _ = p.published(ctx) }

// discovery returns a discovery that went to its end.
func (p *probe) discovery(ctx context.Context) *oauth.Discovery {
	return needs(p.session().Discovery(ctx))
}

// usesOAuth is false for a server that only takes tokens made by hand. Authorization is optional
// in MCP, so such a server breaks none of its rules.
func (p *probe) usesOAuth(ctx context.Context) bool {
	if d, _ := p.published(ctx); d.Resource != nil || d.Challenge.ResourceMetadata != "" || d.ServerURL != "" {
		return true
	}
	_, err := p.session().Client(ctx)
	return err == nil
}

// speaks is false, too, where the revisions are unknown because nobody could sign in.
func (p *probe) speaks(ctx context.Context, revision mcp.Revision) bool {
	return p.target.Doors()[0].Speaks(ctx, revision)
}

func (p *probe) speaksSince(ctx context.Context, since mcp.Revision) bool {
	return slices.ContainsFunc(mcp.Revisions(), func(revision mcp.Revision) bool {
		return revision >= since && p.speaks(ctx, revision)
	})
}

// each declares a scenario for each revision of a requirement. It is skipped in revisions that
// the server declines, and runs in all where they are unknown.
func (p *probe) each(id, title string, body func(SpecContext, mcp.Revision)) {
	harness.Each(id, title, func(ctx SpecContext, revision mcp.Revision) {
		p.protected(ctx)
		if !p.speaks(ctx, revision) && p.speaksSince(ctx, mcp.Rev20250326) {
			harness.Skipf("the server does not speak %s", revision)
		}
		body(ctx, revision)
	})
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

func (p *probe) knock(ctx context.Context, revision mcp.Revision, credential login.Credential) login.Knock {
	knock := harness.Must(p.session().Knock(ctx, revision, credential))
	conclusive(knock.Status)
	return knock
}

// admits reports whether the MCP endpoint takes an access token.
func (p *probe) admits(ctx context.Context, token string) bool {
	return p.knock(ctx, "", login.Bearer(token)).Admitted()
}

// guarded skips the scenario if strangers may list the tools, which hides what a token is worth.
func (p *probe) guarded(ctx context.Context) {
	if p.protected(ctx); p.door(ctx).Admitted() {
		harness.Skipf("the server lists its tools without a token")
	}
}

// skipFor names the broken step if there is one, and else gives the reason.
func skipFor(step *login.StepError, reason string) {
	if step != nil {
		reason = step.Error()
	}
	harness.Skipf("%s", reason)
}
