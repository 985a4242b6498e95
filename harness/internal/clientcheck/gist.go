package clientcheck

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"example.com/mcpconform/clients/mcp"
)

// Gist is an exchange in a few words, which are the client's own in part and are not redacted.
type Gist struct {
	// MCP is set for a request to the MCP endpoint.
	MCP bool
	// Call is the JSON-RPC method, or else the HTTP method and path.
	Call string
	// About says more of the request, and Outcome of the answer.
	About, Outcome string
	// Refused is set for an error in HTTP, JSON-RPC, a tool or a redirect.
	Refused bool
}

// Gist sums the exchange up.
func (x *Exchange) Gist() Gist {
	e := read(Conversation{Exchanges: []Exchange{*x}}).exchanges[0]
	gist := Gist{MCP: e.kind == rpc, Call: e.label(), About: e.about()}
	if gist.Outcome = e.refusal(); gist.Outcome == "" {
		gist.Outcome = e.outcome()
	} else {
		gist.Refused = true
	}
	return gist
}

func (e *exchange) about() string {
	switch {
	case e.kind == registration:
		return decode[struct {
			Name string `json:"client_name"`
		}](e.RequestBody).Name
	case e.kind == authorization:
		return e.params.Get("scope")
	case e.kind == tokenRequest:
		return e.params.Get("grant_type")
	case e.isBatch():
		return fmt.Sprint("first of a batch of ", len(e.messages))
	case e.RPC == "initialize":
		return "offers " + string(e.Params.Offer)
	case e.RPC == "server/discover":
		return string(e.claimed())
	case e.Params.Cursor != nil:
		return "next page"
	}
	return e.Params.Name
}

func (e *exchange) refusal() string {
	switch result := e.reply.Result; {
	case result != nil && result.IsError:
		return "tool error: " + cmp.Or(decode[refusalBody](result.StructuredContent).Error, result.Text())
	case e.reply.Error != nil && e.reply.Error.Code != 0:
		return fmt.Sprint(e.reply.Error.Code, " ", e.reply.Error.Message)
	case e.Status >= http.StatusBadRequest:
		return cmp.Or(decode[refusalBody](e.ResponseBody).String(), http.StatusText(e.Status))
	}
	query := e.sentOnWith()
	return refusalBody{query.Get("error"), query.Get("error_description")}.String()
}

type refusalBody struct {
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func (r refusalBody) String() string { return strings.TrimSuffix(r.Error+": "+r.Description, ": ") }

// sentOnWith is the query of the address that the answer redirects to.
func (e *exchange) sentOnWith() url.Values {
	_, query, _ := strings.Cut(e.ResponseHeader.Get("Location"), "?")
	values, _ := url.ParseQuery(query) // what can be read is enough
	return values
}

func (e *exchange) outcome() string {
	switch result := e.reply.Result; {
	case e.sentOnWith().Has("code"):
		return "back to the client with a code"
	case e.kind == tokenRequest:
		return "tokens for " + decode[struct {
			Scope string `json:"scope"`
		}](e.ResponseBody).Scope
	case result == nil:
		return ""
	case result.ResultType == mcp.InputRequired:
		return mcp.InputRequired
	case e.RPC == "tools/list" && result.NextCursor != nil:
		return fmt.Sprint(len(result.Tools), " tools, and a cursor")
	case e.RPC == "tools/list":
		return fmt.Sprint(len(result.Tools), " tools")
	default:
		return cmp.Or(string(result.Version), decode[outcome](result.StructuredContent).Status)
	}
}
