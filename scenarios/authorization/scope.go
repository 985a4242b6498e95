package authorization

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

const (
	offlineAccess     = "offline_access"
	insufficientScope = "insufficient_scope"
	// maxScopeCalls bounds the read-only tools that are tried with too little scope.
	maxScopeCalls = 5
)

// shortfall is a request that was forbidden to a token with few scopes.
type shortfall struct {
	scope string
	// tool is empty for tools/list.
	tool string
	// knock has no Reply if nothing was forbidden.
	knock login.Knock
}

func scopes(s *suite) {
	s.once("oauth.rs.scope", "names the scope in its challenge", func(p *probe) {
		if len(p.resourceScopes()) == 0 {
			harness.Skipf("the resource advertises no scopes")
		}
		if knock := p.refusal(); knock.Challenge().Scope == "" {
			p.stillAdmits()
			harness.Broken("scope in the challenge", challenged(knock))
		}
	})

	s.once("oauth.rs.scope", "says which scope is missing", func(p *probe) {
		knock := p.findShortfall().knock
		if challenge := knock.Challenge(); challenge.Error != insufficientScope || challenge.Scope == "" || challenge.ResourceMetadata == "" {
			harness.Broken(`403 with error="insufficient_scope", scope and resource_metadata`, challenged(knock))
		}
	})

	s.each("oauth.rs.scope-complete", "names all missing scopes at once", (*probe).stepUp)

	s.once("oauth.rs.offline-access", "does not ask for offline_access", func(p *probe) {
		if slices.Contains(p.resourceScopes(), offlineAccess) {
			harness.Broken("no offline_access in the resource metadata", p.fetchResourceMetadata())
		}
		knock := p.refusal()
		if slices.Contains(strings.Fields(knock.Challenge().Scope), offlineAccess) {
			harness.Broken("no offline_access in the challenge", challenged(knock))
		}
		p.stillAdmits()
	})
}

// stepUp asks for what the challenge names, and repeats the request.
func (p *probe) stepUp() {
	short := p.asControl().findShortfall()
	named := short.knock.Challenge().Scope
	if named == "" {
		harness.Untested("mend what oauth.rs.scope reports", "the challenge names no scope to step up to")
	}
	if allowed := p.session().Identity.Scope; allowed != "" && !covers(allowed, named) {
		harness.Untested(fmt.Sprintf("let the run ask for %q too", named), "the challenge names a scope that the run may not ask for")
	}
	g := p.grantFor(oauth.JoinScopes(short.scope, named))
	if g.Scope != "" && !covers(g.Scope, named) {
		harness.Untested("sign in as a user who may grant it", "the server grants %q when asked for %q", g.Scope, named)
	}
	switch knock := p.attempt(g.Access, short.tool); {
	case knock.Status == http.StatusForbidden && knock.Challenge().Error == insufficientScope:
		harness.Broken(fmt.Sprintf("no second challenge after stepping up to %q", named), challenged(knock))
	case knock.Status == http.StatusForbidden, knock.Status == http.StatusUnauthorized:
		harness.Inconclusive("after stepping up, the request gets %s", challenged(knock))
	}
}

func covers(held, wanted string) bool {
	return oauth.JoinScopes(held, wanted) == oauth.JoinScopes(held)
}

func (p *probe) resourceScopes() []string {
	if d, _ := p.published(); d.Resource != nil {
		return d.Resource.Scopes
	}
	return nil
}

// findShortfall returns a 403 that a token earns for lack of scope.
func (p *probe) findShortfall() *shortfall {
	if p.shortfall == nil {
		found := &shortfall{}
		for _, scope := range p.narrowScopes() {
			if found = p.firstForbidden(scope); found.knock.Reply != nil {
				break
			}
		}
		p.shortfall = found
	}
	if p.shortfall.knock.Reply == nil {
		remedy := "name a tool that needs a further scope with --tool"
		if len(p.target.Tools) > 0 {
			remedy = "name a tool that needs a further scope"
		}
		harness.Untested(remedy, "no request lacked scope")
	}
	p.shortfall.knock.Record.Cite(p.ctx)
	return p.shortfall
}

// narrowScopes lists the scopes to try alone. Reading tends to need the first, so that one is worth
// a sign-in only where the user has named a tool.
func (p *probe) narrowScopes() []string {
	offered, named := p.resourceScopes(), len(p.target.Tools) > 0
	if len(offered) == 0 || len(offered) == 1 && !named {
		harness.Skipf("the resource advertises fewer than two scopes")
	}
	if chosen := strings.Fields(p.session().Identity.Scope); len(chosen) > 0 {
		offered = chosen
	}
	narrow := []string{offered[len(offered)-1]}
	if named && len(offered) > 1 {
		narrow = append(narrow, offered[0])
	}
	return narrow
}

func (p *probe) grantFor(scope string) grant {
	p.signsIn()
	request := p.request()
	request.Params.Set("scope", scope)
	visit := p.asControl().visit(request)
	if visit.Code() == "" {
		harness.Untested("", "a request for %q ends with %s", scope, visit)
	}
	return p.redeem(request.Exchange(visit.Code()))
}

// firstForbidden looks for a 403 that says why, or that the run's own token does not earn.
func (p *probe) firstForbidden(scope string) *shortfall {
	narrow := p.grantFor(scope).Access
	for _, tool := range append([]string{""}, p.callableTools()...) {
		knock := p.attempt(narrow, tool)
		if knock.Status != http.StatusForbidden {
			continue
		}
		if knock.Challenge().Error == insufficientScope || p.asControl().attempt(p.token(), tool).Status/100 == 2 {
			return &shortfall{scope, tool, knock}
		}
	}
	return &shortfall{}
}

// callableTools lists the tools that the user named, and the first read-only ones.
func (p *probe) callableTools() []string {
	ctx := p.asControl().ctx
	client := harness.Connect(ctx, mcp.Config{URL: p.target.URL, HTTP: p.target.HTTP, Token: p.token()})
	listed, _ := client.ListTools(ctx) // A list that fails is for the protocol's checks to describe.
	names := slices.Sorted(maps.Keys(p.target.Tools))
	for _, tool := range listed {
		if tool.Annotations.ReadOnlyHint && !slices.Contains(names, tool.Name) && len(names) < len(p.target.Tools)+maxScopeCalls {
			names = append(names, tool.Name)
		}
	}
	return names
}

// attempt calls a tool with a token, or without a name lists the tools.
func (p *probe) attempt(token, tool string) login.Knock {
	if tool == "" {
		return p.knock(login.Bearer(token))
	}
	client := harness.Dial(mcp.Config{URL: p.target.URL, HTTP: p.target.HTTP, Token: token, Revision: p.revision})
	err := client.Handshake(p.ctx)
	if refused, ok := errors.AsType[*mcp.RefusedError](err); ok {
		p.conclusive(refused.Reply.Status)
		return login.Knock{Reply: refused.Reply}
	}
	harness.Try(err)
	if arguments := p.target.Tools[tool]; arguments != nil {
		return p.send(client, client.ToolRequest(tool, arguments))
	}
	return p.send(client, client.ToolRequest(tool, nil))
}
