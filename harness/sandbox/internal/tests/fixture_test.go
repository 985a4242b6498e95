package tests

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/sandbox"
)

// fixture is a sandbox and the clients that talk to it.
type fixture struct {
	*WithT
	*sandbox.Sandbox
	t    *testing.T
	http *http.Client
}

func start(t *testing.T, options sandbox.Options) *fixture {
	t.Parallel()
	f := &fixture{WithT: NewWithT(t), Sandbox: must(sandbox.Start(t.Context(), options)), t: t, http: wire.NewClient(wire.Options{})}
	t.Cleanup(func() { f.Expect(f.Close()).To(Succeed()) })
	return f
}

func (f *fixture) origin() string { return strings.TrimSuffix(f.URL, "/mcp") }

// connect opens a session with the bearer token.
func (f *fixture) connect() *mcp.Client {
	return must(mcp.Connect(f.t.Context(), mcp.Config{URL: f.URL, Token: f.Token(), Revision: mcp.Rev20251125}))
}

// signIn opens a session through OAuth.
func (f *fixture) signIn() *mcp.Client { return f.signInWith(f.Authorize) }

func (f *fixture) signInWith(authorize func(context.Context, string) (url.Values, error)) *mcp.Client {
	transport := &oauth.Transport{
		Endpoint: f.URL, HTTP: f.http, Authorize: authorize,
		Identity: oauth.Identity{Name: "Test", RedirectURI: "http://127.0.0.1/callback"},
	}
	return must(mcp.Connect(f.t.Context(), mcp.Config{URL: f.URL, HTTP: &http.Client{Transport: transport}, Revision: mcp.Rev20251125}))
}

// ping asks once: it does not replace a session that has ended.
func (f *fixture) ping(client *mcp.Client) int {
	return must(client.Send(f.t.Context(), client.Request("ping", nil))).Status
}

// pingCarelessly breaks client.http.accept.
func (f *fixture) pingCarelessly(client *mcp.Client, accept string) {
	request := client.Request("ping", nil)
	request.Header.Set("Accept", accept)
	must(client.Send(f.t.Context(), request))
}

// propose creates a lead and asks to delete it.
func (f *fixture) propose(client *mcp.Client, title string) (lead mcp.Object) {
	var created struct {
		Value struct {
			ID string `json:"id"`
		} `json:"value"`
	}
	try(must(client.CallTool(f.t.Context(), "lead__create", mcp.Object{"title": title})).Decode(&created))
	lead = mcp.Object{"id": created.Value.ID}
	f.Expect(must(client.CallTool(f.t.Context(), "lead__delete", lead)).Text()).To(ContainSubstring("approval_required"))
	return lead
}

func (f *fixture) exists(client *mcp.Client, lead mcp.Object) bool {
	return !must(client.CallTool(f.t.Context(), "lead__get", lead)).IsError
}

func (f *fixture) do(request wire.Request) *wire.Response {
	return must(wire.Do(f.t.Context(), f.http, request))
}

// read gets the page, or something below it.
func (f *fixture) read(path string) string {
	response := f.do(wire.Request{URL: f.PageURL + path})
	f.Expect(response.Status).To(Equal(http.StatusOK), path)
	return string(response.Body)
}

// trail lists the exchanges since Clear as "200 /mcp".
func (f *fixture) trail() []string {
	var trail []string
	for _, e := range f.Conversation() {
		path, _, _ := strings.Cut(strings.TrimPrefix(e.URL, f.origin()), "?")
		trail = append(trail, fmt.Sprint(e.Status, " ", path))
	}
	return trail
}

// rule is what the page says of a requirement.
func (f *fixture) rule(id string) string {
	return regexp.MustCompile(`(?s)<details id="` + id + `".*?</details>`).FindString(f.read(""))
}

// dial opens a session as a program of that name, on connections of its own.
func (f *fixture) dial(program string) *mcp.Client {
	web := wire.NewClient(wire.Options{Origin: f.URL, Header: http.Header{"User-Agent": {program}}})
	return must(mcp.Connect(f.t.Context(), mcp.Config{URL: f.URL, Token: f.Token(), Revision: mcp.Rev20251125, HTTP: web}))
}

func (f *fixture) press(address, form string, header http.Header) *wire.Response {
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	return f.do(wire.Request{Method: http.MethodPost, URL: address, Header: header, Body: []byte(form)})
}

func try(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	try(err)
	return value
}
