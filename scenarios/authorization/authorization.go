// Package authorization holds the scenarios for OAuth, which any protected server can be put through.
//
// They attack only grants of a client registered for the purpose, and ask for as few sign-ins and
// registrations as they can, since live servers limit both.
package authorization

import (
	"errors"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

const signInID = "oauth.signin"

// Ginkgo orders containers by their place in the source, and this one sorts after any path.
var afterAllFiles = types.CodeLocation{FileName: "~"}

// Register declares the scenarios. The standards come first, before a server's limits are near,
// but the wait for a token to expire comes last, when most of it has passed.
func Register(target *harness.Target) {
	s := &suite{target: target}
	s.describe("", signingIn)
	s.describe("the MCP endpoint", bearerTokens, sessions, scopes)
	s.describe("discovery", resourceMetadata, serverMetadata, serverFeatures)
	s.describe("the authorization server",
		registration, redirects, loopbackPorts, responses, pages, pkce, codes, tokens, advertised,
		audience, refresh, revocation, clientMetadata, clientCredentials)
	s.describe("for real clients, the server",
		compatDiscovery, compatAddresses, compatPages, compatRequests, compatTokens, compatDocuments, compatRegistration)
	ginkgo.Describe("the MCP endpoint", afterAllFiles, func() { expiry(s) })
}

// suite is what the scenarios share.
type suite struct {
	target *harness.Target
	topics int

	attacked *oauth.Client
	baseline *login.Attempt
	// spares are grants of the attacked client that no check has harmed.
	spares        []grant
	registrations registrations
	ageing        login.Once[*ageingToken]
	// public attacks a client without a secret, where the run's own has one.
	public *suite

	// Outcomes that several scenarios judge, and that cost a sign-in or a wait.
	foreign                   *foreignOutcome
	otherResource             *otherOutcome
	rotation                  *rotation
	reuse                     *reuseOutcome
	shortfall                 *shortfall
	unknownType, unchallenged *authorization
}

// describe declares topics, which run in the order of these calls.
func (s *suite) describe(subject string, topics ...func(*suite)) {
	for _, topic := range topics {
		place := types.NewCodeLocation(0)
		s.topics++
		place.LineNumber = s.topics
		ginkgo.Describe(subject, place, func() { topic(s) })
	}
}

// each declares a scenario for every revision of the requirement. It is skipped in revisions that
// the server declines, and runs in all where they are unknown.
func (s *suite) each(id, title string, body func(*probe)) {
	harness.Each(id, title, func(ctx ginkgo.SpecContext, revision mcp.Revision) {
		p := &probe{suite: s, ctx: ctx, revision: revision}
		p.protected()
		if !p.speaks(revision) && p.speaksSince(mcp.Rev20250326) {
			p.connection(revision)
		}
		p.startAgeing()
		body(p)
	})
}

// once declares a scenario whose outcome does not depend on the revision. What it sends to the
// MCP endpoint is in the newest one.
func (s *suite) once(id, title string, body func(*probe)) {
	ginkgo.It(title, ginkgo.Offset(1), harness.Checks(id), func(ctx ginkgo.SpecContext) {
		p := &probe{suite: s, ctx: ctx}
		if id != signInID {
			p.startAgeing()
		}
		body(p)
	})
}

func signingIn(s *suite) { s.once(signInID, "signs in", (*probe).signIn) }

// signIn is an error only where no requirement explains the failure. Otherwise a run that could
// check next to nothing would still exit with 0.
func (p *probe) signIn() {
	_, err := p.session().Recall(p.ctx)
	if step, broken := errors.AsType[*login.StepError](err); broken && step.Requirement == "" && !p.door().Admitted() {
		if p.target.SignInFailure(p.ctx) != nil {
			harness.SignInUndecided(step)
		}
		// Only the text: even a rate limit must not turn this into a skip.
		harness.Try(errors.New(err.Error()))
	}
	p.need(err)
}
