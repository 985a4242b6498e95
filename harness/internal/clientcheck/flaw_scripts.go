package clientcheck

import (
	"crypto/rand"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

// blindTo keeps the server's requests and notifications of one method from the client.
func blindTo(method string) proxy.Wrapper {
	return proxy.Messages(func(_ *proxy.Request, message proxy.Body) []proxy.Body {
		if message.Text("method") == method {
			return nil
		}
		return []proxy.Body{message}
	})
}

// unreadable is what a client gets in place of a message that it cannot read: its request fails.
func unreadable(r *proxy.Request) proxy.Body {
	return proxy.RPCError(r, http.StatusOK, mcp.CodeParse, "The client cannot read the answer").Body
}

// chokesOn fails the request whose answer holds a message that matches.
func chokesOn(match func(message proxy.Body) bool) proxy.Wrapper {
	return proxy.Messages(func(r *proxy.Request, message proxy.Body) []proxy.Body {
		if match(message) {
			return []proxy.Body{unreadable(r)}
		}
		return []proxy.Body{message}
	})
}

// alsoSends has the client send a message of its own for each of the server's that matches.
func alsoSends(match func(message proxy.Body) bool, reply func(message proxy.Body) proxy.Object) proxy.Wrapper {
	return func(next proxy.Server) proxy.Server {
		return proxy.Messages(func(r *proxy.Request, message proxy.Body) []proxy.Body {
			if match(message) {
				next(r.Another(http.MethodPost, proxy.MCPPath, proxy.Encode(reply(message)).With("2.0", "jsonrpc")))
			}
			return []proxy.Body{message}
		})(next)
	}
}

func hasMethod(method string) func(proxy.Body) bool {
	return func(message proxy.Body) bool { return message.Text("method") == method }
}

// sideRequest is one more request of the client that sent r, with an id of its own and no params.
func sideRequest(r *proxy.Request, method string) *proxy.Request {
	body := proxy.Encode(proxy.Object{"jsonrpc": "2.0", "id": rand.Text(), "method": method})
	side := r.Another(http.MethodPost, proxy.MCPPath, body)
	if r.Modern() {
		side.Body = body.With(r.Body.Get("params", "_meta"), "params", "_meta").Without("params", "_meta", "progressToken")
		side.Header.Set(mcp.HeaderMethod, method)
		side.Header.Del(mcp.HeaderName)
	}
	return side
}

// editsEvents changes the text of the events of every stream.
func editsEvents(edit func(r *proxy.Request, text string) string) proxy.Wrapper {
	return proxy.After(proxy.MCPPath, func(r *proxy.Request, answer *proxy.Response) {
		events := answer.Events
		if events == nil {
			return
		}
		answer.Events = func(yield func(string) bool) {
			for text := range events {
				if !yield(edit(r, text)) {
					return
				}
			}
		}
	})
}

// onMethod changes the client's messages of one method.
func onMethod(method string, edit func(r *proxy.Request)) proxy.Wrapper {
	return proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
		if r.RPCMethod() == method {
			edit(r)
		}
	})
}
