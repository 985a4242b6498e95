package clientcheck

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.modern.request",
	Situations: []*Situation{Plain, headerParameters, invalidAnnotation},
	Judge:      modernRequests,
	Sandbox: &Hint{
		Text: "Switch `header-parameter` on, list the tools, and call `region_status`. " +
			"Switch `invalid-header` on, list them again, and call `tagged` if the client offers it.",
		Quirks: []*Quirk{headerParameter}, Tool: "region_status", Arguments: mcp.Object{"region": "Łódź"},
		Also: []*Hint{{Quirks: []*Quirk{invalidHeader}, Tool: "tagged"}},
	},
	Flaws: []Flaw{
		{
			Name: "no-name-header", Summary: "sends no Mcp-Name",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Header.Del(mcp.HeaderName) }),
			In:   []*Situation{Plain}, Revisions: modernRevisions,
		},
		{
			Name: "no-param-headers", Summary: "sends no Mcp-Param headers",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				for name := range r.Header {
					if strings.HasPrefix(name, "Mcp-Param-") {
						r.Header.Del(name)
					}
				}
			}),
			In: []*Situation{headerParameters},
		},
		{
			Name: "keeps-invalid-tool", Summary: "calls a tool whose x-mcp-header is invalid",
			Wrap: proxy.EachTool(proxy.Drop("inputSchema", "properties", "tags")),
			In:   []*Situation{invalidAnnotation},
		},
	},
})

var headerParameter = &Quirk{
	Name: "header-parameter", Summary: "has a tool whose argument must be repeated in an `Mcp-Param` header",
	Wrap: proxy.HeaderParameter,
}

var askForRegions = then(toolCall("region_status", proxy.Object{"region": "eu-west"}), toolCall("region_status", proxy.Object{"region": "Łódź"}))

var headerParameters = &Situation{
	Name: "header-parameters", Summary: "asks for calls whose argument belongs in a header too",
	Script: proxy.Join(headerParameter.Wrap, askForRegions), HTTP: true,
}

var arrayInHeader = proxy.Object{"type": "array", "x-mcp-header": "Tags"}

var invalidHeader = &Quirk{
	Name: "invalid-header", Summary: "has a tool with `x-mcp-header` on an array, which a client of 2026-07-28 must leave out",
	Wrap: proxy.AddTool("tagged", proxy.Object{"tags": arrayInHeader}, func(r *proxy.Request) *proxy.Response {
		return proxy.RPCResult(r, proxy.Object{"content": proxy.TextContent("Done.")})
	}),
}

var invalidAnnotation = &Situation{
	Name: "invalid-annotation", Summary: "lists the tool with `x-mcp-header` on an array",
	Script: schemaOf(ErrandTool, proxy.Set(arrayInHeader, "properties", "tags")), HTTP: true,
}

func modernRequests(j *judge) {
	lists := j.exchanges.calling("tools/list").where(isModern)
	for _, e := range j.all(rpc).where(isModern) {
		j.expect(e.Params.Meta[mcp.MetaVersion].Kind() == '"', mcp.MetaVersion+" in _meta", e.RPC+" without it", e)
		j.expect(e.Params.Meta[mcp.MetaCapabilities].Kind() == '{', mcp.MetaCapabilities+" in _meta", e.RPC+" without it", e)
		if e.stdio() {
			continue
		}
		j.expectHeader(e, mcp.HeaderVersion, string(e.revision))
		j.expectHeader(e, mcp.HeaderMethod, e.RPC)
		if e.RPC != "tools/call" {
			continue
		}
		j.expectHeader(e, mcp.HeaderName, mcp.HeaderValue(e.Params.Name), mcp.Base64Value(e.Params.Name))
		mine := lists.before(e).where(func(list *exchange) bool { return j.caller(list) == j.caller(e) })
		if tool, page := mine.listed(e.Params.Name); page != nil {
			j.paramHeaders(e, tool, page)
		}
	}
}

func (j *judge) paramHeaders(call *exchange, tool mcp.Tool, page *exchange) {
	annotations, err := tool.ParamHeaders()
	if err != nil {
		j.broken("no use of "+tool.Name+", whose "+err.Error(), "a call", call, page)
		return
	}
	model := mcp.Request{Params: mcp.Object{"arguments": call.Params.Arguments}, Header: http.Header{}}
	model.MirrorParams(annotations)
	for _, name := range slices.Sorted(maps.Keys(model.Header)) {
		j.expectHeader(call, name, model.Header.Get(name), mcp.Base64Value(model.Header.Get(name)))
	}
}

func (j *judge) expectHeader(e *exchange, name string, spellings ...string) {
	sent := e.RequestHeader.Get(name)
	j.expect(slices.Contains(spellings, sent), name+": "+spellings[0], cmp.Or(sent, e.RPC+" without the header"), e)
}

// listed finds a tool in the latest list that had it.
func (all exchanges) listed(name string) (mcp.Tool, *exchange) {
	var found mcp.Tool
	page := all.last(func(e *exchange) bool {
		if e.reply.Result == nil {
			return false
		}
		for _, found = range e.reply.Result.Tools {
			if found.Name == name {
				return true
			}
		}
		return false
	})
	return found, page
}
