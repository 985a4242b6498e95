package authorization_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/rest"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

var secrets = regexp.MustCompile(`\b(?:obop|obor|oac)_[0-9a-f]+|code_verifier=([\w-]+)`)

func TestRunsInARowStayWithinTheDefaultLimits(t *testing.T) {
	r := newRig(t, func(c *reference.Config) { c.OAuthRateLimits = true })
	r.server.Clock.Freeze()
	var mu sync.Mutex
	var refused []string
	r.proxy.Set(at("/", func(request *fault.Request, answer *fault.Response) {
		mu.Lock()
		defer mu.Unlock()
		if answer.Status == http.StatusTooManyRequests {
			refused = append(refused, request.URL.Path)
		}
	}))
	for range 3 {
		target := r.target()
		r.Expect(ids(r.run(target), report.Fail, report.Error)).To(BeEmpty())
		r.Expect(target.SignIn.Close(t.Context())).To(Succeed())
		r.Expect(refused).To(BeEmpty())
	}
}

func TestARunKeepsItsSecretsAndLeavesNoGrant(t *testing.T) {
	r := newRig(t, nil)
	var mu sync.Mutex
	seen, requests := []string{r.person.Password}, map[string]int{}
	r.proxy.Set(at("/", func(request *fault.Request, answer *fault.Response) {
		mu.Lock()
		defer mu.Unlock()
		requests[request.URL.Path]++
		for _, match := range secrets.FindAllStringSubmatch(string(request.Body)+" "+string(answer.Body)+" "+answer.Header.Get("Location"), -1) {
			seen = append(seen, strings.TrimPrefix(match[0], "code_verifier="))
		}
		for _, cookie := range request.Cookies() {
			seen = append(seen, cookie.Value)
		}
	}))
	target := r.target()
	results := r.run(target)
	r.Expect(ids(results, report.Fail, report.Error)).To(BeEmpty())

	encoded, err := json.Marshal(results)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(len(seen)).To(BeNumerically(">", 100))
	for _, secret := range seen {
		r.Expect(strings.Contains(string(encoded), secret)).To(BeFalse(), "the results hold %s", secret)
	}

	grants := func() string {
		answer, err := rest.New(target.HTTP, r.server.URL, r.person.Token).Get(t.Context(), "/api/auth/oauth/grants")
		r.Expect(err).NotTo(HaveOccurred())
		return string(answer.Body)
	}
	r.Expect(grants()).To(ContainSubstring("mcpconform"))
	r.Expect(target.SignIn.Close(t.Context())).To(Succeed())
	r.Expect(grants()).To(MatchJSON(`{"grants":[]}`))

	// A run must fit within the limits that servers commonly set.
	t.Log(requests)
	r.Expect(requests[register]).To(BeNumerically("<=", 20))
	r.Expect(requests[authorize]).To(BeNumerically("<=", 60))
	r.Expect(requests[authorize+"/login"]).To(BeNumerically("<=", 30))
	r.Expect(requests[token] + requests[revoke]).To(BeNumerically("<=", 120))
}

func TestTheFirstBrokenStepIsNamedAndTheRestSkipped(t *testing.T) {
	r := newRig(t, nil)
	for _, test := range []struct {
		fault        fault.Fault
		step, blamed string
	}{
		{at("/.well-known/oauth-protected-resource", answerWith(http.StatusNotFound, always)), "the resource metadata", "oauth.prm.document"},
		{at("/.well-known/oauth-authorization-server", answerWith(http.StatusNotFound, always)), "the authorization server's metadata", "oauth.as.metadata"},
		{at(register, answerWith(http.StatusForbidden, always)), "registration", "oauth.signin"},
		{at(authorize, answerWith(http.StatusBadRequest, always)), "the authorization request", "oauth.signin"},
		{at(token, answerWith(http.StatusBadRequest, always)), "the token request", "oauth.signin"},
	} {
		r.proxy.Set(test.fault)
		results := r.run(r.target(), "oauth")
		r.Expect(ids(results, report.Fail, report.Error)).To(ConsistOf(test.blamed), test.step)
		r.Expect(ids(results, report.Pass)).NotTo(ContainElement(BeElementOf("oauth.pkce.verifier", "oauth.code.client")), test.step)
		r.Expect(results).To(ContainElement(And(
			HaveField("ID", "oauth.rs.scheme-case"), HaveField("Skipped", report.NotTested),
			HaveField("Reason", HavePrefix("sign-in stopped at "+test.step)),
		)))
	}
}

func TestAWrongPasswordIsSentOnce(t *testing.T) {
	r := newRig(t, nil)
	attempts := 0
	r.proxy.Set(at(authorize+"/login", func(*fault.Request, *fault.Response) { attempts++ }))
	r.person.Password = "not the password"
	results := r.run(r.target())
	r.Expect(attempts).To(Equal(1))
	r.Expect(ids(results, report.Fail, report.Error)).To(ConsistOf("oauth.signin"))
	r.Expect(ids(results, report.Pass)).To(ContainElements("oauth.pkce.required", "oauth.redirect.exact"), "these are refused before the sign-in")
}

func TestAServerWithHandMadeTokensFailsNothing(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(at("/.well-known/", answerWith(http.StatusNotFound, always)), at("/mcp", header("WWW-Authenticate", "")))
	agent, err := r.server.NewAgent(t.Context(), "crm.user")
	r.Expect(err).NotTo(HaveOccurred())
	target := r.target()
	target.Token, target.SignIn.Agent = agent.Token, nil
	results := r.run(target)
	r.Expect(ids(results, report.Fail, report.Error)).To(BeEmpty())
	r.Expect(ids(results, report.Warn)).To(ContainElement("oauth.prm.location"))
}

func TestAPublicServerIsNotJudgedByWhatElseItsOriginServes(t *testing.T) {
	r := newRig(t, nil)
	agent, err := r.server.NewAgent(t.Context(), "crm.user")
	r.Expect(err).NotTo(HaveOccurred())
	public := fault.Fault{Wrap: func(next fault.Server) fault.Server {
		return func(request *fault.Request) *fault.Response {
			request.Header.Set("Authorization", "Bearer "+agent.Token)
			return next(request)
		}
	}}
	for _, neighbour := range []edit{answerWith(http.StatusOK, always), replace(`/mcp"`, `/other"`)} {
		r.proxy.Set(public, at("/.well-known/", neighbour))
		r.Expect(r.run(r.target())).To(HaveEach(HaveField("Reason", login.ErrPublic.Error())))
	}
}

func TestAClientRegisteredByHandOutlivesTheAttacks(t *testing.T) {
	r := newRig(t, nil)
	client, err := r.target().SignIn.Client(t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	r.proxy.Set(at("/.well-known/", replace("registration_endpoint", "ignored")))
	target := r.target()
	target.SignIn.Identity.ID = client.ID
	first, err := target.SignIn.First(t.Context())
	r.Expect(err).NotTo(HaveOccurred())

	results := r.run(target, "oauth.code", "oauth.redirect", "oauth.dcr")
	r.Expect(ids(results, report.Fail, report.Error)).To(BeEmpty())
	r.Expect(ids(results, report.Skip)).To(ContainElements("oauth.code.client", "oauth.dcr.response"))

	// Some servers end all of a client's grants when one is attacked.
	r.Expect(client.NewGrant(first.Tokens).Revoke(t.Context())).To(Succeed())
	token, err := target.SignIn.Token(t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(target.SignIn.Knock(t.Context(), "", login.Bearer(token))).To(HaveField("Admitted()", true))
}

func TestAGracePeriodForRefreshTokensIsWaitedOut(t *testing.T) {
	r := newRig(t, func(c *reference.Config) { c.RefreshGrace = time.Hour })
	presented := map[string]int{}
	// The period ends, on the server's clock, when the harness has replayed the token once.
	r.proxy.Set(at(token, func(request *fault.Request, _ *fault.Response) {
		if presented[string(request.Body)]++; presented[string(request.Body)] == 2 {
			r.server.Clock.Advance(2 * time.Hour)
		}
	}))
	target := r.target()
	target.SignIn.RefreshGrace = time.Millisecond
	r.Expect(r.run(target, "oauth.refresh.reuse")).To(HaveEach(And(
		HaveField("Status", report.Pass), HaveField("Reason", ContainSubstring("accepted at first")),
	)))
}
