package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"
)

func TestSkipSendsNothingAndSaysSo(t *testing.T) {
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"ping": func(http.ResponseWriter, *http.Request) { t.Error("ping was sent") }}))
	NewWithT(t).Expect(execute(t, "run", "--url", url, "--only", "mcp.ping,mcp.init.result", "--skip", "mcp.ping")).
		To(And(endWith(0, "Left out by --skip: mcp.ping\n1 passed"), HaveField("Output", Not(ContainSubstring("Not tested")))))
}

// withResult answers one method with a message in which ID stands for the id of the request.
func withResult(method, message string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			ID     jsontext.Value `json:"id"`
			Method string         `json:"method"`
		}
		if json.Unmarshal(body, &request) == nil && request.Method == method {
			answerWith(http.StatusOK, "Content-Type", "application/json", strings.Replace(message, "ID", string(request.ID), 1))(w, r)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next(w, r)
	}
}

func TestRequireTurnsAnUntestedRuleIntoAStatus(t *testing.T) {
	const list = `{"jsonrpc":"2.0","id":ID,"result":{"tools":[{"name":"drop","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}]}}`
	g, url := NewWithT(t), listen(t, withResult("tools/list", list, tinyServer(nil)))
	args := []string{"run", "--url", url, "--only", "mcp.ping,mcp.tools.bad-input"}
	g.Expect(execute(t, args...)).To(And(endWith(0, "MUST mcp.tools.bad-input"), endWith(0, "tools left out: drop (not marked read-only")))
	g.Expect(execute(t, append(args, "--require", "mcp.tools")...)).To(endWith(2, "--require mcp.tools is not met"))
	g.Expect(execute(t, append(args, "--tool", `drop={"n":1}`)...)).To(endWith(1, "The tool drop failed with the arguments that were given: 400"))
}

func TestAWrittenBaselineHoldsTheNextRun(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "baseline.txt")
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"ping": http.NotFound}))
	args := []string{"run", "--url", url, "--only", "mcp.ping", "--baseline", file}
	g.Expect(execute(t, append(args, "--write-baseline", file)...)).To(endWith(0, "1 accepted by the baseline"))
	g.Expect(execute(t, args...)).To(endWith(0, "Accepted by the baseline: mcp.ping"))
	g.Expect(execute(t, "run", "--url", listen(t, http.NotFound), "--only", "mcp.ping", "--write-baseline", file)).To(endWith(2, "was not written"))
	g.Expect(os.ReadFile(file)).To(MatchRegexp(`\nmcp.ping  # fail, .*404`))
	other := fileWith(t, "some notes")
	g.Expect(execute(t, append(args, "--write-baseline", other)...)).To(endWith(2, `"some" is not an id`))
	g.Expect(os.ReadFile(other)).To(BeEquivalentTo("some notes"))
}

func TestALongRunShowsProgressAndEndsAtItsLimit(t *testing.T) {
	every := progressEvery
	progressEvery = 50 * time.Millisecond
	defer func() { progressEvery = every }()
	g, file := NewWithT(t), fileWith(t, "an older report")
	var duringTheRun atomic.Value
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"ping": func(w http.ResponseWriter, r *http.Request) {
		text, _ := os.ReadFile(file)
		duringTheRun.Store(string(text))
		answerWith(http.StatusTooManyRequests, "Retry-After", "60", "")(w, r)
	}}))
	g.Expect(execute(t, "run", "--url", url, "--only", "mcp.ping", "--max-time", "2s", "--json", file)).To(And(
		endWith(2, "is rate limiting (429); waiting 1m0s\n"), endWith(2, "mcpconform: after 1s, at "),
		endWith(2, "This report is partial: the run reached its --max-time of 2s")))
	g.Expect(duringTheRun.Load()).To(ContainSubstring(`"partial": "the run did not reach its end"`))
	g.Expect(readReport(t, file).Partial).To(ContainSubstring("--max-time"))
}

func TestRateLimitingIsOneLineOfTheSummary(t *testing.T) {
	var requests atomic.Int32
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 10 {
			answerWith(http.StatusTooManyRequests, "Retry-After", "3600", "")(w, r)
			return
		}
		tinyServer(nil)(w, r)
	})
	g, got := NewWithT(t), execute(t, "run", "--url", url, "--only", "mcp")
	g.Expect(got).To(endWith(2, "The run proves too little"))
	g.Expect(strings.Count(got.Output, "rate limiting")).To(Equal(1), got.Output)
}

func TestAdviceNamesNoFlagThatTheTargetWouldRefuse(t *testing.T) {
	NewWithT(t).Expect(execute(t, "run", "--no-browser", "--only", "mcp.ping,mcp.progress.token", "--revision", "2025-11-25")).
		To(And(endWith(0, "MUST mcp.progress.token"), HaveField("Output", Not(MatchRegexp(`--(slow-)?tool`)))))
}
