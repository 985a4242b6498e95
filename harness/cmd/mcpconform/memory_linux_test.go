package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/testserver"
)

// expectSmallRun starts the test again to make the run, so that neither the server nor other tests count.
func expectSmallRun(t *testing.T, serve func() http.Handler, only string, want OmegaMatcher) {
	g := NewWithT(t)
	if url := os.Getenv("MEMORY_TEST_URL"); url != "" {
		g.Expect(execute(t, "run", "--url", url, "--timeout", "2m", "--only", only)).To(want)
		status, err := os.ReadFile("/proc/self/status")
		g.Expect(err).NotTo(HaveOccurred())
		peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
		g.Expect(strconv.Atoi(string(peak[1]))).To(BeNumerically("<", 256<<10))
		return
	}
	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), "MEMORY_TEST_URL="+listen(t, serve().ServeHTTP))
	output, err := run.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
}

func TestAnAnswerOf16MBKeepsTheRunUnder256MiB(t *testing.T) {
	expectSmallRun(t, func() http.Handler {
		zeros := "[" + strings.Repeat("0,", 8_000_000-1) + "0]"
		server := testserver.New(testserver.Outgoing(func(m *testserver.Message, send func(*testserver.Message)) {
			if m.Call != nil && m.Call.Params.Text("name") == "media" && m.Body.Has("result") {
				m.Body.Set("zeros", "result", "content")
				m.Raw = strings.Replace(testserver.Encode(m.Body), `"zeros"`, zeros, 1)
			}
			send(m)
		}))
		t.Cleanup(server.Close)
		return server.Handler()
	}, "mcp", endWith(1, "result.content[0]"))
}

func TestErrorsOf16MBKeepTheRunUnder256MiB(t *testing.T) {
	expectSmallRun(t, func() http.Handler {
		var tools []string
		for i := range 16 {
			tools = append(tools, readOnlyTool(fmt.Sprint("t", i), "{}"))
		}
		text := strings.Repeat("no ", 16_000_000/3)
		failures := []string{`"error":{"code":-32603,"message":"` + text + `"}`, `"result":{"isError":true,"content":[{"type":"text","text":"` + text + `"}]}`}
		var calls atomic.Int32
		return tinyServer(map[string]http.HandlerFunc{
			"tools/list": listing(tools...),
			"tools/call": func(w http.ResponseWriter, r *http.Request) {
				answerWith(http.StatusOK, "Content-Type", "application/json", `{"jsonrpc":"2.0","id":1,`+failures[(calls.Add(1)-1)%2]+`}`)(w, r)
			},
		})
	}, "compat.tools.working", endWith(0, `t0: 200, error -32603 "no no`))
}
