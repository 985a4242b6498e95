// Package peers builds and runs the programs of the module ci/peers, for this repository's tests.
// It works only in a checkout.
package peers

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// Build returns the path of a program, such as "sdkserver". It lasts as long as the test.
func Build(tb testing.TB, name string) string {
	tb.Helper()
	root := filepath.Dir(strings.TrimSpace(string(run(tb, "go", "env", "GOMOD"))))
	// Windows wants the suffix, and the others do not mind it.
	program := filepath.Join(tb.TempDir(), filepath.Base(name)+".exe")
	run(tb, "go", "build", "-C", filepath.Join(root, "ci", "peers"), "-o", program, "./"+name)
	return program
}

// Outcome is what sdkclient prints.
type Outcome struct {
	Revision string
	Tools    []string
	Calls    []Call
}

// Call is the outcome of one call. Error is that of the SDK, and IsError that of the tool.
type Call struct {
	Error      string
	IsError    bool
	Text       string
	Structured map[string]any
}

// RunClient runs a build of sdkclient, which must succeed.
func RunClient(tb testing.TB, program string, args ...string) Outcome {
	tb.Helper()
	var outcome Outcome
	if err := json.Unmarshal(run(tb, program, args...), &outcome); err != nil {
		tb.Fatal(err)
	}
	return outcome
}

// Hook returns an address for the flags -person and -connected of sdkclient.
func Hook(tb testing.TB, answer func(posted string) (string, error)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		posted, _ := io.ReadAll(r.Body) // a short address fails in answer
		text, err := answer(string(posted))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, text) // the client reports a lost answer
	}))
	tb.Cleanup(server.Close)
	return server.URL
}

func run(tb testing.TB, program string, args ...string) []byte {
	tb.Helper()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", filepath.Base(program), err, &complaint)
	}
	return output
}
