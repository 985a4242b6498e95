package clientcheck

import (
	"cmp"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

// codeServerError is what many legacy servers answer to all that they do not expect.
const codeServerError = -32000

const futureRevision = "2099-01-01"

var probeUnknown = modernRefused(func(r *proxy.Request) *proxy.Response {
	return proxy.RPCError(r, http.StatusBadRequest, mcp.CodeMethodNotFound, "Method not found")
})

var probePremature = modernRefused(func(r *proxy.Request) *proxy.Response {
	return proxy.RPCError(r, http.StatusBadRequest, codeServerError, "Not initialized")
})

func modernRefused(refuse proxy.Server) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		if r.Modern() {
			return refuse(r)
		}
		return next(r)
	})
}

func unsupported(supported ...mcp.Revision) proxy.Server {
	return func(r *proxy.Request) *proxy.Response {
		refusal := proxy.RPCError(r, http.StatusBadRequest, mcp.CodeUnsupportedVersion, "Unsupported protocol version")
		requested := cmp.Or(r.Body.Text("params", "_meta", mcp.MetaVersion), r.Body.Text("params", "protocolVersion"))
		refusal.Body = refusal.Body.With(proxy.Object{"supported": supported, "requested": requested}, "error", "data")
		return refusal
	}
}

// withheld answers a JSON-RPC method itself, so that the client seems never to send it.
func withheld(method string, status int) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		if r.RPCMethod() == method {
			return proxy.Bare(status)
		}
		return next(r)
	})
}

// Negotiating takes MCP-Protocol-Version off a legacy initialize. Some clients send their newest
// revision there, which a server that is restricted to an older one would refuse.
var Negotiating = proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
	if r.RPCMethod() == "initialize" && !r.Modern() {
		r.Header.Del(mcp.HeaderVersion)
	}
})

// linesAsRequests gives the lines that a relay posts for a stdio client the headers that HTTP needs.
func linesAsRequests(sessions *proxy.Memory[string]) proxy.Wrapper {
	const latest = "latest"
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		session, open := sessions.Get(latest)
		switch {
		case r.Modern():
			r.Header.Set(mcp.HeaderVersion, r.Body.Text("params", "_meta", mcp.MetaVersion))
			r.Header.Set(mcp.HeaderMethod, r.RPCMethod())
			if name := r.Body.Text("params", "name"); name != "" {
				r.Header.Set(mcp.HeaderName, mcp.HeaderValue(name))
			}
		case open && r.RPCMethod() != "initialize":
			r.Header.Set(mcp.HeaderSession, session)
		}
		answer := next(r)
		if opened := answer.Header.Get(mcp.HeaderSession); opened != "" {
			sessions.Put(latest, opened)
		}
		if !proxy.ExpectsAnswer(r.Body) {
			return proxy.Bare(http.StatusAccepted)
		}
		return answer
	})
}
