package server_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server"
	"example.com/mcpconform/server/internal/store/storetest"
)

func open(tb testing.TB, config server.Config) *server.Server {
	tb.Helper()
	srv, err := server.New(tb.Context(), config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = srv.Close() })
	return srv
}

// openWithAgent returns a server, and the token of an agent that holds groups.
func openWithAgent(tb testing.TB, config server.Config, groups ...string) (*server.Server, string) {
	tb.Helper()
	srv := open(tb, config)
	if err := srv.CreateAccount(tb.Context(), server.Account{Name: "owner", Groups: groups, Password: "nobody signs in with it"}); err != nil {
		tb.Fatal(err)
	}
	token, err := srv.AgentToken(tb.Context(), "owner", groups, "test")
	if err != nil {
		tb.Fatal(err)
	}
	return srv, token
}

func send(tb testing.TB, handler http.Handler, method, path, token, body string, header ...string) *httptest.ResponseRecorder {
	tb.Helper()
	r := httptest.NewRequestWithContext(tb.Context(), method, "http://localhost"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

const initializeBatching = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}`

// FuzzJSONRPC wants well-formed replies and no internal error, whatever comes in.
func FuzzJSONRPC(f *testing.F) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	for _, seed := range []string{
		initializeBatching,
		`{"jsonrpc":"2.0","id":"a\"\u2028","method":"ping"}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":1,"result":{}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":7}}`,
		`{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{` + meta + `}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lead__list","arguments":{"limit":1},` + meta + `}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lead__create","arguments":{"title":"a\nb","é":1}}}`,
		`[{"jsonrpc":"2.0","id":1,"method":"ping"},7,null,{"jsonrpc":"2.0","method":"x"}]`,
		`{"jsonrpc":"2.0","id":1.5,"method":"ping","params":[]}`, `{"id":1,"id":2}`, `[]`, `[{}`, `[{},]`, `null`, "\xff", ``,
	} {
		f.Add(seed)
	}
	srv, token := openWithAgent(f, server.Config{DatabaseURL: "memory:"}, "crm.user")
	f.Fuzz(func(t *testing.T, text string) {
		var out bytes.Buffer
		if err := srv.ServeStdio(t.Context(), token, strings.NewReader(initializeBatching+"\n"+text), &out); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			checkReplies(t, line)
		}
		session := send(t, srv, http.MethodPost, "/mcp", token, initializeBatching).Header().Get("Mcp-Session-Id")
		w := send(t, srv, http.MethodPost, "/mcp", token, text, "Mcp-Session-Id", session)
		if w.Code != http.StatusAccepted && w.Code != http.StatusRequestEntityTooLarge {
			checkReplies(t, w.Body.Bytes())
		}
	})
}

func checkReplies(t *testing.T, text []byte) {
	t.Helper()
	if jsontext.Value(text).Kind() != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	var replies []struct {
		JSONRPC string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Result  jsontext.Value `json:"result"`
		Error   *struct {
			Code int `json:"code"`
		} `json:"error"`
	}
	if err := json.Unmarshal(text, &replies); err != nil || len(replies) == 0 {
		t.Fatalf("unreadable reply %s: %v", text, err)
	}
	for _, reply := range replies {
		failed := reply.Error != nil
		if reply.JSONRPC != "2.0" || reply.ID == nil || failed == (reply.Result.Kind() == '{') || failed && reply.Error.Code == -32603 {
			t.Fatalf("bad reply %s", text)
		}
	}
}

func TestWarmReadsWriteNothing(t *testing.T) {
	config := server.DefaultConfig()
	config.DatabaseURL = storetest.SQLiteURL(t)
	start := time.Now()
	config.Clock = func() time.Time { return start }
	srv, token := openWithAgent(t, config, "base.user")
	session := send(t, srv, http.MethodPost, "/mcp", token, initializeBatching).Header().Get("Mcp-Session-Id")
	call := func(params string) {
		w := send(t, srv, http.MethodPost, "/mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`, "Mcp-Session-Id", session)
		if !strings.Contains(w.Body.String(), "NAME_1") {
			t.Fatalf("got %d %s", w.Code, w.Body)
		}
	}
	writeLog := func() []byte {
		content, err := os.ReadFile(strings.TrimPrefix(config.DatabaseURL, "sqlite://") + "-wal")
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	call(`{"name":"party__create","arguments":{"name":"Acme"}}`)
	before := writeLog()
	for range 5 {
		call(`{"name":"party__list"}`)
	}
	if !bytes.Equal(before, writeLog()) {
		t.Error("the database was written to")
	}
}

func TestDatabaseOfANewerReleaseIsRefused(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		if _, err := storetest.Open(t, url).Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)"); err != nil {
			t.Fatal(err)
		}
		_, err := server.New(t.Context(), server.Config{DatabaseURL: url, SecretKey: strings.Repeat("0", 64)})
		if err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got %v", err)
		}
	})
}
