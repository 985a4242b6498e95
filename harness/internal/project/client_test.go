package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func saved(t *testing.T, path, text string) string {
	NewWithT(t).Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func TestEachClientsFormGivesTheSameServer(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("KEY", "k")
	t.Setenv("HOME", t.TempDir())
	const entry = `{"s": {"command": "node", "args": ["a.js", 80, "${NO_SUCH:-x}"], "env": {"A": "${KEY}", "B": "${env:KEY}"}}}`
	const claude = `{"mcpServers": ` + entry + `}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(claude)
	for _, row := range [][2]string{
		{".mcp.json", claude},
		{".cursor/mcp.json", "\uFEFF" + claude},
		{"utf16.json", utf16},
		{".vscode/mcp.json", "// servers\r\n{\"inputs\": [], /* ours */ \"servers\": " + entry + ",\r\n} // end"},
		{".vscode/settings.json", `{"editor.tabSize": 2, "mcp": {"servers": ` + entry + `}}`},
		{".claude.json", `{"projects": {"/elsewhere": {"mcpServers": {"t": {}}}, "` + folder + `": ` + claude + `}}`},
	} {
		NewWithT(t).Expect(FromClient(saved(t, filepath.Join(folder, row[0]), row[1]), "", nil)).To(Equal(Server{
			Command: []string{"node", "a.js", "80", "x"}, Env: []string{"A=k", "B=k"}, Dir: folder,
		}), row[0])
	}
}

func TestAnEditorsOwnVariablesAndFileOfVariablesAreRead(t *testing.T) {
	folder := t.TempDir()
	saved(t, filepath.Join(folder, ".env"), "# keys\nA='from file'\n")
	path := saved(t, filepath.Join(folder, ".vscode/mcp.json"),
		`{"servers": {"s": {"command": "${workspaceFolder}/run", "cwd": "sub", "envFile": "${workspaceFolder}/.env"}}}`)
	NewWithT(t).Expect(FromClient(path, "s", nil)).To(Equal(Server{Command: []string{folder + "/run"}, Env: []string{"A=from file"}, Dir: folder + "/sub"}))
}

func TestASyntaxErrorDoesNotQuoteTheValue(t *testing.T) {
	for _, value := range []string{`Hunter22`, `"Hunter22\q"`, "\"Hunter22,\n\"B\": \"c\""} {
		path := saved(t, filepath.Join(t.TempDir(), "mcp.json"), `{"servers": {"a": {"env": {"KEY": `+value+`}}}}`)
		NewWithT(t).Expect(FromClient(path, "", nil)).Error().To(MatchError(And(ContainSubstring("line 1, column 35"), Not(ContainSubstring("Hunter22")))))
	}
}

func TestAConfigurationThatCannotBeUsedSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                              "there is no server",
		`{"servers": {"a": {}, "b": {}}}`: `choose one of ["a" "b"] with --server`,
		`{"servers": {"a": {}}}`:          `either "url" or "command"`,
		`{"servers": {"a": {"type": "sse", "url": "u"}}}`:     "only Streamable HTTP and stdio",
		`{"servers": {"a": {"command": "c", "args": "x"}}}`:   `the value at "/args" has the wrong type`,
		`{"servers": {"a": {"url": "${config:my.address}"}}}`: "is not a reference to a variable",
		"{\n\"servers\" {}}":       "line 2",
		strings.Repeat("[", 1<<20): "more than 100000",
	} {
		NewWithT(t).Expect(FromClient(saved(t, filepath.Join(t.TempDir(), "mcp.json"), text), "", nil)).Error().To(MatchError(ContainSubstring(want)))
	}
}
