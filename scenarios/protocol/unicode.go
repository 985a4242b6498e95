package protocol

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// The ASCII around each word shows where a server repeats it, whatever it made of the rest.
const (
	asciiWord   = "mcpzolcmcp"
	unicodeWord = "mcpżółć☃😀mcp"
)

// unicodeText sends text beyond ASCII wherever the server may repeat it.
func unicodeText(p *probe) {
	p.shared()
	p.sendWord("the id", func(client *mcp.Client, word string) *mcp.Request {
		request := p.ordinary(client)
		request.ID = jsontext.Value(`"` + word + `"`)
		return request
	})
	if p.declares("resources") {
		p.sendWord("a URI", func(client *mcp.Client, word string) *mcp.Request {
			return client.Request("resources/read", mcp.Object{"uri": "mcpconform://no-such-resource/" + word})
		})
	}
	// Only a tool that changes nothing is given text that the user did not choose.
	c, found := p.firstCall(func(c call) bool { return c.tool.Annotations.ReadOnlyHint && freeText(c) != "" })
	if found {
		p.sendWord("an argument of "+c.tool.Name, func(client *mcp.Client, word string) *mcp.Request {
			arguments := maps.Clone(c.arguments)
			arguments[freeText(c)] = word
			return p.toolRequest(client, c.tool, arguments)
		})
	}
}

// freeText names an argument of the call that takes any text.
func freeText(c call) string {
	for _, name := range slices.Sorted(maps.Keys(c.arguments)) {
		property := toolschema.Object(shape.Member(c.tool.InputSchema, "properties", name))
		constrained := slices.ContainsFunc([]string{"enum", "const", "pattern", "format", "maxLength"}, func(keyword string) bool { return property[keyword] != nil })
		if property["type"] == "string" && !constrained {
			return name
		}
	}
	return ""
}

func (p *probe) sendWord(where string, build func(*mcp.Client, string) *mcp.Request) {
	client := p.door.Shared(p.ctx, p.revision)
	control, err := client.Send(p.ctx, build(client, asciiWord))
	if err != nil || control.Raw == nil {
		harness.Inconclusive("the control, with ASCII in %s, got no response", where)
	}
	wire.MarkControl(p.ctx)

	want := "UTF-8 in " + where + " read as such"
	request := build(client, unicodeWord)
	// The response is picked by hand, since its id may be garbled.
	request.Body = harness.Must(request.Encode())
	reply, err := p.anyResponse(client, request)
	if err != nil && !errors.Is(err, wire.ErrTimeout) && !errors.Is(err, wire.ErrThrottled) {
		p.stillServing()
		harness.Broken(want, "no response: "+err.Error())
	}
	p.meant(harness.Must(reply, err))
	p.require(reply.Raw != nil && !hasCode(reply, mcp.CodeParse), want, reply)
	if garbled := garbling(reply.Raw); garbled != "" {
		p.broken(reply, want, garbled+": "+reply.String())
	}
}

// anyResponse takes the next response as the answer, whatever its id.
func (p *probe) anyResponse(client *mcp.Client, request *mcp.Request) (*mcp.Reply, error) {
	if p.overHTTP() {
		return client.Send(p.ctx, request)
	}
	reply, err := client.Process.Exchange(p.ctx, string(request.Body), p.timeout(), hasResponse)
	switch {
	case err != nil:
		return nil, err
	case hasResponse(reply):
		reply.Message = reply.Messages[slices.IndexFunc(reply.Messages, mcp.Message.IsResponse)]
		return reply, nil
	case client.Process.ExitsWithin(briefly):
		return nil, mcp.ErrExited
	}
	return nil, wire.ErrTimeout
}

// garbling says how a response spoils the word, if it repeats it in one of the usual wrong ways.
func garbling(raw jsontext.Value) string {
	raw = raw.Clone()
	_ = raw.Format(wire.Lenient, jsontext.PreserveRawStrings(false))
	switch text := string(raw); {
	case strings.Contains(text, "mcpÅ¼"):
		return "decoded as Latin-1"
	case strings.Contains(text, "mcp\uFFFD"), strings.Contains(text, "mcp?ó"), strings.Contains(text, "mcp????"):
		return "replaced by other characters"
	}
	return ""
}
