package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/report"
)

func readReport(t *testing.T, path string) report.Report {
	var run report.Report
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(json.Unmarshal(text, &run), err).To(Succeed())
	return run
}

func TestWhatStopsARunIsNamedAtTheTop(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	oldTransport := func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			http.NotFound(w, r)
			return
		}
		answerWith(http.StatusOK, "Content-Type", "text/event-stream", ": hello\r\nevent: endpoint\r\ndata: /messages\r\n\r\n")(w, r)
	}
	oldRevision := answerWith(http.StatusOK, "Content-Type", "application/json", `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2024-11-05"}}`)
	for target, name := range map[string]string{
		"--url " + closed.URL:                                                 "Nothing listens at the address",
		"--url " + listen(t, http.NotFound):                                   "The address is no MCP endpoint",
		"--url " + listen(t, oldTransport):                                    "The server uses the old HTTP+SSE transport",
		"--url " + listen(t, oldRevision):                                     "The server speaks another revision of MCP",
		"--url " + listen(t, answerWith(http.StatusBadGateway, "A", "b", "")): "The server is unavailable",
		"--url https" + strings.TrimPrefix(listen(t, http.NotFound), "http"):  "The server does not speak TLS",
		"-- false": "The server exited",
	} {
		g, got := NewWithT(t), execute(t, strings.Fields("run --only compat.era,mcp.ping,mcp.http "+target)...)
		g.Expect(got).To(endWith(2, "\n\nERROR "+name+"\n"))
		g.Expect(strings.Count(got.Output, "ERROR")).To(Equal(1), got.Output)
	}
}

func TestAServerThatTurnsAwayAtAnyPointGetsNoFindingForIt(t *testing.T) {
	const only = "mcp.ping,mcp.init.result,mcp.rpc.envelope,mcp.rpc.schema,mcp.tools.capability,compat.http.redirect,compat.era"
	var left, status atomic.Int32
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if left.Add(-1) >= 0 {
			tinyServer(nil)(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "away", int(status.Load()))
	})
	file := filepath.Join(t.TempDir(), "report.json")
	check := func(served int32) (outcome, []report.Result) {
		left.Store(served)
		got := execute(t, "run", "--url", url, "--only", only, "--revision", "2025-11-25", "--json", file)
		return got, readReport(t, file).Results
	}
	_, healthy := check(1000)
	requests := 1000 - left.Load()
	for served := int32(3); served < requests; served++ {
		status.Store([]int32{http.StatusUnauthorized, http.StatusServiceUnavailable}[served%2])
		got, results := check(served)
		g, about := NewWithT(t), fmt.Sprintf("%d after %d requests:\n%s", status.Load(), served, got.Output)
		g.Expect(got.Status).To(Equal(2), about)
		g.Expect(results).To(HaveLen(len(healthy)), about)
		for i, result := range results {
			if result.Outage == "" {
				g.Expect(result).To(And(HaveField("Status", healthy[i].Status), HaveField("Reason", healthy[i].Reason)), about)
			}
		}
	}
}

func TestAProgramThatCrashesAfterTheHandshakeIsNamedOnce(t *testing.T) {
	const script = `read -r line
		echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"a","version":"1"}}}'
		read -r line; read -r line; echo "TypeError: boom" >&2; exit 1`
	g := NewWithT(t)
	got := execute(t, "run", "--revision", "2025-11-25", "--only", "mcp.init.result,mcp.ping,mcp.rpc.unknown-method", "--", "sh", "-c", script)
	g.Expect(got).To(And(endWith(2, "\n\nERROR The server exited during the run\n"), endWith(2, `ends with "TypeError: boom"`)))
	g.Expect(strings.Count(got.Output, "ERROR")).To(Equal(1), got.Output)
}

func TestAProgramThatRunsOnlyOnceAtATimeIsNamedAndGetsNoVerdictForIt(t *testing.T) {
	const only = "mcp.init.result,mcp.init.early-request,mcp.tools.capability,mcp.rpc.malformed,compat.era.probe,compat.stdio.pipe"
	server := shellServer(t, `*'"server/discover"'*) answer '"error":{"code":-32601,"message":"unknown"}' ;;`)
	for name, whenLocked := range map[string]string{"exits": "exit 1", "waits": "exec cat >/dev/null"} {
		for _, revision := range []string{"2025-11-25", "2026-07-28"} {
			g, folder := NewWithT(t), t.TempDir()
			file := filepath.Join(folder, "report.json")
			got := execute(t, "run", "--timeout", "3s", "--revision", revision, "--only", only, "--json", file,
				"--", "sh", "-c", `mkdir "$0/lock" || `+whenLocked+`; sh "$1"; rmdir "$0/lock"`, folder, server)
			g.Expect(got).To(And(endWith(2, "\n\nERROR A second copy of the server does not start\n"), endWith(2, " 0 failed, 0 warned")), name)
			g.Expect(strings.Count(got.Output, "ERROR")).To(Equal(1), got.Output)
			passes := ContainElement(HaveField("Status", report.Pass))
			if revision == "2026-07-28" {
				passes = Not(passes)
			}
			g.Expect(readReport(t, file).Results).To(passes, got.Output)
		}
	}
}

func TestAServerThatAnswersOnlyItsNewestSessionIsNamed(t *testing.T) {
	const name = "The server answers only its newest session"
	// hanging runs the checks on a server that leaves the lists of some sessions unanswered.
	hanging := func(hangs func(own, newest *testserver.Session) bool) outcome {
		var newest atomic.Pointer[testserver.Session]
		url := projectServer(t,
			testserver.Results(func(c *testserver.Call, _ testserver.Object) { newest.Store(c.Session) }, "initialize"),
			testserver.Method("tools/list", func(c *testserver.Call, next testserver.Handler) (testserver.Object, error) {
				if hangs(c.Session, newest.Load()) {
					return nil, c.Sleep(time.Minute)
				}
				return next(c)
			}))
		return execute(t, "run", "--url", url, "--timeout", "1s", "--revision", "2025-11-25", "--only", "mcp.session.unique,mcp.session.missing")
	}
	g := NewWithT(t)
	g.Expect(hanging(func(own, newest *testserver.Session) bool { return own != newest })).To(endWith(2, "\nERROR "+name+"\n"))
	always := hanging(func(_, _ *testserver.Session) bool { return true })
	g.Expect(always).To(endWith(2, "no answer within the time limit"))
	g.Expect(always.Output).NotTo(ContainSubstring(name))
}

func TestOneGatewayErrorIsNoFailure(t *testing.T) {
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"ping": answerWith(http.StatusServiceUnavailable, "A", "b", "")}))
	NewWithT(t).Expect(execute(t, "run", "--url", url, "--only", "mcp.ping")).To(endWith(2, " 0 failed"))
}

func TestAServerThatTurnsToAnyOtherRefusalGetsNoFindingForIt(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusInternalServerError} {
		var turned atomic.Bool
		turn := func(w http.ResponseWriter, r *http.Request) {
			if turned.Store(true); status != http.StatusOK {
				http.Error(w, "shut out", status)
				return
			}
			// The request's body is gone where the server has read its method, so that one gets no id.
			var request struct {
				ID jsontext.Value `json:"id"`
			}
			_ = json.UnmarshalRead(r.Body, &request)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":"no database"}}`, cmp.Or(string(request.ID), "null"))
		}
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			if turned.Load() {
				turn(w, r)
				return
			}
			tinyServer(map[string]http.HandlerFunc{"ping": turn})(w, r)
		})
		got := execute(t, "run", "--url", url, "--only", "mcp.ping,mcp.tools.capability,mcp.init.second-client")
		NewWithT(t).Expect(got).To(And(endWith(2, "\n\nERROR The server stopped serving during the run\n"), endWith(2, " 0 failed, 0 warned")))
	}
}

// behindSignIn serves only the token that it issues for any client credentials with the secret "right".
func behindSignIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		switch _, secret, _ := r.BasicAuth(); {
		case r.Header.Get("Authorization") == "Bearer issued-token":
			next(w, r)
		case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource"):
			fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, origin)
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t","revocation_endpoint":"%[1]s/r"}`, origin)
		case secret == "right":
			fmt.Fprint(w, `{"access_token":"issued-token","token_type":"Bearer"}`)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client"}`)
		}
	}
}

const asClient = "--login client-credentials --client-id ci --client-secret-env CLIENT"

func TestAServerThatAcceptsOneInitializeIsToldSo(t *testing.T) {
	t.Setenv("CLIENT", "right")
	t.Setenv("TOKEN", "issued-token")
	for _, flags := range []string{"", "--token-env TOKEN", asClient} {
		var used atomic.Bool
		server := tinyServer(map[string]http.HandlerFunc{"initialize": func(w http.ResponseWriter, _ *http.Request) {
			if used.Swap(true) {
				http.Error(w, "already initialized", http.StatusInternalServerError)
				return
			}
			tinyServer(nil)(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(`{"id":2,"method":"initialize"}`)))
		}})
		if flags == asClient {
			server = behindSignIn(server)
		}
		got := execute(t, strings.Fields("run --only oauth.rs,mcp.ping,mcp.init "+flags+" --url "+listen(t, server))...)
		NewWithT(t).Expect(got).To(And(
			endWith(1, "\n\nERROR The server accepted only the first initialize\n"), endWith(1, "\nFAIL mcp.init.second-client "),
		), flags)
	}
}

func TestATokenThatSpoilsTheHandshakeIsNotTakenForASecondClient(t *testing.T) {
	t.Setenv("TOKEN", "malformed-token")
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			http.Error(w, "cannot parse", http.StatusInternalServerError)
			return
		}
		tinyServer(nil)(w, r)
	})
	got := execute(t, "run", "--url", url, "--token-env", "TOKEN", "--only", "oauth.rs.challenge,mcp.init")
	NewWithT(t).Expect(got).To(endWith(2, "\n\nERROR The server refuses the handshake\n"))
}

func TestAWrongClientSecretEarnsNeitherPassNorFinding(t *testing.T) {
	t.Setenv("CLIENT", "wrong")
	url := listen(t, behindSignIn(tinyServer(nil)))
	got := execute(t, strings.Fields("run --only oauth.revoke.unknown,oauth.token.error "+asClient+" --url "+url)...)
	NewWithT(t).Expect(got).To(And(endWith(2, "\n0 passed, 0 failed, 0 warned"), endWith(2, "401 invalid_client")))
}

func TestMetadataThatBreaksOffIsNoFinding(t *testing.T) {
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for _, document := range []string{"oauth-protected-resource", "oauth-authorization-server"} {
		for _, breakOff := range []http.HandlerFunc{hang, drop} {
			url := listen(t, func(w http.ResponseWriter, r *http.Request) {
				if !strings.Contains(r.URL.Path, document) {
					behindSignIn(tinyServer(nil))(w, r)
					return
				}
				answerWith(http.StatusOK, "Content-Type", "application/json", "{")(w, r)
				_ = http.NewResponseController(w).Flush()
				breakOff(w, r)
			})
			got := execute(t, "run", "--url", url, "--timeout", "300ms", "--only", "oauth.prm.document,oauth.as.metadata", "--revision", "2025-11-25")
			NewWithT(t).Expect(got).To(And(endWith(2, " 0 failed, 0 warned"), endWith(2, " undecided")))
		}
	}
}

func TestAFailedSignInIsStatedOnceAtTheTop(t *testing.T) {
	t.Setenv("CLIENT", "wrong")
	url := listen(t, behindSignIn(tinyServer(nil)))
	for _, only := range []string{"oauth.signin,oauth.prm,oauth.rs,mcp.ping", "mcp.ping"} {
		g, page := NewWithT(t), filepath.Join(t.TempDir(), "report.html")
		got := execute(t, strings.Fields("run --only "+only+" --html "+page+" "+asClient+" --url "+url)...)
		g.Expect(got).To(endWith(2, url+"\n\nERROR The sign-in failed\n  why    sign-in stopped at the token request"))
		g.Expect(strings.Count(got.Output, "sign-in stopped")).To(Equal(1), got.Output)
		g.Expect(os.ReadFile(page)).To(ContainSubstring("<h2>The sign-in failed</h2>"))
	}
}

func TestACrashAfterAFailedSignInIsStatedOnce(t *testing.T) {
	t.Setenv("CLIENT", "wrong")
	var crashed atomic.Bool
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if crashed.Swap(crashed.Load() || r.URL.Path == "/t") {
			panic(http.ErrAbortHandler)
		}
		behindSignIn(tinyServer(nil))(w, r)
	})
	file := filepath.Join(t.TempDir(), "report.json")
	g, got := NewWithT(t), execute(t, strings.Fields("run --json "+file+" "+asClient+" --url "+url)...)
	g.Expect(got.Output).To(ContainSubstring("\nERROR The server stopped serving during the run\n"))
	g.Expect(readReport(t, file).Results).NotTo(ContainElement(And(HaveField("Status", report.Error), HaveField("Outage", ""))), got.Output)
}
