package authorization_test

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/report"
)

// turning refuses every request below a path once that many have been served. It counts them in seen.
func turning(path string, served int64, status int, seen *atomic.Int64) fault.Fault {
	return at(path, answerWith(status, func(url.Values, string) bool { return seen.Add(1) > served }))
}

func TestAServerThatTurnsAwayMidwayBreaksNoRequirement(t *testing.T) {
	r := newRig(t, nil)
	var total atomic.Int64
	r.proxy.Set(turning("/", 1<<30, 0, &total))
	usual := ids(r.run(r.target()), report.Warn)

	random := rand.New(rand.NewPCG(11, 12))
	for trial := range int64(12) {
		// The first requests are discovery, where a refusal is the server's own answer.
		const discovery = 10
		served := discovery + (trial*total.Load()+random.Int64N(total.Load()))/13
		status := []int{http.StatusUnauthorized, http.StatusServiceUnavailable, http.StatusForbidden}[trial%3]
		r.proxy.Set(turning("/", served, status, new(atomic.Int64)))
		results := r.run(r.target())
		for _, result := range results {
			if result.Status == report.Fail || result.Status == report.Warn {
				r.Expect(usual).To(ContainElement(result.ID), "%d after %d requests:\n%s", status, served, result.String())
			}
		}
		undecided := HaveField("Status", report.Error)
		if status == http.StatusForbidden {
			undecided = Or(undecided, HaveField("Skipped", report.Inconclusive))
		}
		r.Expect(results).To(ContainElement(undecided), "%d after %d requests", status, served)
	}
}

func TestARefusalIsNoPassOnceTheControlIsRefusedToo(t *testing.T) {
	r := newRig(t, nil)
	for _, test := range []struct {
		id, path string
		// probe is part of the first request that is refused. All later ones are refused too.
		probe string
	}{
		{"oauth.redirect.scheme", register, "http://mcpconform.invalid"},
		{"oauth.redirect.exact", authorize, "callback%2Fmcpconform"},
		{"oauth.pkce.required", authorize, "client_id"},
		{"oauth.pkce.plain-refused", authorize, "S999"},
		{"oauth.authorize.response-type", authorize, "mcpconform_unknown"},
		{"oauth.code.redirect", token, "callback%2Fmcpconform"},
		{"oauth.revoke.refresh", "/oauth/", "token_type_hint"},
	} {
		target := r.target()
		r.proxy.Set()
		r.Expect(target.SignIn.First(t.Context())).Error().NotTo(HaveOccurred())
		var turned atomic.Bool
		r.proxy.Set(at(test.path, answerWith(http.StatusForbidden, func(params url.Values, body string) bool {
			turned.CompareAndSwap(false, mentions(test.probe)(params, body))
			return turned.Load()
		})))
		r.Expect(r.run(target, test.id)).To(HaveEach(HaveField("Skipped", report.Inconclusive)), test.id)
	}
}

func TestAClientQuotaIsOneWarning(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(r.named("http-redirects", "client-quota")...)
	results := r.run(r.target())
	r.Expect(ids(results, report.Fail, report.Error)).To(BeEmpty())
	r.Expect(ids(results, report.Warn)).To(ConsistOf("compat.oauth.throttling", "oauth.cimd.offered", "compat.oauth.refresh-race"))
	r.Expect(ids(results, report.Pass)).NotTo(ContainElement("oauth.redirect.scheme"))
}

func TestTheProbeIsTheLastExchangeThatIsNoControl(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(r.named("resource-slash-refused")...)
	exchanges := r.run(r.target(), "compat.oauth.resource-spelling")[0].Exchanges
	var probes []string
	for _, exchange := range exchanges {
		if !exchange.Control {
			probes = append(probes, exchange.URL)
		}
	}
	r.Expect(probes).NotTo(BeEmpty())
	r.Expect(probes[len(probes)-1]).To(ContainSubstring("%2Fmcp%2F&"))
	r.Expect(exchanges[len(exchanges)-1].Control).To(BeTrue())
}

func TestAnOutageDuringDiscoveryBlamesNoRequirement(t *testing.T) {
	r := newRig(t, nil)
	for _, path := range []string{"/mcp", "/.well-known/oauth-protected-resource", "/.well-known/oauth-authorization-server"} {
		r.proxy.Set(at(path, answerWith(http.StatusServiceUnavailable, always)))
		results := r.run(r.target(), "oauth")
		r.Expect(ids(results, report.Fail, report.Warn, report.Pass)).To(BeEmpty(), strings.TrimPrefix(path, "/"))
		r.Expect(ids(results, report.Error)).To(ContainElement("oauth.signin"))
	}
}

func TestAnAuthorizationServerThatGoesDownAfterTheSignInIsAnError(t *testing.T) {
	r := newRig(t, nil)
	for path, id := range map[string]string{
		"/.well-known/": "oauth.as.issuer", authorize: "oauth.pkce.required", token: "oauth.code.single-use",
	} {
		target := r.target()
		r.proxy.Set()
		r.Expect(target.SignIn.First(t.Context())).Error().NotTo(HaveOccurred())
		r.proxy.Set(at(path, answerWith(http.StatusServiceUnavailable, always)))
		r.Expect(r.run(target, id)).To(HaveEach(HaveField("Status", report.Error)), id)
	}
}

func TestATokenThatCannotBeRenewedIsAnOutage(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(at(token, replace(`"expires_in":3600`, `"expires_in":0.001`)))
	target := r.target()
	r.Expect(target.SignIn.First(t.Context())).Error().NotTo(HaveOccurred())
	r.proxy.Set(at(token, answerWith(http.StatusBadRequest, always)))
	r.Expect(r.run(target, "oauth.rs.scheme-case")).To(HaveEach(HaveField("Outage", ContainSubstring("token has ended"))))
}
