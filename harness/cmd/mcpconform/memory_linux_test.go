package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/testserver"
)

func TestAnAnswerOf16MBKeepsTheRunUnder256MiB(t *testing.T) {
	g := NewWithT(t)
	// The test starts itself again, so that neither the server nor other tests count.
	if url := os.Getenv("MEMORY_TEST_URL"); url != "" {
		g.Expect(execute(t, "run", "--url", url, "--timeout", "2m", "--only", "mcp")).To(endWith(1, "result.content[0]"))
		status, err := os.ReadFile("/proc/self/status")
		g.Expect(err).NotTo(HaveOccurred())
		peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
		g.Expect(strconv.Atoi(string(peak[1]))).To(BeNumerically("<", 256<<10))
		return
	}
	zeros := "[" + strings.Repeat("0,", 8_000_000-1) + "0]"
	server := testserver.New(testserver.Outgoing(func(m *testserver.Message, send func(*testserver.Message)) {
		if m.Call != nil && m.Call.Params.Text("name") == "media" && m.Body.Has("result") {
			m.Body.Set("zeros", "result", "content")
			m.Raw = strings.Replace(testserver.Encode(m.Body), `"zeros"`, zeros, 1)
		}
		send(m)
	}))
	listener := httptest.NewServer(server.Handler())
	t.Cleanup(listener.Close)
	t.Cleanup(server.Close)
	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), "MEMORY_TEST_URL="+listener.URL)
	output, err := run.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
}
