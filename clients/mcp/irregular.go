package mcp

import (
	"net/http"
	"slices"
	"strconv"
)

// irregular reports whether a request is marked as a probe, or is not what this client would have built.
func (c *Client) irregular(request *Request, messages []Message) bool {
	switch {
	case request.Probe:
		return true
	case request.isAnswer:
		return false
	case request.HTTPMethod != http.MethodPost:
		return c.irregularHeader(request, "")
	case len(messages) != 1 || messages[0].Method == "" || string(member(messages[0].Raw, "jsonrpc")) != `"2.0"`:
		return true
	}
	return c.irregularMessage(messages[0]) || (c.Process == nil && c.irregularHeader(request, messages[0].Method))
}

func (c *Client) irregularMessage(message Message) bool {
	version := strconv.Quote(string(c.Revision))
	switch {
	case message.ID.Kind() == 'n':
		return true
	case message.Method == "initialize":
		return string(message.Param("protocolVersion")) != version || !slices.Contains(Revisions(), c.Revision)
	case !c.Revision.Modern():
		return !c.initialized
	case message.IsRequest():
		return string(message.Param("_meta", MetaVersion)) != version || message.Param("_meta", MetaCapabilities).Kind() != '{'
	}
	return false
}

func (c *Client) irregularHeader(request *Request, method string) bool {
	usual := c.Notification(method, nil).Header
	names := []string{"Authorization", "Origin", "Host"}
	if method != "initialize" {
		names = append(names, HeaderSession, HeaderVersion)
	}
	if request.HTTPMethod == http.MethodPost {
		names = append(names, "Accept", "Content-Type", HeaderMethod)
	}
	return slices.ContainsFunc(names, func(name string) bool { return !slices.Equal(request.Header[name], usual[name]) })
}
