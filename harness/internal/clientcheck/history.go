package clientcheck

import (
	"cmp"
	"slices"
	"time"

	"example.com/mcpconform/clients/mcp"
)

// history is a conversation, read.
type history struct {
	Conversation
	exchanges exchanges
	byKind    map[kind]exchanges
	// log holds the MCP messages of both sides.
	log messages
	// controlAuthorizations are the authorization requests in Control.
	controlAuthorizations exchanges
}

// exchanges are in order of arrival.
type exchanges []*exchange

func read(conversation Conversation) *history {
	h := &history{Conversation: conversation, byKind: map[kind]exchanges{}}
	connections := map[string]int{}
	var work time.Duration
	for _, recorded := range conversation.Exchanges {
		e := readExchange(recorded)
		e.workBefore, work = work, work+e.work()
		e.firstOnConnection = cmp.Or(connections[e.Connection], e.Number)
		if e.Connection != "" {
			connections[e.Connection] = e.firstOnConnection
		}
		h.exchanges, h.byKind[e.kind] = append(h.exchanges, e), append(h.byKind[e.kind], e)
	}
	if len(h.Control) > 0 {
		h.controlAuthorizations = read(Conversation{Exchanges: h.Control}).all(authorization)
	}
	h.readLog()
	h.findSessions()
	h.dateSignIns()
	return h
}

// findSessions gives each MCP request its revision, and a legacy one its opening.
func (h *history) findSessions() {
	bySession, byCaller := map[string]*exchange{}, map[string]*exchange{}
	for _, e := range h.all(rpc) {
		e.revision = e.claimed()
		switch {
		case e.RPC == "initialize":
			if e.reply.Result != nil {
				e.revision, bySession[e.opened()], byCaller[h.caller(e)] = e.reply.Result.Version, e, e
			}
			continue
		case e.Params.Meta[mcp.MetaVersion] != nil:
			continue
		case e.session() != "":
			e.opening = bySession[e.session()]
		case e.revision.Modern(), e.revision == "" && e.RequestHeader.Get(mcp.HeaderMethod) != "":
			e.revision = max(e.revision, mcp.Rev20260728)
		default:
			e.opening = byCaller[h.caller(e)]
		}
		if e.opening != nil {
			e.revision = e.opening.revision
		}
		e.revision = cmp.Or(e.revision, min(h.Revision, mcp.Rev20251125), mcp.Rev20250326)
	}
}

// caller tells clients apart, as far as that can be done without a session.
func (h *history) caller(e *exchange) string {
	if h.Whole {
		return ""
	}
	return e.RequestHeader.Get("Authorization") + " " + e.RequestHeader.Get("User-Agent")
}

// dateSignIns gives each exchange outside MCP the revision that the client went on to speak, else the
// one that it last tried.
func (h *history) dateSignIns() {
	var spoken, tried mcp.Revision
	for _, e := range slices.Backward(h.exchanges) {
		if e.kind != rpc {
			e.revision = cmp.Or(h.Revision, spoken)
		} else if e.reply.Result != nil {
			spoken = e.revision
		}
	}
	for _, e := range h.exchanges {
		if e.kind != rpc {
			e.revision = cmp.Or(e.revision, tried)
		} else if e.RPC != "" {
			tried = e.revision
		}
	}
}

// fromStart reports whether no exchange has been forgotten.
func (h *history) fromStart() bool { return !h.Forgotten }

// now is the time up to which the conversation is known.
func (h *history) now() time.Time {
	if h.Taken.IsZero() && len(h.exchanges) > 0 {
		return h.exchanges[len(h.exchanges)-1].Started
	}
	return h.Taken
}

// sameProcess reports whether a later request surely comes from a program that was running at the
// time of an earlier one. While a person uses the client, only an old connection proves that.
func (h *history) sameProcess(earlier, later *exchange) bool {
	return h.Whole || later.firstOnConnection <= earlier.Number
}

func (h *history) all(k kind) exchanges { return h.byKind[k] }

// calling picks the MCP messages with that method.
func (all exchanges) calling(method string) exchanges {
	return all.where(func(e *exchange) bool { return e.RPC == method })
}

func (all exchanges) where(keep func(*exchange) bool) exchanges { return where(all, keep) }

func (all exchanges) before(e *exchange) exchanges { return all[:all.place(e.Number)] }

func (all exchanges) after(e *exchange) exchanges { return all[all.place(e.Number+1):] }

func (all exchanges) place(number int) int {
	at, _ := slices.BinarySearchFunc(all, number, func(e *exchange, number int) int { return e.Number - number })
	return at
}

func (all exchanges) first(match func(*exchange) bool) *exchange { return first(all, match) }

func (all exchanges) last(match func(*exchange) bool) *exchange { return last(all, match) }
