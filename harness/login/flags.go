package login

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/oauth"
)

// MaxExpiryWait is the longest life of a token that a run can be told to wait out.
const MaxExpiryWait = 2 * time.Hour

const (
	maxRefreshGrace = 5 * time.Minute
	maxClockSkew    = 10 * time.Minute

	credentialsMode = "client-credentials"
)

// ownParams are the parameters that the checks set and vary.
var ownParams = []string{
	"response_type", "client_id", "client_secret", "redirect_uri", "state", "code_challenge", "code_challenge_method",
	"resource", "scope", "grant_type",
}

// Flags are the command line's say in signing in.
type Flags struct {
	set *pflag.FlagSet

	mode, steps, userEnv, passwordEnv             string
	clientID, secretEnv, authMethod, redirectURI  string
	scope, initialTokenEnv                        string
	params                                        *[]string
	otherTokenEnv, foreignTokenEnv, otherResource string
	refreshGrace, expiryWait, clockSkew           time.Duration
}

// Register adds the flags to a command.
func (f *Flags) Register(flags *pflag.FlagSet) {
	f.set = flags
	flags.StringVar(&f.mode, "login", "", "the `way` to sign in: auto follows redirects (the default without a token), form fills in pages, "+
		"manual opens your browser, client-credentials needs no person")
	flags.StringVar(&f.userEnv, "login-user-env", "MCPCONFORM_USER", "`variable` with the user name for --login form")
	flags.StringVar(&f.passwordEnv, "login-password-env", "MCPCONFORM_PASSWORD", "`variable` with the password for --login form")
	flags.StringVar(&f.steps, "login-steps", "", "TOML `file` that gets --login form past unusual pages")
	flags.StringVar(&f.clientID, "client-id", "", "`id` of a client registered beforehand, or the URL of its metadata document")
	flags.StringVar(&f.secretEnv, "client-secret-env", "", "`variable` with that client's secret")
	flags.StringVar(&f.authMethod, "client-auth", "",
		"how the client authenticates: the `method` none, client_secret_basic or client_secret_post (default: the first that works)")
	flags.StringVar(&f.initialTokenEnv, "registration-token-env", "", "`variable` with the initial access token that registration needs")
	flags.StringVar(&f.redirectURI, "redirect-uri", DefaultRedirectURI, "redirect `URI` of the client")
	flags.StringVar(&f.scope, "scope", "", "`scopes` to ask for, separated by spaces (default: what the server suggests)")
	f.params = flags.StringArray("auth-param", nil, "add this `name=value` to each request for authorization (repeatable)")
	flags.DurationVar(&f.refreshGrace, "refresh-grace", 30*time.Second, "how long the server may go on accepting a replaced refresh token")
	flags.DurationVar(&f.expiryWait, "expiry-wait", defaultExpiryWait, "wait for an access token to expire if it lives no longer than this (see also --max-time)")
	flags.DurationVar(&f.clockSkew, "clock-skew", time.Minute, "how long the server may go on accepting an expired access token")
	flags.StringVar(&f.otherTokenEnv, "other-token-env", "", "`variable` with a second user's token, to check that sessions have an owner")
	flags.StringVar(&f.otherResource, "other-resource", "", "also sign in for the resource at this `URL`, to check that the server refuses its token")
	flags.StringVar(&f.foreignTokenEnv, "foreign-token-env", "", "`variable` with a token meant for another resource, to check that the server refuses it")
}

// Session checks the flags and prepares the sign-in. Given a token and no --login, the session
// only reads metadata.
func (f *Flags) Session(endpoint string, client *http.Client, hasToken bool) (*Session, error) {
	if err := cmp.Or(f.checkClient(), f.checkOtherResource(endpoint, hasToken), f.checkWaits()); err != nil {
		return nil, err
	}
	secret, noSecret := variable("--client-secret-env", f.secretEnv)
	initialToken, noInitial := variable("--registration-token-env", f.initialTokenEnv)
	otherToken, noOther := variable("--other-token-env", f.otherTokenEnv)
	foreignToken, noForeign := variable("--foreign-token-env", f.foreignTokenEnv)
	params, badParams := f.query()
	agent, noAgent := f.agent(hasToken)
	if err := errors.Join(noSecret, noInitial, noOther, noForeign, badParams, noAgent); err != nil {
		return nil, err
	}
	session := NewSession(Config{
		Endpoint: endpoint, HTTP: client, Agent: agent, ClientCredentials: f.mode == credentialsMode,
		Identity: oauth.Identity{ID: f.clientID, Secret: secret, AuthMethod: f.authMethod, RedirectURI: f.redirectURI, Scope: f.scope},
		Params:   params, InitialToken: initialToken,
		RefreshGrace: f.refreshGrace, ExpiryWait: f.expiryWait, ClockSkew: f.clockSkew,
		OtherToken: otherToken, ForeignToken: foreignToken, OtherResource: f.otherResource,
	})
	session.flags, session.hasToken = f.set, hasToken
	return session, nil
}

// Given reports whether the user has set a flag, such as "scope". Advice names no such flag.
func (s *Session) Given(flag string) bool { return s.flags != nil && s.flags.Changed(flag) }

func isIdentifier(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.IsAbs() && u.Fragment == ""
}

func (f *Flags) checkClient() error {
	withSecret := f.authMethod == oauth.AuthBasic || f.authMethod == oauth.AuthPost
	switch {
	case !isIdentifier(f.redirectURI):
		return fmt.Errorf("--redirect-uri %q is not an absolute URI without a fragment", f.redirectURI)
	case f.mode == credentialsMode && (f.clientID == "" || f.secretEnv == ""):
		return errors.New("--login client-credentials needs --client-id and --client-secret-env")
	case f.secretEnv != "" && f.clientID == "":
		return errors.New("--client-secret-env needs --client-id")
	case !withSecret && f.authMethod != "" && f.authMethod != oauth.AuthNone:
		return fmt.Errorf("--client-auth must be none, client_secret_basic or client_secret_post, not %q", f.authMethod)
	case withSecret && f.clientID != "" && f.secretEnv == "":
		return fmt.Errorf("--client-auth %s with --client-id needs --client-secret-env", f.authMethod)
	case f.authMethod == oauth.AuthNone && f.secretEnv != "":
		return errors.New("--client-auth none sends no secret, so leave out --client-secret-env")
	}
	return nil
}

func (f *Flags) checkOtherResource(endpoint string, hasToken bool) error {
	spelled := func(resource string) string { return strings.TrimSuffix(oauth.Canonical(resource), "/") }
	switch {
	case f.otherResource == "":
	case !isIdentifier(f.otherResource):
		return fmt.Errorf("--other-resource %q is not an absolute URI without a fragment", f.otherResource)
	case spelled(f.otherResource) == spelled(endpoint):
		return errors.New("--other-resource names the server under test, and must name another")
	case f.foreignTokenEnv != "":
		return errors.New("give either --other-resource or --foreign-token-env")
	case hasToken && f.mode == "":
		return errors.New("--other-resource signs in, so beside a token it needs --login")
	}
	return nil
}

func (f *Flags) checkWaits() error {
	switch {
	case f.refreshGrace < 0 || f.refreshGrace > maxRefreshGrace:
		return fmt.Errorf("--refresh-grace must be between 0s and %v", maxRefreshGrace)
	case f.expiryWait < time.Second || f.expiryWait > MaxExpiryWait:
		return fmt.Errorf("--expiry-wait must be between 1s and %v", MaxExpiryWait)
	case f.clockSkew < 0 || f.clockSkew > maxClockSkew:
		return fmt.Errorf("--clock-skew must be between 0s and %v", maxClockSkew)
	}
	return nil
}

// query encodes the values of --auth-param.
func (f *Flags) query() (string, error) {
	params := url.Values{}
	for i, param := range *f.params {
		name, value, found := strings.Cut(param, "=")
		switch {
		case !found || name == "":
			return "", fmt.Errorf("--auth-param number %d is not of the form name=value", i+1)
		case slices.Contains(ownParams, name):
			return "", fmt.Errorf("--auth-param may not set %s, which the checks vary", name)
		}
		params.Add(name, value)
	}
	return params.Encode(), nil
}

func (f *Flags) agent(hasToken bool) (Agent, error) {
	switch {
	case f.steps != "" && f.mode != "form":
		return nil, errors.New("--login-steps needs --login form")
	case f.mode == "" && hasToken, f.mode == credentialsMode:
		return nil, nil
	case f.mode == "" || f.mode == "auto":
		return &Redirects{}, nil
	case f.mode == "form":
		return f.browser()
	case f.mode == "manual":
		return &Manual{Prompt: os.Stderr}, nil
	}
	return nil, fmt.Errorf("--login must be auto, form, manual or client-credentials, not %q", f.mode)
}

// browser needs no credentials until a page asks for them: some servers show only a consent page.
func (f *Flags) browser() (Agent, error) {
	if err := cmp.Or(checkName("--login-user-env", f.userEnv), checkName("--login-password-env", f.passwordEnv)); err != nil {
		return nil, err
	}
	agent := &Browser{Username: os.Getenv(f.userEnv), Password: os.Getenv(f.passwordEnv), variables: f.userEnv + " and " + f.passwordEnv}
	if f.steps == "" {
		return agent, nil
	}
	var err error
	if agent.Steps, err = ReadSteps(f.steps); err != nil {
		return nil, fmt.Errorf("--login-steps: %w", err)
	}
	return agent, nil
}

var variableName = regexp.MustCompile(`^(?:[A-Za-z_]\w*)?$`)

// checkName does not repeat a bad name, which may be the secret itself.
func checkName(flag, name string) error {
	if _, set := os.LookupEnv(name); !set && !variableName.MatchString(name) {
		return fmt.Errorf("%s takes the name of a variable, not its value", flag)
	}
	return nil
}

// variable reads the environment variable that a flag names, if it names one.
func variable(flag, name string) (string, error) {
	if err := checkName(flag, name); err != nil || name == "" {
		return "", err
	}
	value := os.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("%s: the variable %s is not set", flag, name)
	}
	return value, nil
}
