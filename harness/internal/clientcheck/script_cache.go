package clientcheck

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

// longTTL, in milliseconds, outlasts any run.
const longTTL = 600_000

// numberedResource has another text at each read, so that a step's value shows whether it came from a cache.
func numberedResource(uri string, ttl int, scope string) testserver.Option {
	return func(config *testserver.Config) {
		var reads atomic.Int64
		config.Apply(
			testserver.AddResource(testserver.Resource{URI: uri, Name: "numbered", Read: func(*testserver.Call) (testserver.Object, error) {
				return testserver.Resource{URI: uri, Text: fmt.Sprint(uri, ", read ", reads.Add(1))}.Contents(), nil
			}}),
			testserver.Results(func(c *testserver.Call, result testserver.Object) {
				if c.Params.Text("uri") == uri && result.Has("contents") {
					result["ttlMs"], result["cacheScope"] = ttl, scope
				}
			}, "resources/read"),
		)
	}
}

// reused reports whether a step got the very value of an earlier one. It is known only if both succeeded.
func (h *history) reused(earlier, later int) (reused, known bool) {
	first, firstOK := h.stepValues(earlier)
	second, secondOK := h.stepValues(later)
	known = firstOK && secondOK && len(first) > 0 && len(second) > 0
	return known && slices.Equal(first, second), known
}

// caches reports whether the client reused a result that was fresh. One that did not has no rule of caching to keep.
func (j *judge) caches(earlier, later int) bool {
	reused, known := j.reused(earlier, later)
	if known && !reused {
		j.skip(inapplicable("the client does not store what it reads, which is optional"))
	}
	return reused
}

// expectReadAnew wants a step not to have got the value of an earlier one. Only a client that caches can pass.
func (j *judge) expectReadAnew(caches bool, earlier, later int, why string) {
	uri := j.Situation.Steps[earlier].URI
	read := j.log.sent("resources/read").last(func(m *message) bool { return shape.Text(m.Params, "uri") == uri })
	if reused, known := j.reused(earlier, later); read != nil && (reused || known && caches) {
		j.expect(!reused, "a new read of "+j.Situation.Steps[later].URI+", "+why, "the stored result", read.exchange)
	}
}

// storesReads is a cache that keeps each complete result for good, under the key of its request.
func storesReads(key func(r *proxy.Request) string) proxy.Wrapper {
	return proxy.Remembering(func(stored *proxy.Memory[proxy.Body]) proxy.Wrapper {
		return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			if r.RPCMethod() != "resources/read" {
				return next(r)
			}
			if response, found := stored.Get(key(r)); found {
				return proxy.JSONResponse(http.StatusOK, response.With(r.Body.Get("id"), "id"))
			}
			answer := next(r.Copy())
			if answer.Body.Has("result", "contents") {
				stored.Put(key(r), answer.Body)
			}
			return answer
		})
	})
}

var storesByURI = storesReads(func(r *proxy.Request) string { return r.Body.Text("params", "uri") })
