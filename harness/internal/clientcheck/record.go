package clientcheck

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/mcpconform/clients/wire"
)

// What a Recorder keeps. Beyond the last two, it forgets the oldest exchanges.
const (
	keptBody      = 1 << 20
	keptExchanges = 2000
	keptBytes     = 32 << 20
)

// Exchange is one request of a client, and what it was answered. It holds secrets.
type Exchange struct {
	wire.Exchange
	// Number counts from 1, in order of arrival.
	Number int
	// Answered is zero while the server is at work. Both times are real, whatever the server's clock says.
	Started, Answered time.Time
	// Events are those of an event stream so far. Such an answer has its status and headers while it lasts.
	Events []Event
	// Connection is the client's address and port.
	Connection string
	// HungUp means that the client had left when the answer ended.
	HungUp bool
}

// Event is one event of a stream. Data is a message, or empty.
type Event struct {
	ID, Retry, Data string
	Sent            time.Time
}

// size leaves out the headers of the answer, which the client does not choose.
func (e *Exchange) size() int {
	size := len(e.URL) + len(e.RequestBody) + len(e.ResponseBody)
	for _, event := range e.Events {
		size += len(event.Data)
	}
	for name, values := range e.RequestHeader {
		size += len(name) + len(strings.Join(values, ", "))
	}
	return size
}

// Recorder keeps the latest exchanges that pass through it. The zero value is ready to use.
type Recorder struct {
	// Skip, if set, picks requests that are none of the client's.
	Skip func(*http.Request) bool
	// Sent, if set, is told of each event of a stream before the client gets it, with the number of its exchange.
	Sent func(exchange int, event Event)

	mu           sync.Mutex
	exchanges    []*Exchange
	count, bytes int
}

// Front returns next, recorded; it fits reference.Options.
func (r *Recorder) Front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.Skip != nil && r.Skip(request) {
			next.ServeHTTP(w, request)
			return
		}
		body, _ := io.ReadAll(io.LimitReader(request.Body, keptBody)) // the server meets the same error
		request.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), request.Body))
		answer := &tee{ResponseWriter: w, recorder: r, exchange: r.begin(request, body), status: http.StatusOK}
		next.ServeHTTP(answer, request)
		answer.record(func(e *Exchange) { e.Answered, e.HungUp = time.Now(), request.Context().Err() != nil })
	})
}

// Conversation returns a copy of what has been recorded so far.
func (r *Recorder) Conversation() Conversation {
	r.mu.Lock()
	defer r.mu.Unlock()
	exchanges := make([]Exchange, len(r.exchanges))
	for i, exchange := range r.exchanges {
		exchanges[i] = *exchange
	}
	return Conversation{Exchanges: exchanges, Taken: time.Now(), Forgotten: len(exchanges) < r.count}
}

func (r *Recorder) begin(request *http.Request, body []byte) *Exchange {
	exchange := &Exchange{Connection: request.RemoteAddr, Exchange: wire.Exchange{
		Method: request.Method, URL: "http://" + request.Host + request.URL.RequestURI(),
		RequestHeader: request.Header.Clone(), RequestBody: string(body),
	}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count++
	exchange.Number, exchange.Started = r.count, time.Now()
	r.exchanges = append(r.exchanges, exchange)
	r.grow(exchange.size())
	return exchange
}

func (r *Recorder) grow(size int) {
	r.bytes += size
	for len(r.exchanges) > keptExchanges || r.bytes > keptBytes && len(r.exchanges) > 1 {
		r.bytes -= r.exchanges[0].size()
		r.exchanges = slices.Delete(r.exchanges, 0, 1)
	}
}

// Shown is the exchange as reports show it: a line on stdio has no address, headers or status.
func (e *Exchange) Shown() wire.Exchange { return Conversation{Exchanges: []Exchange{*e}}.Shown()[0] }
