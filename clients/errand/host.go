package errand

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
)

const accept = "accept"

// host stands for the application and the person behind the client.
type host struct {
	withheld []string

	mu     sync.Mutex
	action string
	delay  time.Duration
	roots  []mcp.Object
}

func newHost(withheld []string) *host {
	return &host{withheld: withheld, action: accept, roots: []mcp.Object{{"uri": "file:///project"}}}
}

// offers reports whether a capability, such as "sampling" or "sampling.tools", is declared and served.
func (h *host) offers(capability string) bool {
	whole, _, _ := strings.Cut(capability, ".")
	return !slices.Contains(h.withheld, capability) && !slices.Contains(h.withheld, whole)
}

func (h *host) capabilities(modern bool) mcp.Object {
	only := func(prefix string, members mcp.Object) mcp.Object {
		for name := range members {
			if !h.offers(prefix + strings.TrimPrefix(name, "io.modelcontextprotocol/")) {
				delete(members, name)
			}
		}
		return members
	}
	roots := mcp.Object{"listChanged": true}
	extensions := mcp.Object{"io.modelcontextprotocol/ui": mcp.Object{"mimeTypes": []string{"text/html;profile=mcp-app"}}}
	if modern {
		roots, extensions["io.modelcontextprotocol/tasks"] = mcp.Object{}, mcp.Object{}
	}
	return only("", mcp.Object{
		"elicitation": only("elicitation.", mcp.Object{"form": mcp.Object{}, "url": mcp.Object{}}),
		"sampling":    only("sampling.", mcp.Object{"tools": mcp.Object{}}),
		"roots":       only("roots.", roots),
		"extensions":  only("", extensions),
	})
}

func (h *host) setAnswer(action string, delay time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.action, h.delay = action, delay
}

func (h *host) addRoot(uri string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roots = append(h.roots, mcp.Object{"uri": uri})
}

// decide returns the person's action, once they have taken their time.
func (h *host) decide(ctx context.Context) string {
	h.mu.Lock()
	action, delay := h.action, h.delay
	h.mu.Unlock()
	if sleep(ctx, delay) != nil {
		return "cancel"
	}
	return action
}

func (h *host) listRoots(context.Context, mcp.Message) (mcp.Object, *mcp.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return mcp.Object{"roots": slices.Clone(h.roots)}, nil
}

// serve answers what the client has declared, and leaves the rest to package mcp.
func (s *session) serve(ctx context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
	answer, known := map[string]mcp.Handler{
		"elicitation/create": s.host.elicit, "sampling/createMessage": s.host.sample, "roots/list": s.host.listRoots,
	}[asked.Method]
	capability, _, _ := strings.Cut(asked.Method, "/")
	if !known || !s.host.offers(capability) {
		return nil, nil
	}
	s.reportProgress(ctx, asked, 0)
	defer s.reportProgress(ctx, asked, 1)
	return answer(ctx, asked)
}

// reportProgress tells a server that has asked for progress, which it cannot since 2026-07-28.
func (s *session) reportProgress(ctx context.Context, asked mcp.Message, progress int) {
	token := asked.Param("_meta", "progressToken")
	if token == nil || asked.ID == nil {
		return
	}
	if client := s.current(); client != nil {
		params := mcp.Object{"progressToken": token, "progress": progress, "total": 1}
		_, _ = client.Send(ctx, client.Notification("notifications/progress", params)) // The answer matters, and this does not.
	}
}

func invalidParams(message string) *mcp.Error {
	return &mcp.Error{Code: mcp.CodeInvalidParams, Message: message}
}
