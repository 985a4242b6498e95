// Package contract is what `mcpconform client` tells a client program, and what the program
// reports back. docs/adapters.md describes it for the authors of such programs.
package contract

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/clients/mcp"
)

// GrantClientCredentials asks the client to get its token without a person.
const GrantClientCredentials = "client_credentials"

// Errand is all that a client is told.
type Errand struct {
	// Server is an HTTP address, or the path of a program that is a stdio server.
	Server string
	Tool   string
	// ClientID is a registration that the authorization server knows, or empty.
	ClientID string
	// Browser is the path of a program that opens an authorization address.
	Browser string
	// Script is the optional part of the contract. It may be nil.
	Script *Script
}

// Client does an errand, and returns soon after ctx ends. Its error tells how it failed.
type Client func(ctx context.Context, errand Errand) error

// Script is what one run asks beyond connecting, listing and calling. It also collects what the
// client prints, so each run needs its own.
type Script struct {
	// Steps are followed in order, once the tool has been called.
	Steps []Step
	// ClientSecret goes with the errand's ClientID.
	ClientSecret string
	// Grant is GrantClientCredentials, or empty for an authorization code.
	Grant string
	// Withhold names capabilities that the client is asked not to declare: elicitation, elicitation.form,
	// elicitation.url, sampling, sampling.tools, roots, roots.listChanged, tasks or ui. It need not obey,
	// so judge by what it declares.
	Withhold []string
	// UseBrowser asks a client that has the choice to open authorization addresses with $BROWSER.
	UseBrowser bool

	// The rest describes the server, for adapters that have to be told what to expect.
	Revision mcp.Revision
	// SignIn means that it asks for OAuth, Documents that it takes Client ID Metadata Documents,
	// and Asks that it will elicit input.
	SignIn, Documents, Asks bool

	// Scenario is set by the run of an official adapter, if it was given one that it need not have.
	Scenario string

	mu             sync.Mutex
	stdout, stderr []byte
}

// variables is the environment of the contract. Each is always set, so that none is inherited.
func (e Errand) variables() (map[string]string, error) {
	steps, err := json.Marshal(e.script().Steps)
	useBrowser := ""
	if e.script().UseBrowser {
		useBrowser = "1"
	}
	return map[string]string{
		"MCPCONFORM_URL":           e.Server,
		"MCPCONFORM_TOOL":          e.Tool,
		"MCPCONFORM_CLIENT_ID":     e.ClientID,
		"MCPCONFORM_CLIENT_SECRET": e.script().ClientSecret,
		"MCPCONFORM_GRANT":         e.script().Grant,
		"MCPCONFORM_STEPS":         string(steps),
		"MCPCONFORM_WITHHOLD":      strings.Join(e.script().Withhold, " "),
		"MCPCONFORM_USE_BROWSER":   useBrowser,
		"BROWSER":                  e.Browser,
	}, err
}

func (e Errand) script() *Script {
	if e.Script == nil {
		return &Script{}
	}
	return e.Script
}

// maxOutput is how much is kept of each of a client's two output streams.
const maxOutput = 1 << 20

// Stdout takes the client's standard output, which holds its report.
func (s *Script) Stdout() io.Writer { return capture{&s.mu, &s.stdout} }

// Stderr takes the client's standard error.
func (s *Script) Stderr() io.Writer { return capture{&s.mu, &s.stderr} }

// Output is the client's standard output and then its standard error, not yet redacted.
func (s *Script) Output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.stdout) + string(s.stderr)
}

// capture keeps whole writes until it holds maxOutput bytes.
type capture struct {
	mu   *sync.Mutex
	kept *[]byte
}

func (c capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(*c.kept) < maxOutput {
		*c.kept = append(*c.kept, p...)
	}
	return len(p), nil
}
