package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"sync"
)

// Wrapper is the type of Fault.Wrap. This file has the shapes that most faults take.
type Wrapper = func(next Server) Server

// Around lets handle decide what happens to the requests for path.
func Around(path string, handle func(r *Request, next Server) *Response) Wrapper {
	return func(next Server) Server {
		return func(r *Request) *Response {
			if !r.At(path) || r.Method == http.MethodOptions {
				return next(r)
			}
			return handle(r, next)
		}
	}
}

// Before changes the requests for path on their way in.
func Before(path string, edit func(r *Request)) Wrapper {
	return Around(path, func(r *Request, next Server) *Response {
		edit(r)
		return next(r)
	})
}

// After changes the answers from path on their way out.
func After(path string, edit func(r *Request, answer *Response)) Wrapper {
	return Around(path, func(r *Request, next Server) *Response {
		answer := next(r.Copy())
		edit(r, answer)
		return answer
	})
}

// Join makes one wrapper of several; the first is nearest to the server.
func Join(wrappers ...Wrapper) Wrapper {
	return func(next Server) Server {
		for _, wrap := range wrappers {
			next = wrap(next)
		}
		return next
	}
}

// Remembering gives a fault a memory of its own each time it is switched on.
func Remembering[V any](build func(*Memory[V]) Wrapper) Wrapper {
	return func(next Server) Server { return build(new(Memory[V]))(next) }
}

// Results changes the results of the given JSON-RPC methods, or of all.
func Results(edit func(result Body) Body, methods ...string) Wrapper {
	return Messages(func(r *Request, message Body) []Body {
		if message.Has("result") && (len(methods) == 0 || slices.Contains(methods, r.RPCMethod())) {
			message = message.With(edit(message.Get("result")), "result")
		}
		return []Body{message}
	})
}

// OnError replaces the answers that are the JSON-RPC error code.
func OnError(code int, replace func(r *Request, answer *Response)) Wrapper {
	return After(MCPPath, func(r *Request, answer *Response) {
		if answer.ErrorCode() == code {
			replace(r, answer)
		}
	})
}

// Recode changes one JSON-RPC error code into another.
func Recode(from, to int) Wrapper {
	return OnError(from, func(_ *Request, answer *Response) { answer.Body = answer.Body.With(to, "error", "code") })
}

// Document changes the JSON of successful answers from path.
func Document(path string, edit func(Body) Body) Wrapper {
	return After(path, func(_ *Request, answer *Response) {
		if answer.Status < http.StatusMultipleChoices {
			answer.Body = edit(answer.Body)
		}
	})
}

// Callback changes the query of the redirect that ends an authorization.
func Callback(edit func(query url.Values)) Wrapper {
	return After(AuthorizePath, func(_ *Request, answer *Response) {
		location, err := url.Parse(answer.Header.Get("Location"))
		if err != nil {
			return
		}
		if query := location.Query(); query.Has("code") || query.Has("error") {
			edit(query)
			location.RawQuery = query.Encode()
			answer.Header.Set("Location", location.String())
		}
	})
}

// Set is an edit that sets the value at path.
func Set(value any, path ...string) func(Body) Body {
	return func(b Body) Body { return b.With(value, path...) }
}

// Drop is an edit that removes the value at path.
func Drop(path ...string) func(Body) Body {
	return func(b Body) Body { return b.Without(path...) }
}

// Memory is what a fault has seen, shared by concurrent requests. It ignores the empty key.
type Memory[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (m *Memory[V]) Get(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known := m.values[key]
	return value, known
}

func (m *Memory[V]) Put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string]V{}
	}
	if key != "" {
		m.values[key] = value
	}
}
