package clientcheck

import (
	"slices"
	"strconv"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.registration.native",
	Situations: []*Situation{dynamicOnly},
	Judge:      nativeType,
	Untested:   inapplicable("the client registered no application_type"),
	Sandbox:    &Hint{Text: "Sign in with a client that has not registered yet.", SignIn: true},
	Flaws: []Flaw{{
		Name: "claims-web", Summary: "registers a loopback redirect as a web application",
		Wrap: proxy.Before(proxy.RegisterPath, func(r *proxy.Request) { r.Body = r.Body.With("web", "application_type") }),
	}},
})

// nativeType leaves a missing type to client.registration.type.
func nativeType(j *judge) {
	isRemote := func(address string) bool { return strings.HasPrefix(address, "http") && !oauth.IsLoopback(address) }
	for _, e := range j.all(registration) {
		client := e.clientMetadata()
		stated, remote := client.ApplicationType, slices.ContainsFunc(client.RedirectURIs, isRemote)
		local := slices.ContainsFunc(client.RedirectURIs, func(address string) bool { return !isRemote(address) })
		switch {
		case stated == "" || len(client.RedirectURIs) == 0:
		case stated != "native" && stated != "web":
			j.broken(`the application_type "native" or "web"`, strconv.Quote(stated), e)
		case !remote:
			j.expect(stated == "native", `"native" for redirects that stay on the device`, `"web"`, e)
		case stated == "web" || local:
			j.pass(e)
		default:
			j.skip(inconclusive("a native application may claim an https address, so the redirects do not tell the type"), e)
		}
	}
}
