package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// patience is how long a request waits out a 429 before its scenario is inconclusive.
const patience = 65 * time.Second

// foreignFlags describe someone else's server.
type foreignFlags struct {
	url, tokenEnv, tokenFile, ca string
	headers                      []string
	tools                        toolFlags
	timeout                      time.Duration
	login                        login.Flags
	project                      projectFlags
	// waiting, if set, hears of each wait on a 429.
	waiting func(endpoint string, wait time.Duration)
}

// httpFlags apply with --url alone.
func (f *foreignFlags) httpFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("http", pflag.ContinueOnError)
	flags.StringVar(&f.url, "url", "", "check the Streamable HTTP server at this `address`")
	flags.StringVar(&f.tokenEnv, "token-env", "", "take a Bearer token from this `variable`")
	flags.StringVar(&f.tokenFile, "token-file", "", "take a Bearer token from this `file`")
	flags.StringArrayVar(&f.headers, "header", nil, "send this `'Name: value'` to the server's origin (repeatable)")
	flags.StringVar(&f.ca, "ca", "", "also trust the certificate authorities in this PEM `file`")
	f.login.Register(flags)
	return flags
}

// commonFlags apply to a stdio server too.
func (f *foreignFlags) commonFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("common", pflag.ContinueOnError)
	f.tools.register(flags)
	flags.DurationVar(&f.timeout, "timeout", 10*time.Second, "wait this long for each answer")
	return flags
}

// target builds the target, which is the program if there is one. It sends nothing.
func (f *foreignFlags) target(program []string, secrets *wire.Secrets) (*harness.Target, error) {
	if f.timeout <= 0 {
		return nil, errors.New("--timeout must be above zero")
	}
	target := &harness.Target{}
	if err := f.tools.apply(target); err != nil {
		return nil, err
	}
	hideToolArguments(secrets, target)
	if len(program) == 0 {
		return target, f.reachByURL(target, secrets)
	}
	program, err := f.project.locate(program)
	if err != nil {
		return nil, err
	}
	target.Command = &mcp.Command{Argv: program, Env: f.project.environment(), Dir: f.project.dir, Timeout: f.timeout}
	return target, nil
}

func (f *foreignFlags) reachByURL(target *harness.Target, secrets *wire.Secrets) error {
	address, err := url.Parse(f.url)
	switch {
	case err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "":
		return errors.New("--url must be an http or https address, such as http://localhost:3000/mcp")
	case address.User != nil:
		return errors.New("--url may not hold a user name or password: use --token-env or --header")
	}
	hideAddress(secrets, f.url)
	header, err := parseHeaders(f.headers, secrets)
	if err != nil {
		return err
	}
	if target.Token, err = f.token(header); err != nil {
		return err
	}
	secrets.Add("token", target.Token)
	roots, err := f.roots()
	if err != nil {
		return fmt.Errorf("--ca: %w", err)
	}
	target.URL = f.url
	target.HTTP = wire.NewClient(wire.Options{
		Timeout: f.timeout, RootCAs: roots, Origin: f.url, Header: header, Patience: patience, Waiting: f.waiting,
	})
	if target.SignIn, err = f.login.Session(f.url, target.HTTP, target.Token != "" || header.Get("Authorization") != ""); err != nil {
		return err
	}
	hideSignIn(secrets, target.SignIn.Config)
	return nil
}

// token takes a Bearer credential out of header, since probes must be able to leave it off.
func (f *foreignFlags) token(header http.Header) (string, error) {
	var sources, values []string
	if f.tokenEnv != "" {
		if !variableName.MatchString(f.tokenEnv) {
			return "", errors.New("--token-env takes the name of a variable, not its value")
		}
		sources, values = append(sources, "--token-env "+f.tokenEnv), append(values, os.Getenv(f.tokenEnv))
	}
	if f.tokenFile != "" {
		content, err := os.ReadFile(f.tokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		sources, values = append(sources, "--token-file "+f.tokenFile), append(values, string(content))
	}
	if value := header.Get("Authorization"); bearerPrefix.MatchString(value) {
		header.Del("Authorization")
		sources, values = append(sources, "--header Authorization"), append(values, value)
	}
	if len(sources) == 0 {
		return "", nil
	}
	token := bearerPrefix.ReplaceAllString(strings.Trim(values[0], "\uFEFF \t\r\n\"'"), "")
	switch {
	case len(sources) > 1:
		return "", fmt.Errorf("give the token once, not by %s", strings.Join(sources, " and "))
	case token == "":
		return "", fmt.Errorf("%s: the token is missing or empty", sources[0])
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("%s: a token is one word of ASCII characters, and this is not", sources[0])
	}
	return token, nil
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	bearerPrefix = regexp.MustCompile(`(?i)^bearer( +|$)`)
)

func (f *foreignFlags) roots() (*x509.CertPool, error) {
	if f.ca == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(f.ca)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err == nil && !pool.AppendCertsFromPEM(certificates) {
		err = fmt.Errorf("%s holds no PEM certificate", f.ca)
	}
	return pool, err
}

// parseHeaders treats each value as a secret: keys are what such headers usually carry.
func parseHeaders(lines []string, secrets *wire.Secrets) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--header number %d is not of the form 'Name: value'", i+1)
		}
		if !strings.EqualFold(name, "Host") {
			hide(secrets, "header", name, bearerPrefix.ReplaceAllString(value, ""))
			hideWords(secrets, "header", value)
		}
		header.Add(name, value)
	}
	return header, nil
}
