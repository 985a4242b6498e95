package authorization_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/report"
)

// The selftest has a fault for the main clause of each rule. These break another.
func TestTheLesserClausesOfTheRFCsAreChecked(t *testing.T) {
	r := newRig(t, nil)
	for id, broken := range map[string]fault.Fault{
		"oauth.rs.challenge": at("/mcp", func(request *fault.Request, answer *fault.Response) {
			if request.Header.Get("Authorization") != "" {
				answer.Header.Del("WWW-Authenticate")
			}
		}),
		"oauth.pkce.required": at(authorize, func(_ *fault.Request, answer *fault.Response) {
			if to, _ := url.Parse(answer.Header.Get("Location")); to.Query().Has("error") {
				to.RawQuery = "error=server_error"
				answer.Header.Set("Location", to.String())
			}
		}),
		"oauth.revoke.refresh": at(revoke, answerWith(http.StatusBadRequest, mentions("token_type_hint=access_token"))),
	} {
		r.proxy.Set(broken)
		r.Expect(ids(r.run(r.target(), id), report.Fail)).To(ConsistOf(id))
	}
}

// RFC 6749 §6 lets a server keep a confidential client's old refresh token alive.
func TestAClientWithASecretIsNotHeldToRotation(t *testing.T) {
	r := newRig(t, nil)
	r.proxy.Set(at(register, replace(`"token_endpoint_auth_method":"none"`,
		`"token_endpoint_auth_method":"client_secret_post","client_secret":"Secret-0123","client_secret_expires_at":0`)))
	r.Expect(r.run(r.target(), "oauth.refresh.rotation", "oauth.refresh.reuse", "oauth.refresh.family")).
		To(HaveEach(HaveField("Reason", ContainSubstring("binds public clients"))))
}

func TestPublicClientsAreCheckedWhereTheyAreTakenButNotAdvertised(t *testing.T) {
	r := newRig(t, nil)
	unlisted := []fault.Fault{
		at("/.well-known/", replace(`["none"]`, `["client_secret_post"]`)),
		at(register, func(request *fault.Request, answer *fault.Response) {
			if strings.Contains(string(request.Body), "client_secret_post") {
				replace(`"none"`, `"client_secret_post","client_secret":"Secret-0123"`)(request, answer)
			}
		}),
	}
	for name, id := range map[string]string{
		"pkce-optional": "oauth.pkce.required", "refresh-not-rotated": "oauth.refresh.rotation", "refresh-reusable": "oauth.refresh.reuse",
	} {
		r.proxy.Set(unlisted...)
		target := r.target()
		r.Expect(r.run(target, id)).To(HaveEach(HaveField("Status", report.Pass)), id)
		r.Expect(target.SignIn.Client(t.Context())).To(HaveField("Secret", "Secret-0123"))
		r.proxy.Set(append(r.named(name), unlisted...)...)
		r.Expect(ids(r.run(r.target(), id), report.Fail)).To(ConsistOf(id))
	}
}
