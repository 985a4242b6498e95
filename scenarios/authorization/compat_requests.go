package authorization

import (
	"fmt"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

// openIDScopes is what mcp-remote asks for where a server advertises no scope.
const openIDScopes = "openid email profile"

func compatRequests(s *suite) {
	s.once("compat.oauth.state", "needs no state", func(p *probe) {
		request := p.request()
		request.Params.Del("state")
		p.expectCode(request, "without state, as the Inspector has asked")
	})

	s.once("compat.oauth.state", "returns a long state", func(p *probe) {
		request, state := p.request(), strings.Repeat("s", 521)
		request.Params.Set("state", state)
		visit := p.expectCode(request, "with a state of 521 characters, as OpenAI has sent")
		if got := visit.Query().Get("state"); got != state {
			harness.Broken("all 521 characters of a state such as OpenAI has sent", fmt.Sprintf("%d characters", len(got)))
		}
	})

	s.once("compat.oauth.scope", "accepts every scope that it advertises", func(p *probe) {
		if p.discovery(); p.session().Identity.Scope != "" {
			harness.Untested("let the run ask for every scope", "the run may ask for the given scopes only")
		}
		request, scope := p.request(), strings.Join(p.resourceScopes(), " ")
		if slices.Contains(p.discovery().Server.Scopes, offlineAccess) {
			scope = oauth.JoinScopes(scope, offlineAccess)
			request.Params.Set("prompt", "consent")
		}
		if scope == "" {
			harness.Skipf("the server advertises no scope")
		}
		request.Params.Set("scope", scope)
		p.expectCode(request, fmt.Sprintf("for %q, as Claude Code, Codex, Gemini CLI, the Inspector and mcp-remote ask", scope))
	})

	s.once("compat.oauth.scope", "copes with the scopes that clients guess", func(p *probe) {
		if p.discovery().Scope() != "" {
			harness.Skipf("clients ask for the advertised scopes, and guess none")
		}
		request := p.request()
		request.Params.Set("scope", openIDScopes)
		p.expectCode(request, fmt.Sprintf("for %q, as mcp-remote asks where no scope is advertised", openIDScopes))
		if p.session().Identity.Scope != "" {
			request = p.request()
			request.Params.Del("scope")
			p.expectCode(request, "without scope, as Claude Code and Codex ask where none is advertised")
		}
	})

	s.once("compat.oauth.resource-absent", "needs no resource", func(p *probe) {
		request := p.request()
		request.Params.Del("resource")
		p.expectAccess(request, "without resource, as a version of Claude Code asked")
	})

	s.once("compat.oauth.resource-spelling", "forgives a slash in the resource", func(p *probe) {
		request := p.request()
		resource, cut := strings.CutSuffix(request.Client.Resource, "/")
		if !cut {
			resource += "/"
		}
		request.Params.Set("resource", resource)
		p.expectAccess(request, fmt.Sprintf("for resource=%s, since Claude Code has respelled it", resource))
	})
}
