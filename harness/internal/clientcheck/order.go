package clientcheck

import (
	"time"

	"example.com/mcpconform/harness/internal/sse"
)

// Calls that a client makes in parallel can arrive one after another, even on one connection: a
// quick server answers each before it sees the next, and a client may queue them. So the order of
// arrival does not show what the client knew when it made a call. Only a pause or a repeated id does.

// settled is how long after an answer a client has surely seen it. Before that, its requests may
// have crossed the answer on the way.
const settled = time.Second

// follows reports whether the request arrived after the answer to an earlier one had left. The two may still have crossed.
func (e *exchange) follows(earlier *exchange) bool {
	return !earlier.Answered.IsZero() && !e.Started.Before(earlier.Answered)
}

// knew reports whether the client had surely seen the answer to an earlier exchange when it made
// this request. The time that the server took for those between may have been spent in a queue.
func (e *exchange) knew(earlier *exchange) bool {
	queued := e.workBefore - earlier.workBefore - earlier.work()
	return e.follows(earlier) && e.Started.Sub(earlier.Answered)-queued > settled
}

// work is the time that the server took to answer. A stream, which may stay open, has none.
func (e *exchange) work() time.Duration {
	if e.Answered.IsZero() || sse.IsStream(e.ResponseHeader) {
		return 0
	}
	return e.Answered.Sub(e.Started)
}

// mayHaveCrossed reports whether a request may have been made before the client had seen the latest
// earlier answer that matches. In a situation, the server decides which calls are parallel.
func (h *history) mayHaveCrossed(e *exchange, match func(*exchange) bool) bool {
	latest := h.exchanges.before(e).last(match)
	return !h.Whole && latest != nil && !e.knew(latest)
}

// resends reports whether e is surely an earlier request again, and not another call for the same thing.
func (h *history) resends(e, earlier *exchange) bool {
	switch {
	case !e.sameCall(earlier) || e.session() != earlier.session():
		return false
	case h.Whole:
		return true
	}
	return e.ID != nil && string(e.ID) == string(earlier.ID) && (e.session() != "" || h.oneCopy(earlier, e))
}

// oneCopy reports whether the ids since Clear, up to a request and its repetition, are those of
// one running client. Without a session, nothing else tells apart two copies that count alike.
func (h *history) oneCopy(request, again *exchange) bool {
	used := map[string]bool{string(request.ID): true}
	for _, e := range h.all(rpc).before(again) {
		if e == request || e.Number <= h.Cleared || !e.isRequest() || !e.succeeded() {
			continue
		}
		if used[string(e.ID)] {
			return false
		}
		used[string(e.ID)] = true
	}
	return len(used) > 1 && !isHandshake(request)
}

// loopLength is how many repetitions make a loop, whatever their ids.
const loopLength = 8

// loops reports whether a client repeated a refused request so often, each time after the refusal
// of the last, and then fell silent. Node.js takes turns on two connections even then.
func (h *history) loops(refused *exchange, repeats exchanges) bool {
	connections, previous := map[string]bool{refused.Connection: true}, refused
	for _, e := range repeats {
		if !e.sameCall(refused) || !e.follows(previous) {
			return false
		}
		connections[e.Connection], previous = true, e
	}
	return len(repeats) >= loopLength && len(connections) <= 2 && h.now().Sub(previous.Started) > settled
}

// refusalsBefore lists the requests before e that were challenged for the same token as the latest of them.
// Each can have set off a refresh or a sign-in of its own.
func (h *history) refusalsBefore(e *exchange) exchanges {
	refused := h.exchanges.before(e).where(isTokenRefused)
	return refused.where(func(other *exchange) bool { return other.bearer() == refused[len(refused)-1].bearer() })
}

func isTokenRefused(e *exchange) bool { return isChallenged(e) && e.bearer() != "" }
