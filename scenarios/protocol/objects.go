package protocol

import (
	"iter"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

// sentObject is an object of the protocol within a message of the server.
type sentObject struct {
	event *mcp.Event
	// method is the message's own, or that of the request which it answers.
	method string
	// member is the name under which the object, or the array that holds it, stands.
	member, path string
	raw          jsontext.Value
}

// at names a member of the object in a finding.
func (o sentObject) at(member string) string { return o.method + ": " + o.path + "." + member }

// protocolMembers lead to the objects of the protocol. What stands under others, such as
// structuredContent or a schema, is the application's data, whatever it looks like.
var protocolMembers = map[string]bool{
	"result": true, "params": true, "inputRequests": true, "serverInfo": true, "icons": true,
	"tools": true, "resources": true, "resourceTemplates": true, "prompts": true,
	"messages": true, "content": true, "contents": true, "resource": true,
}

// objects yields the protocol's objects in the server's ordinary messages.
func (t traffic) objects() iter.Seq[sentObject] {
	return func(yield func(sentObject) bool) {
		for _, event := range t.ordinary().fromServer() {
			root := sentObject{event: event, method: event.Method, path: "params", raw: event.Params}
			if event.IsResponse() && event.Request != nil {
				root.method, root.path, root.raw = event.Request.Method, "result", event.Result
			}
			if !root.walk(0, yield) {
				return
			}
		}
	}
}

func (o sentObject) walk(depth int, yield func(sentObject) bool) bool {
	// The deepest that the protocol goes is an icon of a link in a tool's result in a message of an input request.
	const deepest = 12
	if depth > deepest {
		return true
	}
	descend := func(member, step string, raw jsontext.Value) bool {
		return sentObject{o.event, o.method, member, o.path + step, raw}.walk(depth+1, yield)
	}
	for i, item := range shape.Items(o.raw) {
		if item.Kind() == '{' && !descend(o.member, "["+strconv.Itoa(i)+"]", item) {
			return false
		}
	}
	// The names under inputRequests are the server's own.
	keyed := o.member == "inputRequests"
	if o.raw.Kind() == '{' && !keyed && !yield(o) {
		return false
	}
	for name, member := range shape.Members(o.raw) {
		step := "." + name
		switch {
		case keyed:
			name = "inputRequest"
		case name == "_meta":
			name, step, member = "serverInfo", "._meta."+mcp.MetaServerInfo, shape.Member(member, mcp.MetaServerInfo)
		case !protocolMembers[name]:
			continue
		}
		if !descend(name, step, member) {
			return false
		}
	}
	return true
}

// echoes reports whether a text holds an argument of the request. The server is not to blame for what the harness made up.
func (o sentObject) echoes(text string) bool {
	if o.event.Request == nil {
		return false
	}
	for _, argument := range shape.Members(o.event.Request.Param("arguments")) {
		value := shape.Text(argument)
		if argument.Kind() == '0' {
			value = string(argument)
		}
		// Only a whole word counts, since a made-up value may be a single digit.
		if value != "" && strings.Contains(words(text), words(value)) {
			return true
		}
	}
	return false
}

// words returns the runs of letters and digits, each between spaces.
func words(text string) string {
	runs := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(runs, " ") + " "
}

// blockType returns the type of a content block, and nothing for any other object.
func (o sentObject) blockType() string {
	if o.member != "content" {
		return ""
	}
	return shape.Text(o.raw, "type")
}
