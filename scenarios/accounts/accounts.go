// Package accounts holds the scenarios for people's accounts and their sign-in.
package accounts

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/rest"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

const (
	adminGroup    = "platform.admin"
	somePassword  = "marmalade on a tin roof"
	otherPassword = "seven geese in a teapot"
)

// Register declares the scenarios.
func Register(stage *product.Stage) {
	for _, door := range product.Doors {
		Describe("an administrator's agent using "+string(door), func() { agentTools(stage, door) })
	}
	Describe("a plan about an account", func() { accountPlans(stage) })
	Describe("an administrator", func() { administration(stage) })
	Describe("the operator", func() { commandLine(stage) })
	Describe("a password", func() { passwords(stage) })
	Describe("guessing", func() { lockouts(stage) })
	Describe("an authenticator app", func() { factors(stage) })
	Describe("a passkey", func() { passkeys(stage) })
	Describe("an agent token", func() { agentTokens(stage) })
	Describe("the security log", func() { securityLog(stage) })
	Describe("the back office", func() {
		officeAccess(stage)
		officePages(stage)
		officeForms(stage)
	})
	Describe("the page of a plan", harness.Checks("obop.office.plans"), func() { planPages(stage) })
}

type object = mcp.Object

// desk is a server as one scenario uses it.
type desk struct {
	*reference.Server
	stage *product.Stage
}

func shared(stage *product.Stage) desk { return desk{stage.Shared, stage} }

// own starts a server whose clock stands still until the scenario moves it.
func own(ctx context.Context, stage *product.Stage, configure func(*reference.Config)) desk {
	server := stage.Start(ctx, reference.Options{Configure: configure})
	server.Clock.Freeze()
	return desk{server, stage}
}

func (d desk) person(ctx context.Context, groups ...string) reference.Person {
	return harness.Must(d.NewPerson(ctx, groups...))
}

func (d desk) agent(ctx context.Context, groups ...string) reference.Agent {
	return harness.Must(d.NewAgent(ctx, groups...))
}

// post sends body to a route below /api/auth.
func (d desk) post(ctx context.Context, token, route string, body object) *wire.Response {
	return harness.Must(d.stage.REST(d.Server, token).Post(ctx, "/api/auth"+route, body))
}

func (d desk) get(ctx context.Context, token, route string) *wire.Response {
	return harness.Must(d.stage.REST(d.Server, token).Get(ctx, "/api/auth"+route))
}

// call runs a command over REST.
func (d desk) call(ctx context.Context, token, command string, input object) product.Answer {
	return d.stage.Open(ctx, product.REST, d.Server, token).Call(ctx, command, input)
}

// use makes an ordinary request with a token.
func (d desk) use(ctx context.Context, token string) *wire.Response {
	return harness.Must(d.stage.REST(d.Server, token).Get(ctx, "/api/commands"))
}

func (d desk) login(ctx context.Context, name, password string) *wire.Response {
	return d.post(ctx, "", "/login", object{"username": name, "password": password})
}

// ok returns the body of a success.
func ok[T any](response *wire.Response) T {
	Expect(response).To(harness.HaveStatus(http.StatusOK))
	return harness.Must(rest.Decode[T](response))
}

// text returns one string of a success.
func text(response *wire.Response, name string) string {
	value, _ := ok[object](response)[name].(string)
	if value == "" {
		harness.Broken("an answer with "+name, response)
	}
	return value
}

func beRefused(status int, code, part string) types.GomegaMatcher {
	return harness.Want(fmt.Sprintf("%d %s mentioning %q", status, code, part), func(response *wire.Response) bool {
		refusal, err := rest.Decode[rest.Answer[any]](response)
		return err == nil && response.Status == status && refusal.Code == code && strings.Contains(refusal.Error, part)
	})
}

func beInvalid(part string) types.GomegaMatcher {
	return beRefused(http.StatusBadRequest, "invalid_input", part)
}

func beDenied(code string) types.GomegaMatcher { return beRefused(http.StatusUnauthorized, code, "") }

func succeed() types.GomegaMatcher { return harness.HaveStatus(http.StatusOK) }

func beNotFound() types.GomegaMatcher { return harness.HaveStatus(http.StatusNotFound) }

func newName() string { return "u-" + strings.ToLower(rand.Text()[:10]) }

// atOnce sends count requests together, and counts the statuses of their answers.
func atOnce(count int, send func(i int) (*wire.Response, error)) map[int]int {
	statuses := map[int]int{}
	for _, response := range harness.Together(count, send) {
		statuses[response.Status]++
	}
	return statuses
}
