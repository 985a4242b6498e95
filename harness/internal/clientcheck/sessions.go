package clientcheck

import (
	"net/http"
)

// openings are the initialize requests that succeeded.
func (h *history) openings() exchanges {
	return h.exchanges.calling("initialize").where(func(e *exchange) bool { return e.reply.Result != nil })
}

// sessions lists what followed each opening. A request without a session id counts only if it
// holds a message and got past the door: the rest are probes for a new connection.
func (h *history) sessions() map[*exchange]exchanges {
	sessions := map[*exchange]exchanges{}
	for _, e := range h.all(rpc) {
		if e.opening != nil && (e.session() != "" || e.RPC != "" && e.Status != http.StatusUnauthorized) {
			sessions[e.opening] = append(sessions[e.opening], e)
		}
	}
	return sessions
}

// isWork is false for ping, which may come at any time.
func isWork(e *exchange) bool { return e.isRequest() && e.RPC != "ping" && e.RPC != "server/discover" }

func isHandshake(e *exchange) bool { return e.RPC == "initialize" || e.RPC == "server/discover" }

// isGone matches the answer that ends a session. A 404 to a GET may only mean that there is no stream.
func isGone(e *exchange) bool {
	return e.Status == http.StatusNotFound && e.Method == http.MethodPost && e.session() != "" && !e.revision.Modern()
}

func isModern(e *exchange) bool { return e.revision.Modern() && e.isRequest() }

func overHTTP(e *exchange) bool { return !e.stdio() }
