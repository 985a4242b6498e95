package clientcheck

import (
	"net/http"
	"strings"
	"time"

	"example.com/mcpconform/harness/internal/sse"
)

// tee copies the start of an answer into its exchange.
type tee struct {
	http.ResponseWriter
	recorder *Recorder
	exchange *Exchange
	status   int
	body     strings.Builder
	splitter sse.Splitter
}

func (t *tee) WriteHeader(status int) {
	t.status = status
	t.ResponseWriter.WriteHeader(status)
}

func (t *tee) Write(p []byte) (int, error) {
	kept := p[:min(len(p), keptBody-t.body.Len())]
	t.body.Write(kept)
	if sse.IsStream(t.Header()) {
		t.recordEvents(kept)
	}
	return t.ResponseWriter.Write(p)
}

// Flush shows a stream as open even before its first event.
func (t *tee) Flush() {
	t.record(func(*Exchange) {})
	_ = http.NewResponseController(t.ResponseWriter).Flush() // the next write meets the same error
}

// lineEnds lets a situation frame its events in any legal way.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", bom+"data:", "data:")

func (t *tee) recordEvents(text []byte) {
	for _, raw := range t.splitter.Add([]byte(lineEnds.Replace(string(text)))) {
		event := Event{ID: raw.Field("id"), Retry: raw.Field("retry"), Data: raw.Field("data"), Sent: time.Now()}
		t.record(func(e *Exchange) { e.Events = append(e.Events, event) })
		if t.recorder.Sent != nil {
			t.recorder.Sent(t.exchange.Number, event)
		}
	}
}

// record brings the exchange up to date, and changes it further.
func (t *tee) record(change func(*Exchange)) {
	r, e := t.recorder, t.exchange
	r.mu.Lock()
	defer r.mu.Unlock()
	before := e.size()
	e.Status, e.ResponseHeader, e.ResponseBody = t.status, t.Header().Clone(), t.body.String()
	if change(e); e.Number >= r.exchanges[0].Number {
		r.grow(e.size() - before)
	}
}
