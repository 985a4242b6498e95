package authorization_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/scenarios/authorization"
)

const (
	authorize = "/oauth/authorize"
	register  = "/oauth/register"
	token     = "/oauth/token"
	revoke    = "/oauth/revoke"
)

// rig is the reference server behind a proxy that a test can make misbehave.
type rig struct {
	*WithT
	t      *testing.T
	server *reference.Server
	person reference.Person
	proxy  fault.Proxy
}

func newRig(t *testing.T, configure func(*reference.Config)) *rig {
	r := &rig{WithT: NewWithT(t), t: t}
	lab, err := reference.Open(t.Context(), "sqlite")
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { r.Expect(lab.Close()).To(Succeed()) })
	r.server, err = lab.Start(t.Context(), reference.Options{Configure: configure, Front: r.proxy.Front})
	r.Expect(err).NotTo(HaveOccurred())
	r.person, err = r.server.NewPerson(t.Context(), "crm.user")
	r.Expect(err).NotTo(HaveOccurred())
	return r
}

func (r *rig) target() *harness.Target {
	target := &harness.Target{URL: r.server.Endpoint(), HTTP: wire.NewClient(wire.Options{})}
	target.SignIn = login.NewSession(login.Config{
		Endpoint: target.URL, HTTP: target.HTTP, Agent: &login.Forms{Username: r.person.Name, Password: r.person.Password},
	})
	return target
}

func (r *rig) run(target *harness.Target, only ...string) []report.Result {
	suite := harness.Suite{Target: target, Only: only, Log: &wire.Log{}, Register: func() { authorization.Register(target) }}
	results, err := suite.Run(r.t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	return results
}

// ids lists the requirements that have a result with one of the statuses.
func ids(results []report.Result, statuses ...report.Status) []string {
	var found []string
	for _, result := range results {
		if slices.Contains(statuses, result.Status) && !slices.Contains(found, result.ID) {
			found = append(found, result.ID)
		}
	}
	return found
}

// named looks up faults of the selftest.
func (r *rig) named(names ...string) []fault.Fault {
	faults, err := fault.Named(names...)
	r.Expect(err).NotTo(HaveOccurred())
	return faults
}

// edit changes an answer, or replaces it.
type edit func(*fault.Request, *fault.Response)

// at makes a fault of an edit to the answers from paths with a prefix.
func at(prefix string, change edit) fault.Fault {
	return fault.Fault{Wrap: func(next fault.Server) fault.Server {
		return func(request *fault.Request) *fault.Response {
			answer := next(request)
			if strings.HasPrefix(request.URL.Path, prefix) {
				change(request, answer)
			}
			return answer
		}
	}}
}

func header(name, value string) edit {
	return func(_ *fault.Request, answer *fault.Response) { answer.Header.Set(name, value) }
}

func replace(old, text string) edit {
	return func(_ *fault.Request, answer *fault.Response) {
		answer.Body = []byte(strings.ReplaceAll(string(answer.Body), old, text))
	}
}

// answerWith replaces the answer to requests whose query and body satisfy a condition.
func answerWith(status int, when func(params url.Values, body string) bool) edit {
	return func(request *fault.Request, answer *fault.Response) {
		params, _ := url.ParseQuery(request.URL.RawQuery + "&" + string(request.Body))
		if when(params, string(request.Body)) {
			body, _ := json.Marshal(map[string]string{"error": "invalid_request"})
			*answer = fault.Response{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
		}
	}
}

func always(url.Values, string) bool { return true }

func mentions(text string) func(url.Values, string) bool {
	return func(params url.Values, body string) bool { return strings.Contains(params.Encode()+body, text) }
}
