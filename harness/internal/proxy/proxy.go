package proxy

import (
	"io"
	"maps"
	"net/http"
	"sync/atomic"
)

// MaxBody is above every limit of the reference server, which therefore still applies its own.
const MaxBody = 16 << 20

// Proxy owns a server's public URL. The zero value has no fault switched on.
type Proxy struct {
	server atomic.Pointer[Server]
}

// Set replaces the faults, also while requests are served. The first is nearest to the server.
func (p *Proxy) Set(faults ...Fault) {
	server := Chain(forward, faults)
	p.server.Store(&server)
}

// Front returns upstream as seen through the proxy; it fits reference.Options. An event stream
// passes event by event. Any other answer is read to its end before a fault sees it.
func (p *Proxy) Front(upstream http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server := p.server.Load()
		if server == nil {
			upstream.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
		if err != nil {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		behind := &origin{handler: upstream}
		defer behind.hangUp()
		write(w, (*server)(&Request{Request: r.Clone(r.Context()), Body: body, upstream: behind}))
	})
}

func write(w http.ResponseWriter, response *Response) {
	maps.Copy(w.Header(), response.Header)
	w.Header().Del("Content-Length")
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // a client that has left needs no answer
	if response.Events == nil {
		return
	}
	controller := http.NewResponseController(w)
	_ = controller.Flush()
	for event := range response.Events {
		if _, err := io.WriteString(w, event); err != nil {
			return
		}
		_ = controller.Flush()
	}
}
