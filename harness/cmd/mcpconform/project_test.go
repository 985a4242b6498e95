package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

// inProject moves to a new folder with the files, given as name and content in turn.
func inProject(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(files[i]), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(files[i], []byte(files[i+1]), 0o600)).To(Succeed())
	}
}

func projectServer(t *testing.T, options ...testserver.Option) string {
	server := testserver.New(options...)
	listener := httptest.NewServer(testserver.AtPath(server.Handler()))
	t.Cleanup(func() {
		server.Close()
		listener.CloseClientConnections()
		listener.Close()
	})
	return listener.URL + testserver.Path
}

// runCases runs the checks of a project file that has the text below its address.
func runCases(t *testing.T, url, text string, flags ...string) outcome {
	inProject(t, "mcpconform.toml", fmt.Sprintf("url = %q\nonly = 'project'\n%s", url, text))
	return execute(t, append([]string{"run"}, flags...)...)
}

func TestEachExpectationOfACaseCanPassAndFail(t *testing.T) {
	url := projectServer(t)
	const echo, add = "tool = 'echo'\narguments = { text = 'Paris' }\n", "tool = 'add'\narguments = { a = 1, b = 2 }\n"
	for _, row := range []struct{ request, holds, breaks, shown string }{
		{echo, "text = 'Paris'", "text = 'Lyon'", `+ "Paris"`},
		{echo, "contains = ['Pa', 'is']", "contains = ['Pa', 'Lyon']", `contains "Lyon"`},
		{add, "structured = { sum = 3 }", "structured = { sum = 4 }", "+ structured.sum = 3"},
		{echo, "", "error = true", "an error"},
		{"tool = 'fail'\n", "error = true", "", "isError"},
		{"resource = 'test://nothing'\n", "error = -32002", "error = -32603", "error -32603"},
		{"resource = '" + testserver.TextURI + "'\n", "contains = 'Welcome'", "contains = 'Bye'", "Welcome to the test server."},
		{"error = true\n", "tool = 'fail'", "tool = 'fial'", "a tool named fial"},
		{"error = true\n", "tool = 'fail'", "prompt = 'fial'", "a prompt named fial"},
		{"answer = 'decline'\n", "tool = 'ask_user'", echo, "an elicitation to answer"},
		{"revision = 2026-07-28\nanswer = 'cancel'\ntool = 'ask_user'\n", "contains = 'cancel'", "contains = 'decline'", "cancel"},
	} {
		start := "[[case]]\nname = 'my case'\n" + row.request
		g := NewWithT(t)
		g.Expect(runCases(t, url, start+row.holds)).To(endWith(0, "1 passed"), row.holds)
		g.Expect(runCases(t, url, start+row.breaks)).To(And(endWith(1, row.shown), endWith(1, "my case")), row.breaks)
	}
}

func TestACaseAnswersAnElicitationThatComesOnTheGETStream(t *testing.T) {
	url := projectServer(t, testserver.Outgoing(func(m *testserver.Message, send func(*testserver.Message)) {
		if m.Method() == "elicitation/create" {
			m.Stream = m.Session.Standalone()
		}
		send(m)
	}))
	const asks = "[[case]]\nname = 'asks'\nrevision = 2025-11-25\ntool = 'ask_user'\nanswer = 'cancel'\ncontains = 'cancel'"
	NewWithT(t).Expect(runCases(t, url, asks)).To(endWith(0, "1 passed"))
}

func TestACaseDoesNotPassOnAnAnswerThatItsToolNeverGave(t *testing.T) {
	for _, row := range []struct {
		status                    int
		answer, expectation, want string
	}{
		{404, `"error":{"code":-32001,"message":"Session not found"}`, "error = true", "refusal of the request as such"},
		{413, `"error":{"code":-32000,"message":"Too large"}`, "error = true", "refusal of the request as such"},
		{200, `"error":{"code":-32601,"message":"No such method"}`, "error = true", "refusal of the request as such"},
		{200, `"result":{"resultType":"task"}`, "error = true", "an error"},
		{200, `"result":{}`, "", "a result with content"},
		{200, `"result":null`, "text = ''", "a result with content"},
		{413, `"error":{"code":-32000,"message":"Too large"}`, "error = -32000", ""},
		{400, `"error":{"code":-32602,"message":"Bad argument"}`, "error = true", ""},
		{200, `"result":{"content":[]}`, "", ""},
	} {
		server := testserver.New()
		t.Cleanup(server.Close)
		handler := testserver.AtPath(server.Handler())
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); shape.Text(body, "method") != "tools/call" {
				r.URL.Path = testserver.Path
				handler.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(row.status)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, shape.Member(body, "id"), row.answer)
		})
		want := endWith(0, "1 passed")
		if row.want != "" {
			want = endWith(1, row.want)
		}
		NewWithT(t).Expect(runCases(t, url, "[[case]]\nname = 'a'\ntool = 'echo'\n"+row.expectation)).To(want, row.answer)
	}
}

func TestAClientsMissingFolderIsNamed(t *testing.T) {
	inProject(t, ".mcp.json", `{"mcpServers":{"a":{"command":"sh","cwd":"gone"}}}`)
	NewWithT(t).Expect(execute(t, "run", "--mcp-json", ".mcp.json")).To(endWith(2, "gone: no such file"))
}

func TestCasesAreInEveryReport(t *testing.T) {
	runCases(t, projectServer(t), "json = 'r.json'\njunit = 'r.xml'\nhtml = 'r.html'\nsarif = 'r.sarif'\n[[case]]\nname = 'my case'\ntool = 'fail'")
	for _, name := range []string{"r.json", "r.xml", "r.html", "r.sarif"} {
		NewWithT(t).Expect(os.ReadFile(name)).To(ContainSubstring("my case"), name)
	}
}

func TestACaseRunsOnceAndOtherRulesWatchItsTraffic(t *testing.T) {
	var calls atomic.Int32
	url := projectServer(t, testserver.Method("tools/call", func(c *testserver.Call, next testserver.Handler) (testserver.Object, error) {
		if c.Params.Text("name") != testserver.ChangingTool {
			return next(c)
		}
		calls.Add(1)
		return testserver.Object{"resultType": "complete", "content": []testserver.Object{{"type": "text"}}}, nil
	}))
	const change = "[[case]]\nname = 'changes'\ntool = 'change'"
	g := NewWithT(t)
	g.Expect(runCases(t, url, change, "--only", "mcp.rpc.schema", "--skip", "project.case")).To(endWith(0, " passed"))
	g.Expect(calls.Load()).To(BeZero())
	g.Expect(runCases(t, url, change, "--only", "mcp.rpc.schema")).To(endWith(1, "rerun  mcpconform run --only mcp.rpc.schema --revision 2025-11-25\n"))
	g.Expect(runCases(t, url, change, "--only", "mcp.rpc.schema,project")).To(endWith(1, "mcp.rpc.schema"))
	g.Expect(calls.Load()).To(BeEquivalentTo(2))
}

func TestEveryFlagIsAKeyAndBeatsIt(t *testing.T) {
	url := projectServer(t, testserver.TwoUsers)
	t.Setenv("RIGHT", testserver.FirstToken)
	t.Setenv("WRONG", "not-the-token")
	g := NewWithT(t)
	const echo = "\n[[case]]\nname = 'echoes'\ntool = 'echo'\narguments = { text = '$${RIGHT}' }\ntext = '${RIGHT}'"
	g.Expect(runCases(t, url, "token-env = 'RIGHT'"+echo)).To(endWith(0, "1 passed"))
	g.Expect(runCases(t, url, "header = 'Authorization: Bearer ${RIGHT}'"+echo)).To(endWith(0, "1 passed"))
	g.Expect(runCases(t, url, "token-env = 'RIGHT'"+echo, "--token-env", "WRONG")).To(endWith(2, "401"))
	g.Expect(runCases(t, "${UNSET}", "token-file = 'none'\nstart = ['false']"+echo, "--url", url, "--token-env", "RIGHT")).To(endWith(0, "1 passed"))

	runCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		inProject(t, "mcpconform.toml", fmt.Sprintf("%s = {}\nzzz = 1", flag.Name))
		g.Expect(execute(t, "run").Output).To(And(ContainSubstring(`:2: unknown key "zzz"`), Not(ContainSubstring(":1: unknown"))))
	})
}

func TestAProjectFileWithoutAServerDoesNotCheckTheReferenceServerInstead(t *testing.T) {
	inProject(t, "mcpconform.toml", "")
	NewWithT(t).Expect(execute(t, "run")).To(endWith(2, "must name the server"))
}

func TestPathsLeadFromTheProjectFile(t *testing.T) {
	inProject(t, "sub/p.toml", fmt.Sprintf("url = %q\nonly = 'mcp.ping'\njson = 'r.json'", projectServer(t)))
	NewWithT(t).Expect(execute(t, "run", "--config", "sub/p.toml")).To(endWith(0, " passed"))
	NewWithT(t).Expect("sub/r.json").To(BeARegularFile())
	NewWithT(t).Expect(execute(t, "run", "--config", "p.toml")).To(endWith(2, "open p.toml"))
}

func TestAMistakeInTheProjectFileIsNamedWithItsLine(t *testing.T) {
	url := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	const named = "[[case]]\nname = 'a'\ntool = 't'\n"
	for text, want := range map[string]string{
		"token_env = 'A'":                         `mcpconform.toml:3: unknown key "token_env"; the nearest is "token-env"`,
		"token = 'A'":                             `the nearest is "token-env"`,
		"start = ['npm start --key Hunter22']":    "give each argument by itself",
		"start = ['KEY=Hunter22', 'npm']":         "set variables in the environment",
		"[[cases]]":                               `:3: unknown key "cases"; the nearest is "case"`,
		named + "\n" + named + "args = {}":        `:10: unknown key "args" in a case; the nearest is "arguments"`,
		named + "strict = true":                   ":6: strict is no key of a case; move it above",
		"[case]\nname = 'a'":                      ":3: each case begins with [[case]]",
		named + named:                             `:6: an earlier case is named "a" too`,
		named + "prompt = 'p'":                    ":3: the case needs exactly one of",
		named + "contains = ''":                   ":6: contains must be",
		named + "error = 'no'":                    ":6: error must be true or a JSON-RPC code",
		named + "arguments.a = nan":               ":6: arguments cannot be written as JSON",
		named + "role = 'fast'":                   ":6: role must be one of",
		"timeout = 5":                             ":3: timeout: time: missing unit",
		"html = ['a', 'b']":                       ":3: html takes one value",
		"start = 'npm start'":                     ":3: start must be a list of strings",
		"command = ['node']":                      "exactly one of url, command and mcp-json",
		"header = 'X-Api-Key: Hunter22'":          ":3: header holds a secret",
		"env = { API_KEY = 'Hunter22' }":          ":3: env: API_KEY holds a secret",
		"header = 'X-Api-Key: ${NO_SUCH_SECRET}'": ":3: ${NO_SUCH_SECRET} needs the variable NO_SUCH_SECRET",
		"write-baseline = 'b'":                    ":3: write-baseline belongs on the command line",
		"snapshot = 's.json'":                     "`mcpconform snapshot` writes it",
		"strict =\u00a0true":                      "the line has a no-break space",
		"strict = yes":                            "mcpconform.toml:3: toml:",
	} {
		NewWithT(t).Expect(runCases(t, url, text)).To(And(endWith(2, want), Not(endWith(2, "Hunter22"))), text)
	}
}

func TestAStartedServerThatDiesOrNeverAnswersShowsItsOutput(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	closed := fmt.Sprintf("http://%s/mcp", listener.Addr())
	g.Expect(listener.Close()).To(Succeed())
	t.Setenv("DB_PASSWORD", "Hunter22")

	g.Expect(runCases(t, closed, `start = ['sh', '-c', 'echo no $WHAT for $DB_PASSWORD >&2; exit 3']`+"\nenv.WHAT = 'database'")).
		To(endWith(2, "(exit status 3) before the server answered; its last output:\n  | no database for ["))
	g.Expect(runCases(t, closed, "start-timeout = '300ms'\nstart = ['sh', '-c', 'echo compiling; sleep 60']")).
		To(And(endWith(2, "did not answer within 300ms"), endWith(2, "| compiling")))
	g.Expect(runCases(t, projectServer(t), "start = ['true']")).To(endWith(2, "something already answers"))
}

func TestInitWritesAFileThatPassesAndNeverOverwritesOne(t *testing.T) {
	url := projectServer(t, testserver.TwoUsers)
	inProject(t)
	g := NewWithT(t)
	g.Expect(execute(t, "init", "--url", url)).To(endWith(2, ""))
	g.Expect(execute(t, "init", "--url", url, "--header", "Authorization: Bearer "+testserver.FirstToken)).To(endWith(0, "MCP_AUTHORIZATION"))
	written, _ := os.ReadFile("mcpconform.toml")
	g.Expect(string(written)).To(And(
		ContainSubstring("[[case]]\nname = \"add works\"\ntool = \"add\"\narguments = { a = "),
		ContainSubstring("#   change: not marked read-only"), Not(ContainSubstring(testserver.FirstToken)),
	))
	written = bytes.ReplaceAll(written, []byte("# contains"), []byte("contains"))
	g.Expect(os.WriteFile("mcpconform.toml", written, 0o600)).To(Succeed())
	t.Setenv("MCP_AUTHORIZATION", "Bearer "+testserver.FirstToken)
	g.Expect(execute(t, "run", "--only", "project")).To(endWith(0, fmt.Sprint(strings.Count(string(written), "[[case]]"), " passed")))
	g.Expect(execute(t, "init", "--url", url)).To(endWith(2, "exists"))
	g.Expect(os.ReadFile("mcpconform.toml")).To(Equal(written))
}

func TestASnapshotIsStableAndABreakingChangeFailsDiffAndRun(t *testing.T) {
	original := projectServer(t)
	withoutEcho := projectServer(t, testserver.Method("tools/list", func(*testserver.Call, testserver.Handler) (testserver.Object, error) {
		return testserver.Object{"tools": []testserver.Object{}}, nil
	}))
	inProject(t, "mcpconform.toml", fmt.Sprintf("url = %q\nonly = 'project'\nsnapshot = 'old.json'", original))
	g := NewWithT(t)
	g.Expect(execute(t, "snapshot")).To(endWith(0, "Wrote old.json in 2025-11-25"))
	g.Expect(os.ReadFile("old.json")).To(BeEquivalentTo(execute(t, "snapshot", "--output", "-").Output))
	g.Expect(execute(t, "run")).To(endWith(0, "1 passed"))
	g.Expect(execute(t, "run", "--url", withoutEcho, "--revision", "2025-06-18")).To(endWith(1, "tool echo: was removed"))

	g.Expect(execute(t, "snapshot", "--url", withoutEcho, "--output", "new.json")).To(endWith(0, "tools 0"))
	g.Expect(execute(t, "diff", "old.json", "new.json")).To(endWith(1, "Breaking\n  tool add: was removed"))
	g.Expect(execute(t, "diff", "new.json", "old.json")).To(endWith(0, "Compatible\n  tool add: was added"))
	g.Expect(execute(t, "diff", "old.json", "mcpconform.toml")).To(endWith(2, "mcpconform.toml: line 1"))
}

func TestNoSecretReachesASnapshotOrLooksLikeABreakingChange(t *testing.T) {
	listing := func(key string) string {
		t.Setenv("API_KEY", key)
		return projectServer(t, testserver.Method("tools/list", func(*testserver.Call, testserver.Handler) (testserver.Object, error) {
			argument := testserver.Object{"default": key, "enum": []string{key, "none"}, "examples": []int{48151623}}
			schema := testserver.Object{"type": "object", "properties": testserver.Object{"a": argument}, "required": []string{"a"}}
			tool := testserver.Object{"name": "t", "description": "Uses " + key, "inputSchema": schema, "_meta": testserver.Object{key: true}}
			return testserver.Object{"tools": []testserver.Object{tool}}, nil
		}))
	}
	t.Setenv("PIN", "48151623")
	t.Setenv("AUTH", "required")
	inProject(t)
	g := NewWithT(t)
	g.Expect(execute(t, "snapshot", "--url", listing("Hunter22"), "--output", "s.json")).To(endWith(0, "has [secret] in its place"))
	g.Expect(os.ReadFile("s.json")).To(And(ContainSubstring("Uses [secret]"), ContainSubstring(`"required"`), Not(MatchRegexp("Hunter22|48151623"))))
	compare := []string{"run", "--url", listing("Replaced33"), "--only", "project", "--snapshot", "s.json"}
	g.Expect(execute(t, compare...)).To(endWith(0, "1 passed"))
	t.Setenv("API_KEY", "")
	g.Expect(execute(t, compare...)).To(endWith(0, "0 failed, 1 warned"))
}

func TestAListThatFailsLeavesTheSnapshotAsItWas(t *testing.T) {
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"tools/list": http.NotFound}))
	kept := fileWith(t, "kept")
	NewWithT(t).Expect(execute(t, "snapshot", "--url", url, "--output", kept)).To(endWith(2, "tools/list"))
	NewWithT(t).Expect(os.ReadFile(kept)).To(BeEquivalentTo("kept"))
}

func TestAClientsConfigurationNamesTheServerAndItsTokenStaysSecret(t *testing.T) {
	url := projectServer(t, testserver.TwoUsers)
	inProject(t, ".vscode/mcp.json", fmt.Sprintf(`{"servers":{"a":{"url":%q,"headers":{"Authorization":"Bearer ${input:my-token}"}},"b":{}}}`, url))
	run := []string{"run", "--only", "mcp.ping", "--json", "r.json", "--mcp-json", ".vscode/mcp.json", "--server", "a"}
	g := NewWithT(t)
	g.Expect(execute(t, run...)).To(endWith(2, "needs the variable MY_TOKEN"))
	t.Setenv("OTHER", testserver.SecondToken)
	g.Expect(execute(t, append(run, "--token-env", "OTHER")...)).To(endWith(0, " passed"))
	t.Setenv("MY_TOKEN", testserver.FirstToken)
	g.Expect(execute(t, run...)).To(endWith(0, " passed"))
	g.Expect(os.ReadFile("r.json")).NotTo(ContainSubstring(testserver.FirstToken))
}
