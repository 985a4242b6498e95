//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestASignalLeavesAPartialReportAndNoServer(t *testing.T) {
	// The test starts itself again to be the program.
	if dash := slices.Index(os.Args, "as-mcpconform"); dash >= 0 {
		os.Args = os.Args[dash:]
		main()
		return
	}
	// The server is started by a check, or after one that needs no server, to learn its revisions.
	for _, test := range []struct {
		signal syscall.Signal
		only   string
	}{{syscall.SIGINT, "oauth.signin"}, {syscall.SIGINT, "mcp.ping"}, {syscall.SIGTERM, "oauth.signin"}, {syscall.SIGHUP, "mcp.ping"}} {
		t.Run(test.signal.String()+" "+test.only, func(t *testing.T) {
			t.Parallel()
			g, file, pidFile := NewWithT(t), fileWith(t, "an older report"), filepath.Join(t.TempDir(), "pid")
			const stillStarting = `trap "" TERM; echo $$ >"$0"; exec sleep 60`
			var output strings.Builder
			program := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestASignalLeaves", "as-mcpconform",
				"run", "--timeout", "1m", "--only", test.only, "--json", file, "--", "sh", "-c", stillStarting, pidFile)
			program.Stdout, program.Stderr = &output, &output
			g.Expect(program.Start()).To(Succeed())
			var server int
			g.Eventually(func() (err error) {
				text, _ := os.ReadFile(pidFile)
				server, err = strconv.Atoi(strings.TrimSpace(string(text)))
				return err
			}, "1m").Should(Succeed())

			g.Expect(program.Process.Signal(test.signal)).To(Succeed())
			g.Expect(program.Wait()).To(MatchError("exit status 2"))
			g.Expect(output.String()).To(ContainSubstring("This report is partial: the run was interrupted"))
			g.Expect(readReport(t, file).Partial).To(HavePrefix("the run was interrupted"))
			g.Expect(syscall.Kill(server, 0)).To(MatchError(syscall.ESRCH))
		})
	}
}
