package clientcheck

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

// Stage is what one run of a situation stands on.
type Stage struct {
	// Revision is the one that is served.
	Revision mcp.Revision
	// Stdio means that the requests are lines, which a helper relays.
	Stdio bool
	// Obop is the reference server, with consent given at once. It and the rest are set if the situation NeedsObop.
	Obop http.Handler
	// Token is a credential that it accepts, and Advance moves its clock.
	Token   string
	Advance func(time.Duration)
}

type stageKey struct{}

// stageOf tells a script where it is being played.
func stageOf(r *proxy.Request) Stage {
	stage, _ := r.Context().Value(stageKey{}).(Stage)
	return stage
}

// Under has the scripts behind it played on this stage.
func (stage Stage) Under(next proxy.Server) proxy.Server {
	return func(r *proxy.Request) *proxy.Response {
		r.Request = r.WithContext(context.WithValue(r.Context(), stageKey{}, stage))
		return next(r)
	}
}

// Serve returns all that a client can reach in the situation, until ctx ends.
func (s *Situation) Serve(ctx context.Context, stage Stage) http.Handler {
	server, scripts := stage.Obop, s.obopScripts(stage)
	if s.onTestServer() {
		server, scripts = s.serveTestServer(ctx, stage), nil
	}
	scripts = append(scripts, s.Ways.scripts(), orNothing(s.Script), Negotiating, stage.Under)
	var front proxy.Proxy
	front.Set(proxy.Fault{Wrap: proxy.Join(scripts...)})
	return front.Front(server)
}

func (s *Situation) obopScripts(stage Stage) []proxy.Wrapper {
	scripts := []proxy.Wrapper{errandTool}
	if s.Ways == 0 {
		scripts = append(scripts, noSignIn)
	}
	if stage.Stdio {
		scripts = append(scripts, proxy.Remembering(linesAsRequests))
	}
	return scripts
}

func (ways Way) scripts() proxy.Wrapper {
	var scripts []proxy.Wrapper
	if ways&Preregistered != 0 {
		scripts = append(scripts, knowsClient)
	}
	if ways&ByDocument != 0 {
		scripts = append(scripts, takesDocuments)
	}
	if ways != 0 && ways&Dynamic == 0 {
		scripts = append(scripts, noRegistration)
	}
	return proxy.Join(scripts...)
}

func (s *Situation) serveTestServer(ctx context.Context, stage Stage) http.Handler {
	server := testserver.New(func(c *testserver.Config) {
		errand := testserver.Tool{Name: s.tool(), Description: "The tool to call.", ReadOnly: true, Run: s.Call}
		if errand.Run == nil {
			errand.Run = func(*testserver.Call) (testserver.Object, error) { return testserver.Textf("Done."), nil }
		}
		c.Tools, c.Revisions, c.PreferJSON = []testserver.Tool{errand}, []string{string(stage.Revision)}, true
		if s.TestServer != nil {
			c.Apply(s.TestServer)
		}
	})
	context.AfterFunc(ctx, server.Close)
	switch {
	case stage.Stdio:
		return &stdioBridge{server: server}
	case s.Ways != 0:
		return guardedBy(stage.Obop, server.Handler())
	}
	return testserver.AtPath(server.Handler())
}

// guardedBy leaves obop all but MCP, and asks it whether the token of each request is good.
func guardedBy(obop, endpoint http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", obop)
	routes.HandleFunc(proxy.MCPPath, func(w http.ResponseWriter, r *http.Request) {
		question, answer := r.Clone(r.Context()), httptest.NewRecorder()
		question.Method, question.Body, question.ContentLength = http.MethodGet, http.NoBody, 0
		question.Header = http.Header{"Authorization": r.Header["Authorization"]}
		if obop.ServeHTTP(answer, question); answer.Code != http.StatusUnauthorized {
			endpoint.ServeHTTP(w, r)
			return
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // a client that has left needs no answer
	})
	return routes
}
