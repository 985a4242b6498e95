package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func answerWith(status int, header, value, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(header, value)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func endless(mediaType, text string) http.HandlerFunc {
	chunk := strings.Repeat(text, 1+(64<<10)/len(text))
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, chunk)
		}
	}
}

// The time limit is short, so a busy machine may meet it before what a case is about. Both are undecided.
func TestAHostileServerGetsAVerdictAfterFewRequests(t *testing.T) {
	const stream = "text/event-stream"
	onList := func(handler http.HandlerFunc) http.HandlerFunc {
		return tinyServer(map[string]http.HandlerFunc{"tools/list": handler})
	}
	for name, handler := range map[string]http.HandlerFunc{
		"silence":                     hang,
		"silence after the handshake": onList(hang),
		"an endless body":             onList(endless("application/json", "[")),
		"endless comments":            onList(endless(stream, ": more\n\n")),
		"endless requests":            onList(endless(stream, `data: {"jsonrpc":"2.0","id":1,"method":"ping"}`+"\n\n")),
		"endless resumption":          answerWith(http.StatusOK, "Content-Type", stream, "id: 1\nretry: 1\n\n"),
		"deep nesting":                answerWith(http.StatusOK, "Content-Type", "application/json", strings.Repeat("[", 100000)),
		"a web page":                  answerWith(http.StatusOK, "Content-Type", "text/html", "<h1>\x1b[2JWelcome</h1>"),
		"a redirect to itself":        answerWith(http.StatusTemporaryRedirect, "Location", "/mcp", ""),
		"429 for an hour":             answerWith(http.StatusTooManyRequests, "Retry-After", "3600", ""),
		"a dropped connection":        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var requests atomic.Int32
			url := listen(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				handler(w, r)
			})
			g.Expect(execute(t, "run", "--url", url, "--timeout", "100ms")).To(
				And(endWith(2, " 0 failed"), HaveField("Output", Not(ContainSubstring("\x1b")))))
			g.Expect(requests.Load()).To(BeNumerically("<", 100))
		})
	}
}

func TestOneTimeoutIsCountedOnce(t *testing.T) {
	var stalled atomic.Bool
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("tools/list")) && stalled.CompareAndSwap(false, true) {
			hang(w, r)
			return
		}
		tinyServer(nil)(w, r)
	})
	NewWithT(t).Expect(execute(t, "run", "--url", url, "--timeout", "1s", "--only", "oauth,mcp.ping")).
		To(And(endWith(2, "1 passed"), HaveField("Output", Not(ContainSubstring("not run")))))
}

func TestInconclusiveChecksAreNamedAboveTheSummary(t *testing.T) {
	url := listen(t, answerWith(http.StatusTooManyRequests, "Retry-After", "3600", ""))
	NewWithT(t).Expect(execute(t, "run", "--url", url, "--only", "mcp.ping")).To(endWith(2, "skipped as inconclusive"))
}

func TestAServerThatIsDownIsUndecided(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	NewWithT(t).Expect(execute(t, "run", "--url", server.URL)).To(And(endWith(2, "connection refused"), endWith(2, "Nothing was tested")))
}

func TestSilenceOnDiscoverCostsALegacyServerOneWarning(t *testing.T) {
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"server/discover": hang}))
	NewWithT(t).Expect(execute(t, "run", "--url", url, "--timeout", "1s", "--only", "compat.era,mcp.discover,mcp.header,mcp.ping")).
		To(And(endWith(0, "WARN compat.era.probe"), endWith(0, "1 passed")))
}

func TestAHostileProgramGetsAVerdict(t *testing.T) {
	t.Setenv("SERVICE_TOKEN", testToken)
	for script, want := range map[string]OmegaMatcher{
		`echo "bad key $SERVICE_TOKEN" >&2; exit 3`: endWith(2, `(exit status 3); its stderr ends with "bad key [service_token-1]"`),
		`cat >/dev/null`: endWith(2, "no answer within the time limit"),
		`yes`:            endWith(1, "FAIL mcp.stdio.framing"),
	} {
		timeout := "10s"
		if strings.HasPrefix(script, "cat") {
			timeout = "100ms"
		}
		NewWithT(t).Expect(execute(t, "run", "--timeout", timeout, "--revision", "2025-11-25", "--", "sh", "-c", script)).To(want, script)
	}
}

func readOnlyTool(name, properties string) string {
	return fmt.Sprintf(`{"name":%q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":%s}}`, name, properties)
}

func listing(tools ...string) http.HandlerFunc {
	return answerWith(http.StatusOK, "Content-Type", "application/json", `{"jsonrpc":"2.0","id":1,"result":{"tools":[`+strings.Join(tools, ",")+`]}}`)
}

func TestAHugeSchemaIsNotTestedAndLeavesTheOtherToolsJudged(t *testing.T) {
	properties := func(count int) string {
		text := []byte(`{"p":{}`)
		for i := range count {
			text = fmt.Appendf(text, `,"p%d":{}`, i)
		}
		return string(text) + "}"
	}
	g, large := NewWithT(t), readOnlyTool("large", properties(5000))
	check := func(only string, list http.HandlerFunc) outcome {
		return execute(t, "run", "--revision", "2025-11-25", "--only", only, "--url", listen(t, tinyServer(map[string]http.HandlerFunc{"tools/list": list})))
	}
	g.Expect(check("mcp.tools.input-schema", listing(large))).To(endWith(2, "large cannot be checked: the schema has more than 5000 objects"))

	list := listing(readOnlyTool("huge", properties(500_000)), large, readOnlyTool("wrong", `{"a":{"type":"text"}}`))
	got := check("mcp.tools.input-schema,mcp.http.version-header", list)
	g.Expect(got).To(endWith(1, "wrong: at /properties/a/type"))
	g.Expect(got.Output).To(MatchRegexp(`probe: POST .*"method":"tools/list"`), "a server may treat ping in another way")
}

// shellServer speaks 2025-11-25 on stdio. The first patterns are its own, and answer writes a member for the line's id.
func shellServer(t *testing.T, patterns string) string {
	return fileWith(t, `version=2025-11-25
answer() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
while read -r line; do
	id=${line#*'"id":'}; id=${id%%[,\}]*}
	case $line in
	`+patterns+`
	*'"initialize"'*) greeted=1
		answer '"result":{"protocolVersion":"'$version'","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*'"method":"tools/list"'*) answer '"result":{"tools":[]}' ;;
	esac
done
`)
}

func TestALateResultForAMalformedLineFailsAmongIgnoredOnes(t *testing.T) {
	server := shellServer(t, `*'"1.1"'*) (sleep 0.15; answer '"result":{"tools":[]}') & ;;`)
	got := execute(t, "run", "--revision", "2025-11-25", "--only", "mcp.rpc.malformed", "--", "sh", server)
	NewWithT(t).Expect(got).To(endWith(1, `error -32600 for "jsonrpc":"1.1"`))
}

func TestAnEarlyRequestIsNotBlamedOnTheVersionThatAServerOffers(t *testing.T) {
	server := shellServer(t, `*'"tools/list"'*) [ "$greeted" ] || version=2025-03-26; answer '"result":{"tools":[]}' ;;`)
	got := execute(t, "run", "--revision", "2025-11-25", "--only", "mcp.init.early-request,mcp.init.version", "--", "sh", server)
	NewWithT(t).Expect(got).To(endWith(0, "1 passed, 0 failed, 0 warned"))
}

func TestALargeResultThatIsNotKeptIsStillJudgedByItsShape(t *testing.T) {
	text := `{"type":"text","text":"` + strings.Repeat("a", 9<<20) + `"}`
	second := `{"name":"second","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"},"outputSchema":{"type":"object"}}`
	var calls atomic.Int32
	url := listen(t, tinyServer(map[string]http.HandlerFunc{
		"tools/list": listing(strings.Replace(second, "second", "first", 1), second),
		"tools/call": func(w http.ResponseWriter, r *http.Request) {
			result := `{"content":[` + text + `],"structuredContent":{}}`
			if calls.Add(1) == 2 {
				result = `{"content":[` + text + `,{"type":"image","data":""}]}`
			}
			answerWith(http.StatusOK, "Content-Type", "application/json", `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)(w, r)
		},
	}))
	got := execute(t, "run", "--revision", "2025-11-25", "--only", "mcp.rpc.schema,mcp.tools.output-schema", "--url", url)
	NewWithT(t).Expect(got).To(And(endWith(1, "result.content[1].mimeType is missing"), endWith(1, "outputSchema of second")))
}
