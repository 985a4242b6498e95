package authorization_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/report"
)

// withFlags signs in as the command line says, but through the reference server's forms.
func (r *rig) withFlags(args ...string) *harness.Target {
	var flags login.Flags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Register(set)
	r.Expect(set.Parse(args)).To(Succeed())
	target := r.target()
	session, err := flags.Session(target.URL, target.HTTP, false)
	r.Expect(err).NotTo(HaveOccurred())
	if !set.Changed("login") {
		session.Agent = target.SignIn.Agent
	}
	target.SignIn = session
	return target
}

func TestSignInGoesOnByAnotherMethodThanTheBrokenOne(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(r.named("confidential-clients", "basic-needs-client-id")...)
	results := r.run(r.target(), "oauth")
	r.Expect(ids(results, report.Fail, report.Error)).To(ConsistOf("oauth.token.advertised"))
	r.Expect(ids(results, report.Pass)).To(ContainElements("oauth.code.single-use", "oauth.revoke.refresh"))

	forced := r.run(r.withFlags("--client-auth=client_secret_basic"), "oauth.signin")
	r.Expect(forced).To(HaveEach(HaveField("Reason", ContainSubstring("401 invalid_client"))))
}

func TestAServerThatListsNoMethodMayStillWantAPublicClient(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(
		at("/.well-known/", replace("token_endpoint_auth_methods_supported", "ignored")),
		at(register, answerWith(http.StatusBadRequest, mentions("client_secret_basic"))),
	)
	r.Expect(r.run(r.target(), "oauth.pkce.required")).To(HaveEach(HaveField("Status", report.Pass)))
}

func TestRegistrationTakesAnInitialTokenAndAuthorizationExtraParameters(t *testing.T) {
	r := newRig(t, nil)
	t.Setenv("INITIAL", "initial-access-token")
	r.proxy.Set(
		at(register, func(request *fault.Request, answer *fault.Response) {
			if request.Header.Get("Authorization") != "Bearer initial-access-token" {
				answerWith(http.StatusUnauthorized, always)(request, answer)
			}
		}),
		at(authorize, answerWith(http.StatusBadRequest, func(params url.Values, _ string) bool {
			return params.Has("client_id") && params.Get("audience") != "a&b=c"
		})),
	)
	r.Expect(r.run(r.withFlags(), "oauth.signin")).To(HaveEach(HaveField("Remedy", ContainSubstring("--registration-token-env"))))
	results := r.run(r.withFlags("--registration-token-env=INITIAL", "--auth-param=audience=a&b=c"), "oauth.dcr", "oauth.code")
	r.Expect(results).To(HaveEach(HaveField("Status", report.Pass)))
	for _, result := range results {
		for _, exchange := range result.Exchanges {
			r.Expect(exchange.RequestHeader.Get("Authorization")).NotTo(ContainSubstring("initial-access-token"))
		}
	}
}

func TestAnOpenIDProviderIsAskedForARefreshTokenItsOwnWay(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(r.named("offline-access-by-consent")...)
	r.Expect(r.run(r.target(), "oauth.refresh.rotation")).To(HaveEach(HaveField("Status", report.Pass)))
	r.Expect(r.run(r.withFlags("--scope=base.user"), "oauth.refresh.rotation")).To(HaveEach(And(
		HaveField("Skipped", report.NotTested), HaveField("Remedy", ContainSubstring("offline_access")),
	)))
}

func TestARevocationAnsweredWith204IsJudgedAlikeEverywhere(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(r.named("revocation-204")...)
	target := r.target()
	r.Expect(r.run(target, "oauth.revoke")).To(HaveEach(And(HaveField("Status", report.Pass), HaveField("Reason", ContainSubstring("204")))))
	r.Expect(target.SignIn.Close(t.Context())).To(Succeed())
}

func TestAdviceNamesNoFlagThatWasGivenAndNoSettingOfObop(t *testing.T) {
	r := newRig(t, nil)
	t.Setenv("TOKEN", "some-token-or-other")
	given := []string{
		"--scope=base.user", "--refresh-grace=0s", "--expiry-wait=1s", "--clock-skew=0s", "--client-auth=none",
		"--redirect-uri=http://localhost:9/back", "--other-resource=https://other.invalid/", "--other-token-env=TOKEN",
		"--registration-token-env=TOKEN",
	}
	named := regexp.MustCompile(`--(scope|refresh-grace|expiry-wait|clock-skew|client-auth|redirect-uri|other-[a-z-]+|registration-token-env|login)\b`)
	for _, test := range []struct {
		faults []fault.Fault
		flags  []string
	}{
		{r.named("offline-access-by-consent"), given},
		{r.named("refresh-reusable"), given},
		{[]fault.Fault{at(register, answerWith(http.StatusBadRequest, always))}, given},
		{nil, append([]string{"--login=auto"}, given...)},
	} {
		r.proxy.Set(test.faults...)
		for _, result := range r.run(r.withFlags(test.flags...)) {
			r.Expect(named.FindString(result.Reason+" "+result.Remedy)).To(BeEmpty(), result.String())
		}
	}
	for _, rule := range catalogue.All() {
		if catalogue.Matches([]string{"oauth", "compat.oauth", "ext.credentials"}, rule.ID) {
			r.Expect(strings.Contains(rule.Fix, "OBOP_") || strings.Contains(rule.Fix, "`--")).To(BeFalse(), rule.ID)
		}
	}
}

func TestATokenThatAnotherCheckEndedIsNotTakenForExpired(t *testing.T) {
	r := newRig(t, nil)
	// The second token of the run is the one that ages. It is refused from the start, and no other ever is.
	var issued []string
	r.proxy.Set(
		at(token, func(request *fault.Request, answer *fault.Response) {
			if strings.Contains(string(request.Body), "authorization_code") {
				issued = append(issued, accessToken(answer))
			}
			replace(`"expires_in":3600`, `"expires_in":0.2`)(request, answer)
		}),
		at("/mcp", func(request *fault.Request, answer *fault.Response) {
			if len(issued) > 1 && request.Header.Get("Authorization") == "Bearer "+issued[1] {
				answerWith(http.StatusUnauthorized, always)(request, answer)
			}
		}),
	)
	r.Expect(r.run(r.target(), "oauth.rs.expired")).To(HaveEach(HaveField("Status", report.Fail)))
}

func TestAnExpiredTokenMayBeServedWithinTheClockSkew(t *testing.T) {
	r := newRig(t, nil)
	// The tokens are said to last an instant, and last a second and a half.
	var issued time.Time
	r.proxy.Set(
		at(token, func(request *fault.Request, answer *fault.Response) {
			issued = time.Now()
			replace(`"expires_in":3600`, `"expires_in":0.001`)(request, answer)
		}),
		at("/mcp", answerWith(http.StatusUnauthorized, func(url.Values, string) bool { return time.Since(issued) > 1500*time.Millisecond })),
	)
	target := r.target()
	target.SignIn.ClockSkew = time.Second
	r.Expect(r.run(target, "oauth.rs.expired")).To(HaveEach(HaveField("Status", report.Pass)))
}
