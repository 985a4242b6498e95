package clientcheck

import (
	"cmp"
	"net/url"

	"example.com/mcpconform/harness/internal/proxy"
)

// callback is a code on its way to the client, and what became of it.
type callback struct {
	query url.Values
	// redemption is nil while the code is unused.
	request, redirect, redemption *exchange
}

func (h *history) callbacks() []callback {
	var callbacks []callback
	for _, e := range h.exchanges {
		location, err := url.Parse(e.ResponseHeader.Get("Location"))
		if err != nil || !location.Query().Has("code") {
			continue
		}
		c := callback{query: location.Query(), request: e, redirect: e}
		// After a person's pages, the state says which request this answers, else it is the latest.
		if requests := h.all(authorization).before(e); e.kind != authorization {
			c.request = cmp.Or(requests.last(c.hasStateOf), requests.last(always))
			if c.request == nil || !c.hasStateOf(c.request) && !h.fromStart() {
				continue
			}
		}
		c.redemption = h.all(tokenRequest).after(e).first(func(token *exchange) bool { return token.params.Get("code") == c.query.Get("code") })
		callbacks = append(callbacks, c)
	}
	return callbacks
}

func (c callback) hasStateOf(request *exchange) bool {
	return c.query.Get("state") == request.params.Get("state")
}

func (j *judge) expectUnredeemed(c callback, flaw string) {
	if c.redemption == nil {
		j.refrained(c.request, c.redirect)
	} else {
		j.broken("no token request for a code that came with "+flaw, "one", c.request, c.redirect, c.redemption)
	}
}

// seenInCallback changes what the client sees of one parameter of the authorization response.
func seenInCallback(name string, seen func(r *proxy.Request, sent string) string) proxy.Wrapper {
	return proxy.Around(proxy.AuthorizePath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		return proxy.Callback(func(query url.Values) { query.Set(name, seen(r, query.Get(name))) })(next)(r)
	})
}
