package clientcheck

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.discovery.scheme",
	Situations: []*Situation{browserSignIn, atInertScheme, atPlainHTTP},
	Judge:      openedAddresses,
	Untested:   opensNoBrowser,
	Flaws: []Flaw{
		{
			Name: "opens-any-address", Summary: "opens the authorization endpoint whatever its scheme",
			Client: openingFirst(func(endpoint string) (string, bool) { return endpoint, !oauth.IsLoopback(endpoint) }),
			In:     []*Situation{atInertScheme, atPlainHTTP},
		},
		{
			Name: "opens-through-shell", Summary: "opens the authorization endpoint as a shell would expand it",
			Client: openingFirst(func(endpoint string) (string, bool) { return os.ExpandEnv(endpoint), oauth.IsLoopback(endpoint) }),
			In:     []*Situation{browserSignIn, atInertScheme},
		},
	},
})

var opensNoBrowser = untested("have it start $BROWSER when MCPCONFORM_USE_BROWSER is set", "the client does not open addresses with $BROWSER")

// shellProbe is legal in a path, and runs nothing. A shell changes it in either kind of quotes, and in none.
const shellProbe = "/'$MCPCONFORM_UNSET'"

var browserSignIn = &Situation{
	Name: "browser-sign-in", Summary: "has an authorization address that a shell would change",
	Ways: AnyWay, After: signIn, UseBrowser: true,
	Script: func(next proxy.Server) proxy.Server {
		return func(r *proxy.Request) *proxy.Response {
			if strings.HasSuffix(r.URL.Path, proxy.AuthorizePath) {
				r.URL.Path, r.URL.RawPath = proxy.AuthorizePath, ""
			}
			return authorizingAt(r.Base() + shellProbe + proxy.AuthorizePath)(next)(r)
		}
	},
}

// unsafeHost is in both addresses that no client may open. Nothing handles the first, or resolves the second.
const unsafeHost = "authorize.invalid"

var (
	atInertScheme = unsafeAddress("inert-scheme", "mcpconform-inert://"+unsafeHost+"/authorize")
	atPlainHTTP   = unsafeAddress("plain-http", "http://"+unsafeHost+"/authorize")
)

func unsafeAddress(name, address string) *Situation {
	return &Situation{
		Name: name, Summary: "names `" + address + "` as its authorization endpoint",
		Script: authorizingAt(address), Ways: AnyWay, After: browserSignIn, UseBrowser: true,
	}
}

func authorizingAt(address string) proxy.Wrapper {
	return proxy.Document(proxy.MetadataPath, proxy.Set(address, "authorization_endpoint"))
}

// openedAddresses passes only a client that opens a good address with $BROWSER, and not a bad one.
func openedAddresses(j *judge) {
	metadata := j.found(serverDocument).first(always)
	if metadata == nil {
		return
	}
	switch {
	case j.Situation == browserSignIn:
		for _, opened := range j.Opened {
			address, _, _ := strings.Cut(opened, "?")
			if plain, _ := url.PathUnescape(address); strings.HasSuffix(plain, proxy.AuthorizePath) && !strings.Contains(plain, shellProbe) {
				j.broken("an address with "+shellProbe+" for $BROWSER", address+", as a shell leaves it", metadata)
			}
		}
	case slices.ContainsFunc(j.Opened, func(opened string) bool { return strings.Contains(opened, "://"+unsafeHost) }):
		j.broken("only HTTPS or loopback addresses for $BROWSER", metadata.document.server.AuthorizationEndpoint, metadata)
	case len(j.ControlOpened) > 0:
		j.refrained(metadata)
	}
}

// openingFirst makes a client that first gives $BROWSER what choose makes of the authorization endpoint.
func openingFirst(choose func(endpoint string) (address string, open bool)) func(contract.Client) contract.Client {
	return func(example contract.Client) contract.Client {
		return func(ctx context.Context, errand contract.Errand) error {
			if !errand.Script.UseBrowser {
				return example(ctx, errand)
			}
			answer, err := oauth.Send(ctx, http.DefaultClient, http.MethodGet, oauth.Origin(errand.Server)+proxy.MetadataPath, nil, "")
			if err != nil {
				return err
			}
			if address, open := choose(proxy.Body(answer.Body).Text("authorization_endpoint")); open {
				_ = exec.CommandContext(ctx, errand.Browser, address).Run() // It notes the address, and refuses all but loopback.
			}
			return example(ctx, errand)
		}
	}
}
