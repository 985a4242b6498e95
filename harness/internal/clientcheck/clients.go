package clientcheck

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

// Client is the part of a conversation that one program had.
type Client struct {
	// Name is the program's own text, and is not redacted.
	Name string
	// Revisions are those that it has tried.
	Revisions []mcp.Revision
	Conversation
}

// program is what tells clients apart. Two copies of one program are the same.
type program struct{ info, agent string }

// ByClient splits a conversation by the clientInfo and User-Agent of its MCP requests. Every other
// request goes to the client that it most likely belongs to.
func (c Conversation) ByClient() []Client {
	h := read(c)
	owners := h.mcpOwners()
	h.addSignInOwners(owners)
	var programs []program
	var clients []Client
	for _, e := range h.exchanges {
		owner := owners[e]
		if !slices.Contains(programs, owner) {
			part := c
			part.Exchanges = nil
			name := cmp.Or(owner.info, owner.agent, "an unnamed client")
			if slices.ContainsFunc(clients, func(other Client) bool { return other.Name == name }) {
				name += " #" + strconv.Itoa(len(clients)+1)
			}
			programs, clients = append(programs, owner), append(clients, Client{Name: name, Conversation: part})
		}
		client := &clients[slices.Index(programs, owner)]
		client.Exchanges = append(client.Exchanges, e.Exchange)
		if e.RPC != "" && slices.Contains(mcp.Revisions(), e.revision) && !slices.Contains(client.Revisions, e.revision) {
			client.Revisions = append(client.Revisions, e.revision)
		}
	}
	return clients
}

// mcpOwners names a request by what it says itself, else by its session, else by the nearest one
// with its User-Agent, by preference an earlier one on its connection. An initialize speaks only for itself.
func (h *history) mcpOwners() map[*exchange]program {
	owners := map[*exchange]program{}
	named := h.all(rpc).where(func(e *exchange) bool { return e.clientInfo() != "" })
	for _, e := range h.all(rpc) {
		sameAgent := func(other *exchange) bool { return other.agent() == e.agent() }
		source := e
		if e.clientInfo() == "" && e.RPC != "initialize" {
			earlier := named.before(e)
			source = cmp.Or(e.opening, earlier.last(e.sharesConnection), earlier.last(sameAgent), named.first(sameAgent), e)
		}
		if owner, known := owners[source]; known {
			owners[e] = owner
		} else {
			owners[e] = program{source.clientInfo(), source.agent()}
		}
	}
	return owners
}

// addSignInOwners gives a client id to the program that used its token. What has none goes by the
// connection, by the latest challenge, or with the browser's previous request.
func (h *history) addSignInOwners(owners map[*exchange]program) {
	requests := h.all(rpc)
	challenged := requests.where(isChallenged)
	pooled := pooledConnections(requests, owners)
	byID := map[string]program{}
	for _, e := range h.all(tokenRequest).where((*exchange).succeeded) {
		token := e.tokens().Access
		if user := requests.after(e).first(func(other *exchange) bool { return other.bearer() == token }); user != nil {
			byID[e.clientID()] = owners[user]
		}
	}
	var latestAuthorization *exchange
	for _, e := range h.exchanges.where(func(e *exchange) bool { return e.kind != rpc }) {
		id := e.clientID()
		if e.kind == registration {
			id = shape.Text([]byte(e.ResponseBody), "client_id")
		}
		owner, known := byID[id]
		switch {
		case known && id != "":
		case e.kind == other && latestAuthorization != nil:
			owner = owners[latestAuthorization]
		default:
			sameAgent := func(other *exchange) bool { return other.agent() == e.agent() }
			onOwnConnection := func(other *exchange) bool { return e.sharesConnection(other) && !pooled[e.Connection] }
			earlier := challenged.before(e)
			owner = owners[cmp.Or(
				earlier.last(onOwnConnection), earlier.last(sameAgent), requests.after(e).first(sameAgent),
				earlier.last(always), requests.after(e).first(always), requests.last(always),
			)]
		}
		if owners[e], byID[id] = owner, owner; e.kind == authorization {
			latestAuthorization = e
		}
	}
}

// pooledConnections are those that several clients in one process have used, and so tell none apart.
func pooledConnections(requests exchanges, owners map[*exchange]program) map[string]bool {
	pooled, users := map[string]bool{}, map[string]program{}
	for _, e := range requests {
		if user, used := users[e.Connection]; used && user != owners[e] {
			pooled[e.Connection] = true
		}
		users[e.Connection] = owners[e]
	}
	return pooled
}

// clientInfo is the name and version that a request gives, or empty.
func (e *exchange) clientInfo() string {
	if len(e.messages) == 0 {
		return ""
	}
	info := e.messages[0].Param("_meta", mcp.MetaClientInfo)
	if e.RPC == "initialize" {
		info = e.messages[0].Param("clientInfo")
	}
	return strings.TrimSpace(shape.Text(info, "name") + " " + shape.Text(info, "version"))
}

func (e *exchange) agent() string { return e.RequestHeader.Get("User-Agent") }

func (e *exchange) sharesConnection(other *exchange) bool {
	return e.Connection != "" && e.Connection == other.Connection
}
