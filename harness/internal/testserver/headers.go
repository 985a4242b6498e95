package testserver

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// namedBy has the parameter that Mcp-Name repeats, for each method with one.
var namedBy = map[string]string{
	"tools/call": "name", "prompts/get": "name", "resources/read": "uri",
	"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId",
}

func (c *Call) validateHeaders() error {
	if c.Header.Get("Mcp-Method") != c.Method {
		return badRequest(HeaderMismatch, "Mcp-Method must be %q", c.Method)
	}
	if name, named := c.Params[namedBy[c.Method]].(string); named {
		if err := c.mirrored("Mcp-Name", name); err != nil {
			return err
		}
	}
	if tool := c.Server.Catalogue().Tool(c.Params.Text("name")); tool != nil && c.Method == "tools/call" {
		return c.validateParamHeaders(tool.Input, c.Arguments())
	}
	return nil
}

func (c *Call) validateParamHeaders(schema, arguments Object) error {
	for name := range schema.Object("properties") {
		property := schema.Object("properties", name)
		if header := property.Text("x-mcp-header"); header != "" {
			if err := c.mirrored("Mcp-Param-"+header, arguments[name]); err != nil {
				return err
			}
		}
		if err := c.validateParamHeaders(property, arguments.Object(name)); err != nil {
			return err
		}
	}
	return nil
}

// mirrored demands that a header repeats a value of the body, and is absent if that is nil.
func (c *Call) mirrored(header string, value any) error {
	values := c.Header.Values(header)
	if value == nil && values == nil {
		return nil
	}
	if value != nil && len(values) == 1 {
		if text, ok := headerText(values[0]); ok && sameValue(text, value) {
			return nil
		}
	}
	return badRequest(HeaderMismatch, "%s does not match the body", header)
}

func headerText(value string) (_ string, ok bool) {
	if strings.ContainsFunc(value, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' }) {
		return "", false
	}
	encoded, marked := strings.CutPrefix(value, "=?base64?")
	encoded, closed := strings.CutSuffix(encoded, "?=")
	if !marked || !closed {
		return value, true
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	return string(text), err == nil
}

func sameValue(text string, value any) bool {
	if number, isNumber := value.(json.Number); isNumber {
		want, _ := number.Float64()
		got, err := strconv.ParseFloat(text, 64)
		return err == nil && got == want
	}
	return text == fmt.Sprint(value)
}
