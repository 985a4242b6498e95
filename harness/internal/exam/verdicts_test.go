//go:build unix

package exam

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/report"
)

func in(t *testing.T, grader *Grader, id string, names ...string) []report.Result {
	selection := Selection{Only: []string{id}}
	for _, situation := range clientcheck.Situations() {
		if slices.Contains(names, situation.Name) {
			selection.Situations = append(selection.Situations, situation)
		}
	}
	results, err := prepared(t, grader).Grade(t.Context(), selection)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return results
}

var undecidedByTimeout = HaveEach(And(HaveField("Status", report.Error), HaveField("Reason", ContainSubstring("(--timeout)"))))

// lingering makes a client that outlasts the timeout in some runs. It grades the ordinary ones
// first, with time enough for a busy machine.
func lingering(t *testing.T, linger contract.Client) *Grader {
	grader := &Grader{Client: contract.Example}
	in(t, grader, "client.pkce", "sign-in")
	grader.Client, grader.Timeout = linger, time.Second
	return grader
}

func TestASlowClientPassesNoCheckOfRefusal(t *testing.T) {
	t.Parallel()
	// It compares nothing, and would redeem the code after its pause.
	grader := lingering(t, func(ctx context.Context, e contract.Errand) error {
		return through(ctx, e, signingIn(e, "http://127.0.0.1/callback", func(ctx context.Context, address string) (url.Values, error) {
			_, err := oauth.Send(ctx, wire.NewClient(wire.Options{}), http.MethodGet, address, nil, "")
			<-ctx.Done()
			return nil, errors.Join(err, ctx.Err())
		}))
	})
	g := NewWithT(t)
	g.Expect(in(t, grader, "client.state", "wrong-state")).To(undecidedByTimeout)
	g.Expect(in(t, grader, "client.iss", "wrong-iss")).To(undecidedByTimeout)
}

func TestAClientThatIsStoppedAfterItsCallFailsNothing(t *testing.T) {
	t.Parallel()
	grader := lingering(t, func(ctx context.Context, e contract.Errand) error {
		err := contract.Example(ctx, e)
		<-ctx.Done()
		return err
	})
	NewWithT(t).Expect(in(t, grader, "client.discovery.as", "openid-inserted")).To(undecidedByTimeout)
}

func TestARefreshByTheClockIsGraded(t *testing.T) {
	t.Parallel()
	results := in(t, &Grader{Client: contract.Example}, "client.refresh.replace", "token-is-brief")
	NewWithT(t).Expect(results).To(HaveEach(HaveField("Status", report.Pass)))
}

func TestAServerWithoutScopesGivesNoVerdictOnThem(t *testing.T) {
	results := in(t, &Grader{Client: contract.Example}, "client.scope.initial", "sign-in")
	NewWithT(t).Expect(results).To(ConsistOf(And(HaveField("Status", report.Skip), HaveField("Exchanges", Not(BeEmpty())))))
}

func TestAVersionHeaderOnInitializeCostsNoRevision(t *testing.T) {
	newest := clientcheck.Flaw{Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
		if r.RPCMethod() == "initialize" {
			r.Header.Set(mcp.HeaderVersion, string(mcp.Rev20251125))
		}
	})}
	results := in(t, &Grader{Client: contract.Example, Front: newest.Front}, "client.init.order", "plain")
	NewWithT(t).Expect(results).To(And(HaveLen(3), HaveEach(HaveField("Status", report.Pass))))
}

func TestARevisionThatIsNotSpokenIsSkippedWithEvidence(t *testing.T) {
	legacy := clientcheck.Flaw{Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		if r.Modern() {
			return proxy.Bare(http.StatusBadRequest)
		}
		return next(r)
	})}
	NewWithT(t).Expect(in(t, &Grader{Client: contract.Example, Front: legacy.Front}, "client.iss")).To(HaveEach(And(
		HaveField("Skipped", report.NotApplicable), HaveField("Reason", ContainSubstring("2026-07-28")),
		HaveField("Exchanges", ContainElement(HaveField("Status", http.StatusBadRequest))))))
}

func TestAClientWithOnlyStdioIsGradedThere(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	grader := &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		if strings.HasPrefix(e.Server, "http") {
			return errors.New("no such file")
		}
		return contract.Example(ctx, e)
	}}
	g.Expect(take(t, grader, "client.init", "client.cursor.opaque")).To(HaveEach(And(HaveField("Status", report.Pass), HaveField("Transport", "stdio"))))
	g.Expect(take(t, grader, "client.http.accept", "client.pkce")).To(HaveEach(HaveField("Skipped", report.NotApplicable)))
}

func TestAClientThatCannotRunTwiceAtOnceIsRunAlone(t *testing.T) {
	var running atomic.Bool
	results := take(t, &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		if !running.CompareAndSwap(false, true) {
			return errors.New("the port is in use")
		}
		defer running.Store(false)
		return contract.Example(ctx, e)
	}}, "client.cursor.opaque", "client.http.accept")
	NewWithT(t).Expect(results).To(HaveEach(HaveField("Status", report.Pass)))
}

func TestATranscriptHasTheWireAndTheOutputButNoToken(t *testing.T) {
	var transcripts []string
	grader := &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		fmt.Fprintln(e.Script.Stderr(), "starting \x1b[2J")
		return contract.Example(ctx, e)
	}}
	grader.Ended = func(r *Run) { transcripts = append(transcripts, r.Transcript(grader.Secrets)) }
	in(t, grader, "client.token.header", "sign-in")
	NewWithT(t).Expect(strings.Join(transcripts, "")).To(And(
		ContainSubstring("> Authorization: Bearer [access_token-"), ContainSubstring("| starting [2J"), Not(MatchRegexp(`obo[pr]_[0-9a-f]{8}`))))
}

func TestAnInterruptionKeepsWhatWasDecided(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	plain := Selection{Only: []string{"client.init.order"}}
	grader := prepared(t, &Grader{Client: func(ctx context.Context, e contract.Errand) error {
		if e.Script.SignIn {
			interrupt()
		}
		return contract.Example(ctx, e)
	}})
	decided, err := grader.Grade(ctx, plain)
	g.Expect(err).NotTo(HaveOccurred())

	results, err := grader.Grade(ctx, Selection{Only: append(plain.Only, "client.state")})
	g.Expect(err).To(MatchError(context.Canceled))
	g.Expect(results).To(HaveLen(len(decided)))
	g.Expect(results).To(HaveEach(And(HaveField("ID", "client.init.order"), HaveField("Status", report.Pass))))
}

func TestAClientThatIgnoresIssHasOneFinding(t *testing.T) {
	t.Parallel()
	findingsOf := func(name string, only ...string) (ids []string) {
		var flaws []clientcheck.Flaw
		for _, check := range clientcheck.All() {
			flaws = append(flaws, check.Flaws...)
		}
		flaw := flaws[slices.IndexFunc(flaws, func(flaw clientcheck.Flaw) bool { return flaw.Name == name })]
		for _, result := range take(t, &Grader{Client: contract.Example, Front: flaw.Front}, only...) {
			if clientcheck.IsBroken(result.Status) {
				ids = append(ids, result.ID)
			}
		}
		return ids
	}
	g := NewWithT(t)
	g.Expect(findingsOf("takes-any-iss", "client.iss")).To(ConsistOf("client.iss"))
	g.Expect(findingsOf("takes-any-iss", "client.iss.error")).To(ConsistOf("client.iss.error"))
	g.Expect(findingsOf("shows-foreign-error", "client.iss")).To(ConsistOf("client.iss.error"))
}
