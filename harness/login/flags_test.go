package login_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"example.com/mcpconform/harness/login"
)

func sessionOf(t *testing.T, hasToken bool, args ...string) (*login.Session, error) {
	var flags login.Flags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Register(set)
	NewWithT(t).Expect(set.Parse(args)).To(Succeed())
	return flags.Session("http://localhost/mcp", nil, hasToken)
}

func stepsFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "steps.toml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func TestATokenTurnsTheDefaultSignInOff(t *testing.T) {
	g := NewWithT(t)
	g.Expect(sessionOf(t, false)).To(HaveField("Agent", BeAssignableToTypeOf(&login.Redirects{})))
	g.Expect(sessionOf(t, true)).To(HaveField("Agent", BeNil()))
	g.Expect(sessionOf(t, true, "--login=auto")).To(HaveField("Agent", Not(BeNil())))
}

func TestBadFlagsNameTheirCause(t *testing.T) {
	for args, want := range map[string]string{
		"--login=browser":                                "auto, form, manual or client-credentials",
		"--login=client-credentials --client-id=a":       "needs --client-id and --client-secret-env",
		"--client-auth=private_key_jwt":                  "none, client_secret_basic or client_secret_post",
		"--client-id=a --client-auth=client_secret_post": "needs --client-secret-env",
		"--auth-param=audience":                          "number 1 is not of the form name=value",
		"--auth-param=state=1":                           "may not set state",
		"--other-resource=billing":                       "not an absolute URI",
		"--other-resource=HTTP://localhost/mcp/":         "the server under test",
		"--expiry-wait=0":                                "between 1s and 2h",
		"--clock-skew=-1s":                               "between 0s and 10m",
		"--registration-token-env=UNSET":                 "UNSET is not set",
		"--registration-token-env=a.secret":              "takes the name of a variable",
		"--login-steps=x":                                "needs --login form",
		"--login=form --login-steps=absent.toml":         "absent.toml",
		"--client-secret-env=HOME":                       "needs --client-id",
		"--client-id=a --client-secret-env=UNSET":        "UNSET is not set",
		"--redirect-uri=/callback":                       "not an absolute URI",
		"--refresh-grace=1h":                             "between 0s and 5m",
	} {
		NewWithT(t).Expect(sessionOf(t, false, strings.Fields(args)...)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestStepsAreReadAsEditorsSaveThem(t *testing.T) {
	t.Setenv("PIN", "135790")
	path := stepsFile(t, "\uFEFForigins = ['HTTPS://Login.example:443/sso']\r\n\r\n[[step]]\r\nfill = '#pin'\r\nenv = 'PIN'\r\n")
	NewWithT(t).Expect(login.ReadSteps(path)).To(Equal(login.Steps{
		Origins: []string{"https://login.example"}, Steps: []login.Step{{Fill: "#pin", Env: "PIN", Value: "135790"}},
	}))
}

func TestBadStepsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"[[step]]\npress = 'a'":               "steps.toml:2: unknown key",
		"\n\n[[step":                          "steps.toml:3:",
		"origins = ['login.example']":         "is not an origin",
		"[[step]]\nclick = 'a'\ncheck = 'b'":  "step 1 needs exactly one",
		"[[step]]\nfill = 'a'":                "either value or env",
		"[[step]]\nclick = 'a'\nvalue = 'b'":  "fills nothing in",
		"[[step]]\nfill = 'a'\nenv = 'UNSET'": "UNSET is not set",
	} {
		NewWithT(t).Expect(login.ReadSteps(stepsFile(t, text))).Error().To(MatchError(ContainSubstring(want)))
	}
}
