package main

import (
	"encoding/json"

	"example.com/mcpconform/clients/mcp"
)

// step is a request that both clients know how to make.
type step struct {
	Name   string          `json:"name"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	// wants are patterns. Each must match a line that the client prints.
	wants        []string
	since, until mcp.Revision
}

// ask returns a step whose result must match the pattern.
func ask(name, method, params, result string) step {
	return step{Name: name, Method: method, Params: json.RawMessage(params), wants: []string{"^" + name + ": " + result}}
}

func call(tool, arguments, result string) step {
	return ask(tool, "tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`, ".*"+result)
}

func (s step) from(revision mcp.Revision) step {
	s.since = revision
	return s
}

func (s step) withHandshake() step {
	s.until = mcp.Rev20251125
	return s
}

func (s step) causing(notifications ...string) step {
	for _, notification := range notifications {
		s.wants = append(s.wants, "^notifications/"+notification)
	}
	return s
}

const reportParams = `{"name":"report","arguments":{},"_meta":{"progressToken":"tour","io.modelcontextprotocol/logLevel":"debug"}}`

var steps = []step{
	ask("ping", "ping", `{}`, `\{`).withHandshake(),
	ask("tools", "tools/list", `{}`, `.*"echo".*"ask_user".*"task"`),
	ask("resources", "resources/list", `{}`, `.*test://notes/welcome.*ui://testserver/app`),
	ask("templates", "resources/templates/list", `{}`, `.*test://colours/\{name\}`),
	ask("prompts", "prompts/list", `{}`, `.*"translate".*"farewell"`),
	ask("level", "logging/setLevel", `{"level":"debug"}`, `\{`).withHandshake(),
	ask("subscribe", "resources/subscribe", `{"uri":"test://changes"}`, `\{`),

	call("echo", `{"text":"Zoë"}`, `Zoë`),
	call("add", `{"a":2,"b":3}`, `"structuredContent":\{"sum":5\}`).from(mcp.Rev20250618),
	call("media", `{}`, `"image".*"audio".*"resource"`),
	call("locate", `{"region":"Łódź","floor":2,"indoor":true}`, `Łódź`),
	call("fail", `{}`, `"isError":true`),
	ask("report", "tools/call", reportParams, `.*reported`).causing(`message: .*level debug`, `progress: .*"progress":1`),
	ask("cancel", "cancel", `{"name":"slow","arguments":{"milliseconds":600000}}`, `"error: .*(deadline|timed out)`),

	ask("text", "resources/read", `{"uri":"test://notes/welcome"}`, `.*Welcome to`),
	ask("blob", "resources/read", `{"uri":"test://images/pixel"}`, `.*"blob":"iVBOR`),
	ask("expanded", "resources/read", `{"uri":"test://colours/red"}`, `.*#f00`),
	ask("app", "resources/read", `{"uri":"ui://testserver/app"}`, `.*profile=mcp-app`),
	ask("missing", "resources/read", `{"uri":"test://nothing"}`, `"error: `),
	ask("prompt", "prompts/get", `{"name":"translate","arguments":{"language":"Frisian"}}`, `.*into Frisian`),
	ask("completion", "completion/complete",
		`{"ref":{"type":"ref/prompt","name":"translate"},"argument":{"name":"language","value":"Fr"}}`, `.*\["French","Frisian"\]`),

	call("ask_roots", `{}`, `file:///tour`),
	call("ask_model", `{}`, `messages: 1`),
	call("ask_user", `{}`, `accept.*Ada`).from(mcp.Rev20250618),
	call("ask_visit", `{}`, `accept`).from(mcp.Rev20251125),
	call("ask_agent", `{}`, `messages: 3`).from(mcp.Rev20251125),
	ask("task", "task", `{"name":"task","arguments":{}}`, `\{"kind":"task".*done`).from(mcp.Rev20251125),

	call("change", `{}`, `changed`).causing("tools/list_changed", "prompts/list_changed", "resources/list_changed", "resources/updated"),
}
