package selftest

import (
	"time"

	"example.com/mcpconform/clients/mcp"
)

var mcpSettings = map[string]setting{
	"no-jsonrpc-member":         {over: both},
	"notification-answered":     {over: both},
	"parse-error-internal":      {over: both},
	"batch-cut-short":           {over: both},
	"discover-first":            {over: both},
	"server-asks":               {over: both},
	"reads-latin-1":             {over: both},
	"long-line-cut":             {over: stdio},
	"error-off-schema":          {given: []string{"output-schemas"}},
	"log-on-stdout":             {over: stdio},
	"outlives-stdin":            {over: stdio},
	"output-off-schema":         {given: []string{"output-schemas"}},
	"capability-unnamed":        {given: []string{"needs-elicitation"}, tool: "ask_user"},
	"request-state-trusted":     {given: []string{"two-round-tool"}, tool: "slow_report"},
	"param-header-unchecked":    {given: []string{"header-parameter"}},
	"header-on-array":           {given: []string{"header-parameter"}},
	"session-without-handshake": {modernOnly: true},
	"initialize-refused-mutely": {modernOnly: true},
	"sse-answers":               {only: protocol},
	"no-sessions":               {only: []string{"mcp", "oauth.rs"}},
	"three-tools-a-page":        {only: protocol},
	"output-schemas":            {only: []string{"mcp.tools"}},
	"header-parameter":          {only: protocol},
	"needs-elicitation":         {only: protocol, tool: "ask_user"},
	"two-round-tool":            {only: protocol, tool: "slow_report"},
	"throttled":                 {only: []string{"mcp.session"}, revisions: []mcp.Revision{mcp.Rev20251125}, patience: time.Minute},
}
