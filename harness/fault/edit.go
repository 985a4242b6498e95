package fault

import (
	"net/http"
	"net/url"
	"slices"
	"sync"
)

// wrapper is the type of Fault.Wrap. This file has the shapes that most faults take.
type wrapper = func(next Server) Server

// around lets handle decide what happens to the requests for path.
func around(path string, handle func(r *Request, next Server) *Response) wrapper {
	return func(next Server) Server {
		return func(r *Request) *Response {
			if !r.at(path) || r.Method == http.MethodOptions {
				return next(r)
			}
			return handle(r, next)
		}
	}
}

// before changes the requests for path on their way in.
func before(path string, edit func(r *Request)) wrapper {
	return around(path, func(r *Request, next Server) *Response {
		edit(r)
		return next(r)
	})
}

// after changes the answers from path on their way out.
func after(path string, edit func(r *Request, answer *Response)) wrapper {
	return around(path, func(r *Request, next Server) *Response {
		answer := next(r.copy())
		edit(r, answer)
		return answer
	})
}

// all makes one wrapper of several; the first is nearest to the server.
func all(wrappers ...wrapper) wrapper {
	return func(next Server) Server {
		for _, wrap := range wrappers {
			next = wrap(next)
		}
		return next
	}
}

// remembering gives a fault a memory of its own each time it is switched on.
func remembering[V any](build func(*memory[V]) wrapper) wrapper {
	return func(next Server) Server { return build(&memory[V]{values: map[string]V{}})(next) }
}

// results changes the results of the given JSON-RPC methods, or of all.
func results(edit func(result Body) Body, methods ...string) wrapper {
	return Messages(func(r *Request, message Body) []Body {
		if message.has("result") && (len(methods) == 0 || slices.Contains(methods, r.rpcMethod())) {
			message = message.with(edit(message.get("result")), "result")
		}
		return []Body{message}
	})
}

// onError replaces the answers that are the JSON-RPC error code.
func onError(code int, replace func(r *Request, answer *Response)) wrapper {
	return after(mcpPath, func(r *Request, answer *Response) {
		if answer.errorCode() == code {
			replace(r, answer)
		}
	})
}

func recode(from, to int) wrapper {
	return onError(from, func(_ *Request, answer *Response) { answer.Body = answer.Body.with(to, "error", "code") })
}

// document changes the JSON of successful answers from path.
func document(path string, edit func(Body) Body) wrapper {
	return after(path, func(_ *Request, answer *Response) {
		if answer.Status < http.StatusMultipleChoices {
			answer.Body = edit(answer.Body)
		}
	})
}

// callback changes the query of the redirect that ends an authorization.
func callback(edit func(query url.Values)) wrapper {
	return after(authorizePath, func(_ *Request, answer *Response) {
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

func set(value any, path ...string) func(Body) Body {
	return func(b Body) Body { return b.with(value, path...) }
}

func drop(path ...string) func(Body) Body {
	return func(b Body) Body { return b.without(path...) }
}

// memory is what a fault has seen, shared by concurrent requests. It ignores the empty key.
type memory[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (m *memory[V]) get(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known := m.values[key]
	return value, known
}

func (m *memory[V]) put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if key != "" {
		m.values[key] = value
	}
}
