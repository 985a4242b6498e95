// Package situation runs a client against the harness's servers, once in each situation that puts
// a requirement to the test, and grades what it did.
package situation

import (
	"net/http"
	"strings"

	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/obop"
	"example.com/mcpconform/harness/reference"
)

// Situation is one way for the server to behave during a run of the client.
type Situation struct {
	Name string
	// Summary completes "The server …".
	Summary string
	// Tests are the requirements that it puts to the test, without their prefix "client.".
	Tests []string
}

// All returns every situation.
func All() []Situation {
	var all []Situation
	checks := clientcheck.All()
	for _, situation := range clientcheck.Situations() {
		described := Situation{Name: situation.Name, Summary: situation.Summary}
		for _, check := range checks {
			if check.Tests(situation) {
				described.Tests = append(described.Tests, strings.TrimPrefix(check.ID, "client."))
			}
		}
		all = append(all, described)
	}
	return all
}

// Consent stands in for a person at a browser. It takes each authorization request through the
// server's own sign-in and consent pages, allows all the person's groups, and answers with the
// final redirect. It belongs between the fault proxy and the server.
func Consent(server http.Handler, person func() reference.Person) http.Handler {
	return obop.Consent(server, func() obop.Person {
		who := person()
		return obop.Person{Name: who.Name, Password: who.Password}
	})
}
