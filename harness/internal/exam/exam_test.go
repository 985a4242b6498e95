//go:build unix

package exam

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/errand"
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

func prepared(t *testing.T, grader *Grader) *Grader {
	if grader.Lab == nil {
		g := NewWithT(t)
		lab, err := reference.Open(t.Context(), "sqlite")
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { g.Expect(lab.Close()).To(Succeed()) })
		grader.Lab, grader.Secrets, grader.Parallel = lab, &wire.Secrets{}, DefaultParallel
	}
	return grader
}

func take(t *testing.T, grader *Grader, only ...string) []report.Result {
	results, err := prepared(t, grader).Grade(t.Context(), Selection{Only: only})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return results
}

func example(ctx context.Context, e contract.Errand) error {
	return errand.Run(ctx, e.Server, e.Tool, e.ClientID)
}

// through does the errand with a transport of the test's choosing, and makes no further calls.
func through(ctx context.Context, e contract.Errand, transport http.RoundTripper) error {
	client, err := mcp.Connect(ctx, mcp.Config{URL: e.Server, HTTP: &http.Client{Transport: transport}})
	if err != nil {
		return err
	}
	defer client.Close(ctx)
	if _, err := client.ListTools(ctx); err != nil {
		return err
	}
	_, err = client.CallTool(ctx, e.Tool, mcp.Object{})
	return err
}

func TestAProgramThatDoesNothingPassesNothing(t *testing.T) {
	for script, want := range map[string]string{
		"true":                         "sent no request, and exited with status 0",
		"echo no luck >&2; exit 3":     "exit status 3; its output ends with: no luck",
		"kill -KILL $$":                "ended with signal: killed",
		"sleep 600":                    "was stopped after 2s (--timeout)",
		"sleep 600 & exit 0":           "exited with status 0",
		"echo {tool}; false":           "ends with: errand",
		"echo $MCPCONFORM_URL; exit 1": "/mcp",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			client, err := contract.Program([]string{"sh", "-c", script})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(take(t, &Grader{Client: client, Timeout: 2 * time.Second})).To(HaveEach(And(
				HaveField("Status", report.Error), HaveField("Reason", ContainSubstring(want)))))
		})
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	NewWithT(t).Expect(contract.Program([]string{"no-such-client"})).Error().To(MatchError(ContainSubstring(`"no-such-client"`)))
}

func TestAClientThatReportsFailurePassesNothing(t *testing.T) {
	results := take(t, &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		return errors.Join(example(ctx, e), errors.New("a crash"))
	}})
	NewWithT(t).Expect(results).To(HaveEach(And(
		HaveField("Status", report.Error), HaveField("Reason", ContainSubstring("called the tool, and ended with a crash")))))
}

func TestARunWithoutARequestIsUndecided(t *testing.T) {
	results := take(t, &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		if e.Script.SignIn {
			return errors.New("no memory")
		}
		return example(ctx, e)
	}}, "client.pkce")
	NewWithT(t).Expect(results).To(HaveEach(And(HaveField("Status", report.Error), HaveField("Reason", HaveSuffix("no memory")))))
}

func TestAClientWithoutOAuthEarnsNoPassForRefusingCodes(t *testing.T) {
	results := take(t, &Grader{
		Client: func(ctx context.Context, e contract.Errand) error { return through(ctx, e, http.DefaultTransport) },
	}, "client.state", "client.iss", "client.pkce", "client.discovery")
	NewWithT(t).Expect(results).To(HaveEach(And(
		HaveField("Status", report.Skip), HaveField("Reason", "the client does not sign in with OAuth"))))
}

func TestAClientThatRefusesEveryCodeIsUndecided(t *testing.T) {
	results := take(t, &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		return through(ctx, e, signingIn(e, "http://127.0.0.1/callback", func(ctx context.Context, address string) (url.Values, error) {
			_, err := oauth.Send(ctx, wire.NewClient(wire.Options{}), http.MethodGet, address, nil, "")
			return url.Values{}, err
		}))
	}}, "client.state", "client.iss")
	NewWithT(t).Expect(results).To(HaveEach(And(
		HaveField("Status", report.Error), HaveField("Reason", HavePrefix("in the situation sign-in the client did not call the tool")))))
}

func TestTheBrowserDeliversTheCodeToAListener(t *testing.T) {
	results := take(t, &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		callbacks := make(chan url.Values, 1)
		listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { callbacks <- r.URL.Query() }))
		defer listener.Close()
		return through(ctx, e, signingIn(e, listener.URL+"/callback", func(ctx context.Context, address string) (url.Values, error) {
			if err := helper.Browse(ctx, address); err != nil {
				return nil, err
			}
			return <-callbacks, nil
		}))
	}}, "client.state")
	NewWithT(t).Expect(results).To(HaveEach(HaveField("Status", report.Pass)))
}

func signingIn(e contract.Errand, redirect string, authorize func(context.Context, string) (url.Values, error)) http.RoundTripper {
	return &oauth.Transport{
		Endpoint: e.Server, HTTP: wire.NewClient(wire.Options{}), Authorize: authorize,
		Identity: oauth.Identity{Name: "test", RedirectURI: redirect},
	}
}

func TestTheExampleSendsAMaskBack(t *testing.T) {
	NewWithT(t).Expect(take(t, &Grader{Client: example}, "client.agent")).To(HaveEach(HaveField("Status", report.Pass)))
}

func TestResultsHoldNoToken(t *testing.T) {
	var sent []string
	for _, result := range take(t, &Grader{Client: example}, "client.token.header") {
		for _, exchange := range result.Exchanges {
			sent = append(sent, exchange.RequestHeader.Get("Authorization"))
		}
	}
	NewWithT(t).Expect(sent).To(HaveEach(MatchRegexp(`^Bearer \[[a-z_]+-\d+\]$`)))
}
