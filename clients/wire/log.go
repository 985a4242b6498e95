package wire

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// What a Log keeps. A server that streams without end must not fill the memory.
const (
	keptBytes     = 64 << 10
	keptExchanges = 200
)

// Stdio is the Method of an exchange with a child process.
const Stdio = "STDIO"

// Exchange is one request and what came back.
type Exchange struct {
	Method         string      `json:"method"`
	URL            string      `json:"url,omitempty"`
	RequestHeader  http.Header `json:"requestHeader,omitempty"`
	RequestBody    string      `json:"requestBody,omitempty"`
	Status         int         `json:"status,omitzero"`
	ResponseHeader http.Header `json:"responseHeader,omitempty"`
	ResponseBody   string      `json:"responseBody,omitempty"`
	Error          string      `json:"error,omitempty"`
	// Control marks the request that a probe differs from. The probe is the last exchange without the mark.
	Control bool `json:"control,omitzero"`
}

// Log collects the exchanges made under a context. They are kept as sent:
// pass them through Secrets before showing them.
type Log struct {
	Secrets Secrets

	mu       sync.Mutex
	entries  []*Entry
	controls []*Entry
}

type logKey struct{}

// WithLog returns a context whose exchanges go to log.
func WithLog(ctx context.Context, log *Log) context.Context {
	return context.WithValue(ctx, logKey{}, log)
}

// Hide keeps a value out of the reports of the context's Log, which show [kind-1] instead.
func Hide(ctx context.Context, kind, value string) {
	if log, ok := ctx.Value(logKey{}).(*Log); ok {
		log.Secrets.Add(kind, value)
	}
}

// Record begins an exchange in the context's Log, if it has one.
func Record(ctx context.Context, sent Exchange) *Entry {
	sent.RequestBody = strings.Clone(sent.RequestBody[:min(len(sent.RequestBody), keptBytes)])
	entry := &Entry{exchange: sent}
	entry.Cite(ctx)
	return entry
}

// Cite makes the exchange the latest in the context's Log, however long ago it took place.
func (e *Entry) Cite(ctx context.Context) {
	log, ok := ctx.Value(logKey{}).(*Log)
	if !ok || e == nil {
		return
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	log.entries = append(slices.DeleteFunc(log.entries, func(other *Entry) bool { return other == e }), e)
	if ctx.Value(controlKey{}) != nil {
		log.controls = append(log.controls, e)
	}
	if len(log.entries) > keptExchanges {
		log.entries[0].teach(&log.Secrets)
		log.entries = log.entries[1:]
	}
}

// MarkControl marks the latest exchange in the context's Log as a control, until the next Take.
func MarkControl(ctx context.Context) {
	log, ok := ctx.Value(logKey{}).(*Log)
	if !ok {
		return
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	if len(log.entries) > 0 {
		log.controls = append(log.controls, log.entries[len(log.entries)-1])
	}
}

type controlKey struct{}

// AsControl returns a context under which every exchange that is recorded or cited is marked as a control.
func AsControl(ctx context.Context) context.Context {
	return context.WithValue(ctx, controlKey{}, true)
}

// EntryOf returns the record of an answer from one of this package's clients, else nil.
func EntryOf(res *http.Response) *Entry {
	if recorded, ok := res.Body.(*body); ok {
		return recorded.entry
	}
	return nil
}

// Take returns the exchanges since the last call, and adds the secrets in them to Secrets.
func (l *Log) Take() []Exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	var exchanges []Exchange
	for _, entry := range l.entries {
		// Listening to a silent process is no exchange.
		if e := entry.teach(&l.Secrets); e.Method != Stdio || e.RequestBody != "" || e.ResponseBody != "" || e.Error != "" {
			e.Control = slices.Contains(l.controls, entry)
			exchanges = append(exchanges, e)
		}
	}
	l.entries, l.controls = nil, nil
	return exchanges
}

// Entry is an exchange whose answer is still arriving.
type Entry struct {
	mu       sync.Mutex
	exchange Exchange
	received []byte
	taught   bool
}

// Receive adds to the body of the answer.
func (e *Entry) Receive(data []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.received = append(e.received, data[:min(len(data), keptBytes-len(e.received))]...)
}

// Fail notes why the exchange ended early.
func (e *Entry) Fail(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.exchange.Error = err.Error()
}

func (e *Entry) answer(status int, header http.Header) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.exchange.Status, e.exchange.ResponseHeader = status, header.Clone()
}

// teach returns the exchange so far, after adding the secrets in it.
func (e *Entry) teach(secrets *Secrets) Exchange {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.taught || len(e.received) != len(e.exchange.ResponseBody) {
		e.taught, e.exchange.ResponseBody = true, string(e.received)
		secrets.Learn(e.exchange)
	}
	return e.exchange
}

// Excerpt puts a peer's text on one printable line of about limit bytes, without control
// characters or marks that turn the direction of writing. It never cuts inside a word:
// half a secret would escape redaction.
func Excerpt(text string, limit int) string {
	if len(text) > limit {
		text = strings.TrimRightFunc(text[:limit], func(r rune) bool {
			return !unicode.IsSpace(r) && !strings.ContainsRune(`"{}[],&<>`, r)
		}) + "…"
	}
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	}), " ")
}
