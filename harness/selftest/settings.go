package selftest

import (
	"maps"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/reference"
)

// setting is the circumstances of a trial. The zero value is HTTP, in every revision.
type setting struct {
	// given is what the server must do before the check applies. The control has them too.
	given []string
	// revisions are those in which the fault is one, or the variation is legal.
	revisions []mcp.Revision
	// tool is named to the checks, as with --tool.
	tool string
	// only selects the checks that a variation could trouble.
	only       []string
	over       []harness.Transport
	modernOnly bool
	patience   time.Duration
	// prepare changes the target before the checks run.
	prepare func(*harness.Target)
}

var (
	stdio      = []harness.Transport{harness.Stdio}
	both       = []harness.Transport{harness.HTTP, harness.Stdio}
	protocol   = []string{"mcp"}
	sinceNov25 = []mcp.Revision{mcp.Rev20251125, mcp.Rev20260728}
)

// settings has the faults and variations that need more than the zero value.
var settings = func() map[string]setting {
	all := maps.Clone(mcpSettings)
	maps.Copy(all, oauthSettings)
	return all
}()

// Unprovable lists the requirements that no fault in front of the reference server can break,
// each with the reason.
var Unprovable = map[string]string{}

func (s setting) transports() []harness.Transport {
	if s.over == nil {
		return []harness.Transport{harness.HTTP}
	}
	return s.over
}

func (s setting) configure(config *reference.Config) {
	config.MCPRatePerMinute, config.ClientMetadata = 0, true
	if s.modernOnly {
		config.MCPRevisions = []string{string(mcp.Rev20260728)}
	}
}
