package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.registration.type",
	Situations: []*Situation{dynamicOnly},
	Judge:      applicationType,
	Untested:   dynamicOnly.Lacking,
	Sandbox:    &Hint{Text: "Sign in with a client that has not registered yet.", SignIn: true},
	Flaws: []Flaw{
		{
			Name: "no-application-type", Summary: "registers without application_type",
			Wrap: proxy.Before(proxy.RegisterPath, func(r *proxy.Request) { r.Body = r.Body.Without("application_type") }),
		},
	},
})

func applicationType(j *judge) {
	for _, e := range j.all(registration) {
		j.expect(e.clientMetadata().ApplicationType != "", "application_type in the registration", "none", e)
	}
}
