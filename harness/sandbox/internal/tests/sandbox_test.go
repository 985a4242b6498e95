package tests

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

func TestAnExpiredTokenIsRefreshedWithinItsSession(t *testing.T) {
	f := start(t, sandbox.Options{})
	client, unused := f.signIn(), f.Token()
	f.Expect(f.Verdicts()).To(HaveEach(HaveField("Status", report.Pass)))
	for _, expire := range []func() error{
		func() error { return f.ExpireTokens(t.Context()) },
		func() error { return f.ExpireTokens(t.Context()) },
		func() error { return f.Advance(time.Hour) },
	} {
		f.Clear()
		f.Expect(expire()).To(Succeed())
		f.Expect(f.ping(client)).To(Equal(http.StatusOK))
		f.Expect(f.trail()).To(And(ContainElements("401 /mcp", "200 /oauth/token"), Not(ContainElement("200 /oauth/authorize"))))
		f.Expect(f.Check()).To(Succeed())
	}
	f.Expect(f.Token()).To(Equal(unused))
	f.Expect(f.ping(f.connect())).To(Equal(http.StatusOK))
}

func TestAnExpiredBearerTokenIsReplaced(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.connect()
	f.Expect(f.ExpireTokens(t.Context())).To(Succeed())
	refusal := must(client.Call(t.Context(), "ping", nil))
	f.Expect(refusal.Status).To(Equal(http.StatusUnauthorized))
	f.Expect(refusal.Header.Get("WWW-Authenticate")).To(ContainSubstring(`error="invalid_token"`))
	f.Expect(f.ping(f.connect())).To(Equal(http.StatusOK))
	f.Expect(f.read("")).To(ContainSubstring(f.Token()))
}

func TestSessionsAreDroppedAndNewOnesWork(t *testing.T) {
	f := start(t, sandbox.Options{})
	first, second := f.connect(), f.connect()
	f.Clear()
	f.DropSessions()
	f.Expect([]int{f.ping(first), f.ping(second), f.ping(f.connect())}).To(Equal([]int{404, 404, 200}))
}

func TestPlansAreDecidedEvenAfterThePersonsSignInHasExpired(t *testing.T) {
	f := start(t, sandbox.Options{})
	spare, wanted := f.propose(f.connect(), "Spare"), f.propose(f.connect(), "Wanted")
	f.Expect(f.Advance(13 * time.Hour)).To(Succeed())
	plans := must(f.Plans(t.Context()))
	f.Expect(plans).To(HaveLen(2))
	for _, plan := range plans {
		decide := map[string]func(context.Context, string) error{"Spare": f.Approve, "Wanted": f.Reject}[plan.Record]
		f.Expect(decide(t.Context(), plan.ID)).To(Succeed())
		f.Expect(decide(t.Context(), plan.ID)).To(MatchError(ContainSubstring("the plan was not")))
	}
	client := f.connect()
	f.Expect([]bool{f.exists(client, spare), f.exists(client, wanted)}).To(Equal([]bool{false, true}))
	f.Expect(f.Plans(t.Context())).To(BeEmpty())
	f.Expect(f.trail()).To(HaveEach(HaveSuffix("/mcp")), "the person's requests are not the client's")
}

func TestQuirksAreSwitchedWhileAClientRuns(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.connect()
	pages := func() int { return len(must(client.ToolPages(t.Context()))) }
	f.Expect(f.SetQuirks("three-tools-a-page", "sse-answers")).To(Succeed())
	f.Expect(f.SetQuirks("sse")).To(MatchError(And(ContainSubstring(`"sse"`), ContainSubstring("sse-answers"))))
	f.Expect(pages()).To(BeNumerically(">", 10))
	f.Expect(f.SetQuirks()).To(Succeed())
	f.Expect(pages()).To(Equal(1))
	f.Expect(f.Check()).To(Succeed())
}

func TestQuirksCombine(t *testing.T) {
	f := start(t, sandbox.Options{})
	plain := must(f.connect().ListTools(t.Context()))
	f.Expect(f.SetQuirks("sse-answers", "three-tools-a-page", "no-sessions", "extra-fields", "header-parameter", "two-round-tool")).To(Succeed())
	client := f.connect()
	f.Expect(client.SessionID).To(BeEmpty())
	f.Expect(client.ListTools(t.Context())).To(HaveLen(len(plain) + 2))

	f.Expect(f.SetQuirks("sse-answers", "unknown-version", "openid-discovery", "no-s256")).To(Succeed())
	f.Expect(mcp.Connect(t.Context(), mcp.Config{URL: f.URL, Token: f.Token(), Revision: mcp.Rev20251125})).Error().
		To(HaveField("Reply.Result", ContainSubstring("1999-01-01")))
	metadata := f.do(wire.Request{URL: f.origin() + "/.well-known/openid-configuration"})
	f.Expect(string(metadata.Body)).To(And(ContainSubstring("jwks_uri"), Not(ContainSubstring("code_challenge_methods"))))
}

func TestCheckFailsForABrokenClientAndForNone(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.Expect(f.Check()).To(MatchError(ContainSubstring("nothing")))
	client := f.connect()
	f.Expect(f.Check()).To(Succeed())
	f.pingCarelessly(client, "application/json")
	f.Expect(f.Check()).To(MatchError(MatchRegexp(`(?s)^FAIL client.http.accept.*got +application/json.*"ping".*fix `)))
	f.Clear()
	f.ping(client)
	f.Expect(f.Check()).To(Succeed())
}

func TestACodeWithTheWrongStateIsGradedThroughThePages(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.Expect(f.SetQuirks("wrong-state")).To(Succeed())
	f.signInWith(func(ctx context.Context, address string) (url.Values, error) {
		query, err := f.Authorize(ctx, address)
		query.Set("state", must(url.Parse(address)).Query().Get("state"))
		return query, err
	})
	f.Expect(f.Verdicts()).To(ContainElement(And(HaveField("ID", "client.state"), HaveField("Status", report.Warn))))
}

func TestOptions(t *testing.T) {
	const redirect, origin = "myapp://callback", "http://localhost:6274"
	f := start(t, sandbox.Options{AutoConsent: true, Revisions: []string{"2025-06-18"}, Origins: []string{origin}, RedirectURIs: []string{redirect}})
	discovery := must(oauth.Discover(t.Context(), f.http, f.URL, oauth.Challenge{}))
	app := must(discovery.NewClient(t.Context(), f.http, oauth.Identity{Name: "Test", RedirectURI: redirect}))
	f.Expect(f.do(wire.Request{URL: app.NewRequest("").URL()}).Header.Get("Location")).To(HavePrefix(redirect + "?code="))
	f.Expect(must(mcp.Connect(t.Context(), mcp.Config{URL: f.URL, Token: f.Token()})).Revision).To(Equal(mcp.Rev20250618))
	f.Expect(f.do(wire.Request{Method: http.MethodOptions, URL: f.URL, Header: http.Header{"Origin": {origin}}}).Status).To(Equal(http.StatusNoContent))

	port := must(strconv.ParseUint(must(url.Parse(f.URL)).Port(), 10, 16))
	f.Expect(sandbox.Start(t.Context(), sandbox.Options{Port: uint16(port)})).Error().To(MatchError(ContainSubstring("in use")))
	f.Expect(f.Authorize(t.Context(), "http://elsewhere.invalid/authorize")).Error().To(MatchError(ContainSubstring("is not at")))
}

func TestSecretsStayOutOfTheConversation(t *testing.T) {
	f := start(t, sandbox.Options{})
	client, token := f.signIn(), f.Token()
	f.pingCarelessly(client, token)
	f.do(wire.Request{URL: f.origin() + "/sse/" + token, Header: http.Header{"X-Api-Key": {"the-users-own-key"}}})

	_, page, found := strings.Cut(f.read(""), "<main")
	f.Expect(found).To(BeTrue())
	parts := []string{page, fmt.Sprint(f.Conversation(), f.Verdicts(), f.Check())}
	for i := range f.Conversation() {
		parts = append(parts, f.read(fmt.Sprint("steps/", i+1)))
	}
	shown := strings.Join(parts, "\n")
	f.Expect(shown).To(And(ContainSubstring("password=[password-1]"), ContainSubstring("code=[code-1]")))
	f.Expect(regexp.MustCompile(`(obop|obor|oac)_[0-9a-f]{8}|the-users-own-key|`+f.Password+"|"+client.SessionID).FindAllString(shown, -1)).To(BeEmpty())
}

func TestALongConversationLosesItsStartAndSaysSo(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.connect()
	f.Expect(f.Check()).To(Succeed())
	for range 2000 {
		f.do(wire.Request{URL: f.origin() + "/healthz"})
	}
	f.ping(client)
	f.Expect(f.Conversation()).To(HaveLen(2000))
	f.Expect(f.Check()).To(MatchError(HavePrefix("the first 3 exchanges were forgotten")))
	f.Expect(f.read("")).To(ContainSubstring("3 earlier exchanges are forgotten"))
	f.Expect(f.read("steps/2003")).To(ContainSubstring("Mcp-Session-Id: [session-1]"))
	f.Expect(f.do(wire.Request{URL: f.PageURL + "steps/3"}).Status).To(Equal(http.StatusNotFound))
}
