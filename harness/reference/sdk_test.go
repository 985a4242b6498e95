package reference_test

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/peers"
	"example.com/mcpconform/server"
)

func TestOfficialClientListsAndCallsTools(t *testing.T) {
	program := peers.Build(t, "sdkclient")
	transports := map[string]func(*testing.T, *server.Server, string) []string{"http": overHTTP, "stdio": overStdio}
	for name, transport := range transports {
		for _, revision := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"} {
			t.Run(name+"/"+revision, func(t *testing.T) {
				srv, token := speakingOnly(t, revision)
				useTools(t, program, transport(t, srv, token), revision)
			})
		}
	}
}

// speakingOnly returns a server, and the token of an agent.
func speakingOnly(t *testing.T, revision string) (*server.Server, string) {
	g, groups := NewWithT(t), []string{"base.user"}
	srv, err := server.New(t.Context(), server.Config{DatabaseURL: "memory:", MCPRevisions: []string{revision}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(srv.Close()).To(Succeed()) })
	g.Expect(srv.CreateAccount(t.Context(), server.Account{Name: "owner", Groups: groups, Password: "nobody signs in with it"})).To(Succeed())
	token, err := srv.AgentToken(t.Context(), "owner", groups, "test")
	g.Expect(err).NotTo(HaveOccurred())
	return srv, token
}

func useTools(t *testing.T, program string, args []string, revision string) {
	t.Helper()
	cases := []struct {
		arguments, want string
		isError         bool
	}{
		{`{"name":"Acme"}`, `"name":"NAME_1"`, false},
		{`{"name":"NAME_1"}`, `"name":"NAME_2"`, false},
		{`{}`, "party.name is required", true},
	}
	for _, c := range cases {
		args = append(args, "party__create", c.arguments)
	}
	got := peers.RunClient(t, program, args...)
	if got.Revision != revision {
		t.Errorf("agreed on %s", got.Revision)
	}
	if !slices.Contains(got.Tools, "party__create") {
		t.Errorf("listed %v", got.Tools)
	}
	for i, c := range cases {
		if call := got.Calls[i]; !strings.Contains(call.Text, c.want) || call.IsError != c.isError || call.Structured == nil {
			t.Errorf("%s: got %+v", c.arguments, call)
		}
	}
}

func overHTTP(t *testing.T, srv *server.Server, token string) []string {
	web := httptest.NewServer(srv)
	t.Cleanup(web.Close)
	return []string{"-token", token, web.URL + "/mcp"}
}

func overStdio(t *testing.T, srv *server.Server, token string) []string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = errors.Join(srv.ServeStdio(context.WithoutCancel(t.Context()), token, conn, conn), conn.Close())
		}
		done <- err
	}()
	t.Cleanup(func() {
		if err := errors.Join(listener.Close(), <-done); err != nil {
			t.Error(err)
		}
	})
	return []string{listener.Addr().String()}
}
