package clientcheck

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.rpc.schema",
	Situations: []*Situation{Plain, pinged}, Everywhere: true,
	Judge: messageShapes,
	Sandbox: &Hint{
		Text:     "Connect. To test its errors too, switch `asking-tool` on, connect anew, call `ask_me`, and refuse the sample.",
		Revision: mcp.Rev20251125,
		Also:     []*Hint{{Quirks: []*Quirk{askingTool}, Revision: mcp.Rev20251125, ByHand: true}},
	},
	Flaws: []Flaw{
		{
			Name: "bare-initialize", Summary: "leaves capabilities and clientInfo out of initialize",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				r.Body = r.Body.Without("params", "capabilities").Without("params", "clientInfo")
			}),
			Revisions: legacyRevisions,
		},
		{
			Name: "null-arguments", Summary: "sends null for the arguments of a call that has none",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.RPCMethod() == "tools/call" {
					r.Body = r.Body.With(nil, "params", "arguments")
				}
			}),
		},
		{
			Name: "bad-meta-key", Summary: "uses a key in _meta that begins with an underscore",
			Wrap:      onMethod("tools/call", func(r *proxy.Request) { r.Body = r.Body.With(1, "params", "_meta", "_attempt") }),
			Revisions: []mcp.Revision{mcp.Rev20251125},
		},
		{
			Name: "bad-traceparent", Summary: "sends a bare trace id as traceparent",
			Wrap:      onMethod("tools/call", func(r *proxy.Request) { r.Body = r.Body.With("4bf92f3577b34da6", "params", "_meta", "traceparent") }),
			Revisions: modernRevisions,
		},
		{
			Name: "bad-extension-id", Summary: "declares an extension whose identifier has no prefix",
			Wrap: onMethod("tools/call", func(r *proxy.Request) {
				r.Body = r.Body.With(proxy.Object{}, "params", "_meta", mcp.MetaCapabilities, "extensions", "widgets")
			}),
			Revisions: modernRevisions,
		},
		{
			Name: "error-without-message", Summary: "refuses a request with a code alone",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Body = r.Body.Without("error", "message") }),
			In:   []*Situation{pinged}, Revisions: []mcp.Revision{mcp.Rev20251125},
		},
	},
})

// messageShapes leaves ids to client.rpc.ids, the required members of _meta to client.modern.request,
// junk on stdio to client.stdio.framing, and what is inside a result to the check of its feature.
func messageShapes(j *judge) {
	for _, e := range j.all(rpc) {
		unreadable := len(e.messages) == 0 && !e.stdio() || !utf8.ValidString(e.RequestBody)
		if e.Method == http.MethodPost && e.RequestBody != "" && unreadable && !e.cut() {
			j.broken("a JSON-RPC message in UTF-8", strings.ToValidUTF8(e.RequestBody, "\uFFFD"), e)
		}
		for _, m := range e.messages {
			switch {
			case !slices.Contains(mcp.Revisions(), e.revision):
			case m.Method != "":
				faults := slices.Concat(requestFaults(e.revision, m), metaFaults(e.revision, m))
				j.expect(len(faults) == 0, m.Method+" as the schema describes it", strings.Join(faults, "; "), e)
			// A response to nothing is a finding of client.rpc.notification, and any in 2026-07-28 of client.rpc.no-responses.
			case m.request != nil && !e.revision.Modern():
				faults := shape.Envelope(m.Raw)
				if m.ID.Kind() != m.request.ID.Kind() {
					faults = append(faults, "the id is "+string(m.ID)+", and not "+string(m.request.ID))
				}
				j.expect(len(faults) == 0, "a JSON-RPC response to "+m.request.Method, strings.Join(faults, "; "), e)
			}
		}
	}
}

func requestFaults(revision mcp.Revision, m *message) []string {
	faults := slices.DeleteFunc(shape.Params(revision, m.Method, shape.Member(m.Raw, "params")), func(fault string) bool {
		return strings.Contains(fault, "_meta.progressToken") ||
			revision.Modern() && (strings.Contains(fault, mcp.MetaVersion) || strings.HasSuffix(fault, "_meta is missing") ||
				strings.Contains(fault, mcp.MetaCapabilities) && strings.HasSuffix(fault, " is missing"))
	})
	if shape.Text(m.Raw, "jsonrpc") != "2.0" {
		faults = append(faults, `jsonrpc is not "2.0"`)
	}
	return faults
}

// metaFaults judges the keys of _meta from 2025-06-18, and trace values and extension identifiers from 2026-07-28.
func metaFaults(revision mcp.Revision, m *message) []string {
	var faults []string
	for key, value := range shape.Members(m.Param("_meta")) {
		if problem, tolerated := shape.MetaKey(key); problem != "" && !tolerated && revision >= mcp.Rev20250618 {
			faults = append(faults, fmt.Sprintf("the key %q of _meta %s", key, problem))
		}
		if problem := shape.Trace(key, shape.Text(value)); problem != "" && revision.Modern() {
			faults = append(faults, "_meta."+key+" "+problem)
		}
	}
	if !revision.Modern() {
		return faults
	}
	for id := range shape.Members(shape.Member(m.capabilities(), "extensions")) {
		if problem, tolerated := shape.MetaKey(id); problem != "" && !tolerated {
			faults = append(faults, fmt.Sprintf("the extension %q %s", id, problem))
		} else if !strings.Contains(id, "/") {
			faults = append(faults, fmt.Sprintf("the extension %q has no prefix", id))
		}
	}
	return faults
}
