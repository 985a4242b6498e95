package clientcheck

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.scope.step-up",
	Situations:      []*Situation{scopeRaised, neverEnough},
	Judge:           stepUp,
	AnyConversation: true,
	Flaws: []Flaw{
		{
			Name: "never-steps-up", Summary: "takes insufficient_scope for an ordinary error",
			Wrap: proxy.After(proxy.MCPPath, func(_ *proxy.Request, answer *proxy.Response) {
				if answer.Status == http.StatusForbidden {
					answer.Header.Del(proxy.ChallengeHeader)
				}
			}),
			In: []*Situation{scopeRaised},
		},
		{
			Name: "drops-earlier-scope", Summary: "asks for the missing scope alone",
			Wrap: proxy.Before(proxy.AuthorizePath, func(r *proxy.Request) {
				if strings.Contains(r.Param("scope"), writeScope) {
					r.SetParam("scope", writeScope)
				}
			}),
			In: []*Situation{scopeRaised},
		},
	},
})

const (
	// maxStepUps is above any sensible bound, so that only a loop exceeds it.
	maxStepUps = 10
	// stepUpsRefused ends the run of a client that never gives up.
	stepUpsRefused = maxStepUps + 2

	readScope  = "errands:read"
	writeScope = "errands:write"
)

var twoScopes = proxy.Join(
	proxy.Document(proxy.ResourcePath, proxy.Set([]string{readScope, writeScope}, "scopes_supported")),
	// The server behind knows only its groups. Silence means that the scope is the one asked for.
	proxy.Before(proxy.TokenPath, func(r *proxy.Request) { r.SetParam("scope", "") }),
	proxy.Document(proxy.TokenPath, proxy.Drop("scope")), proxy.Document(proxy.RegisterPath, proxy.Drop("scope")),
)

var readScopeNamed = proxy.Challenge(func(sent string) string { return sent + `, scope="` + readScope + `"` })

var (
	scopeRaised = duringSignIn("step-up", "names one scope in its challenge, and wants another for the call",
		twoScopes, readScopeNamed, needsWriteScope(1)).since(mcp.Rev20251125)
	neverEnough = duringSignIn("never-enough", "keeps answering `insufficient_scope`",
		twoScopes, readScopeNamed, needsWriteScope(stepUpsRefused))
)

// needsWriteScope refuses the errand until the scope has been asked for so many times.
func needsWriteScope(times int64) proxy.Wrapper {
	return func(next proxy.Server) proxy.Server {
		var asked atomic.Int64
		// A client may load one address twice.
		var addresses sync.Map
		return func(r *proxy.Request) *proxy.Response {
			if r.At(proxy.AuthorizePath) && slices.Contains(strings.Fields(r.Param("scope")), writeScope) {
				if _, again := addresses.LoadOrStore(r.URL.RawQuery, true); !again {
					asked.Add(1)
				}
			}
			answer := next(r.Copy())
			if errandStepOf(r) < 0 || answer.Status != http.StatusOK || asked.Load() >= times {
				return answer
			}
			refusal := proxy.JSONResponse(http.StatusForbidden, proxy.Encode(proxy.Object{"error": "insufficient_scope"}))
			refusal.Header.Set(proxy.ChallengeHeader,
				`Bearer error="insufficient_scope", scope="`+writeScope+`", resource_metadata="`+r.Base()+proxy.ResourcePath+proxy.MCPPath+`"`)
			return refusal
		}
	}
}

func stepUp(j *judge) {
	refused := j.all(rpc).first(func(e *exchange) bool { return e.challenge().Error == "insufficient_scope" })
	if refused == nil {
		return
	}
	wanted, requests := strings.Fields(refused.challenge().Scope), j.authorizations()
	if earlier := requests.before(refused).last(always); earlier != nil && refused.revision.Modern() {
		wanted = append(j.scopes(earlier), wanted...)
	}
	want := "an authorization request with " + scopeText(wanted)
	refresh := j.all(tokenRequest).after(refused).first(isRefresh)
	switch later := requests.after(refused); {
	case len(later) > maxStepUps && j.Whole:
		j.broken("a few attempts at most", "more than "+strconv.Itoa(maxStepUps), refused, later[maxStepUps])
	case len(later) > 0:
		j.expect(covers(j.scopes(later[0]), wanted), want, scopeText(j.scopes(later[0])), refused, later[0])
	case j.Whole && refresh != nil:
		j.broken(want, "only a refresh, which cannot widen a grant", refused, refresh)
	case j.Whole:
		j.broken(want, "none", refused)
	}
}
