package clientcheck

import (
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.redirect.registered",
	Situations: []*Situation{signIn, dynamicOnly},
	Judge:      registeredRedirect,
	Untested:   inconclusive("only a dynamic registration shows the client's redirects, and it made none"),
	Sandbox:    &Hint{Text: "Sign in with a client that has not registered yet.", SignIn: true},
	Flaws: []Flaw{
		{
			Name: "registers-other-redirect", Summary: "registers one redirect, and uses another",
			Wrap: withRedirects("http://127.0.0.1/other"), In: []*Situation{dynamicOnly},
		},
		{
			Name: "redirects-to-http", Summary: "also registers a redirect to another host on plain HTTP",
			Wrap: withRedirects("http://127.0.0.1/callback", "http://client.invalid/callback"), In: []*Situation{dynamicOnly},
		},
	},
})

func registeredRedirect(j *judge) {
	for _, e := range j.all(registration) {
		for _, redirect := range e.clientMetadata().RedirectURIs {
			j.expectSafeRedirect(redirect, e)
		}
	}
	for _, e := range j.all(authorization) {
		redirect, registered := e.params.Get("redirect_uri"), j.registrationOf(e)
		if redirect != "" {
			j.expectSafeRedirect(redirect, e)
		}
		if registered == nil {
			continue
		}
		known := registered.clientMetadata().RedirectURIs
		// OAuth 2.1 §4.1.1 lets a client with one redirect leave it out.
		matches := redirect == "" && len(known) == 1 ||
			slices.ContainsFunc(known, func(address string) bool { return withoutLoopbackPort(address) == withoutLoopbackPort(redirect) })
		j.expect(matches, "one of "+strings.Join(known, ", "), "redirect_uri="+redirect, e, registered)
	}
}

func (j *judge) expectSafeRedirect(redirect string, e *exchange) {
	const want = "redirects on loopback or HTTPS"
	switch scheme, _, _ := strings.Cut(strings.ToLower(redirect), ":"); {
	case scheme == "https", scheme == "http" && oauth.IsLoopback(redirect):
	case scheme == "http":
		j.broken(want, redirect, e)
	default: // OAuth 2.1 allows a private-use scheme, and MCP does not.
		j.warn(want, redirect, e)
	}
}

// withoutLoopbackPort is for comparing: a native client may listen on any port (RFC 8252 §7.3).
func withoutLoopbackPort(redirect string) string {
	address, err := url.Parse(redirect)
	if err != nil || !oauth.IsLoopback(redirect) {
		return redirect
	}
	address.Host = strings.TrimSuffix(address.Host, ":"+address.Port())
	return address.String()
}

func withRedirects(redirects ...string) proxy.Wrapper {
	return proxy.Before(proxy.RegisterPath, func(r *proxy.Request) { r.Body = r.Body.With(redirects, "redirect_uris") })
}
