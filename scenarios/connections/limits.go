package connections

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

func limited(c *reference.Config) { c.OAuthRateLimits = true }

func behindProxy(c *reference.Config) {
	c.OAuthRateLimits = true
	c.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
}

func limits(stage *product.Stage) {
	It("may register 200 clients an hour", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		register := func() *oauth.Response { return a.register(ctx, a.discovery.Metadata("App", webRedirect)) }
		a.server.Clock.Advance(time.Hour)
		a.expectLimit(200, time.Hour, http.StatusCreated, register)
	})

	It("may start 60 authorizations in ten minutes", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		a.expectLimit(60, 10*time.Minute, http.StatusOK, func() *oauth.Response { return a.open(ctx, a.request()) })
	})

	It("may fail 30 sign-ins in ten minutes, however many succeed", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		signIn := func(name string) *oauth.Response {
			a.forms.Username = name
			// The first hop is the sign-in page, and the second its answer.
			return a.visit(ctx, a.request()).Hops[1].Response
		}
		for range 31 {
			Expect(signIn(a.person.Name)).To(harness.HaveStatus(http.StatusSeeOther))
		}
		a.server.Clock.Advance(10 * time.Minute)
		tried := 0
		a.expectLimit(30, 10*time.Minute, http.StatusUnauthorized, func() *oauth.Response {
			if tried++; tried%10 == 0 {
				Expect(signIn(a.person.Name)).To(harness.HaveStatus(http.StatusSeeOther), "a success buys no further guess")
			}
			// Each name differs, or the lockout of a name would come first.
			return signIn(fmt.Sprint("nobody-", tried))
		})
	})

	It("may make 120 token and revocation requests a minute, together", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		a.expectLimit(120, time.Minute, http.StatusOK, func() *oauth.Response { return a.revokeFrom(ctx, "") })
		for range 119 {
			a.revokeFrom(ctx, "")
		}
		Expect(a.post(ctx, a.client.Renewal("obor_unknown"))).To(beRefused("temporarily_unavailable"))
	})

	It("is not changed by X-Forwarded-For from a stranger", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		claimed := 0
		a.expectLimit(120, time.Minute, http.StatusOK, func() *oauth.Response {
			claimed++
			return a.revokeFrom(ctx, fmt.Sprint("192.0.2.", claimed))
		})
	})

	It("is the last one that a trusted proxy forwards", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, behindProxy)
		for claimed := range 120 {
			Expect(a.revokeFrom(ctx, fmt.Sprintf("192.0.2.%d, 198.51.100.1", claimed))).To(harness.HaveStatus(http.StatusOK))
		}
		Expect(a.revokeFrom(ctx, "198.51.100.1")).To(beRefused("temporarily_unavailable"))
		Expect(a.revokeFrom(ctx, "198.51.100.1, 127.0.0.1")).To(beRefused("temporarily_unavailable"))
		Expect(a.revokeFrom(ctx, "198.51.100.1, 198.51.100.2")).To(harness.HaveStatus(http.StatusOK))
	})

	It("shares 1,000 registrations an hour with all others", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, behindProxy)
		a.server.Clock.Advance(time.Hour)
		sent := 0
		a.expectLimit(1000, time.Hour, http.StatusCreated, func() *oauth.Response {
			sent++
			client := a.forwarding(fmt.Sprint("192.0.2.", sent%10))
			return harness.Must(a.discovery.Register(ctx, client, a.discovery.Metadata("App", webRedirect)))
		})
	})
}

// expectLimit checks that so many requests pass, that the next does not, and that one passes again
// after Retry-After, which is within the window.
func (a *app) expectLimit(allowed int, window time.Duration, status int, send func() *oauth.Response) {
	for i := range allowed {
		Expect(send()).To(harness.HaveStatus(status), "request %d", i+1)
	}
	refused := send()
	Expect(refused).To(harness.HaveStatus(http.StatusTooManyRequests))
	seconds, _ := strconv.Atoi(refused.Header.Get("Retry-After"))
	Expect(seconds).To(And(BeNumerically(">", 0), BeNumerically("<=", window.Seconds())), "Retry-After")
	a.server.Clock.Advance(time.Duration(seconds) * time.Second)
	Expect(send()).To(harness.HaveStatus(status), "after Retry-After")
}

// revokeFrom makes the cheapest request that counts as a token request.
func (a *app) revokeFrom(ctx context.Context, forwardedFor string) *oauth.Response {
	client := *a.client
	client.HTTP = a.forwarding(forwardedFor)
	return harness.Must(client.Post(ctx, client.Server.RevocationEndpoint, url.Values{"token": {"obor_unknown"}}))
}

// forwarding returns a client that sends X-Forwarded-For. The addresses are only text in that header.
func (a *app) forwarding(forwardedFor string) *http.Client {
	client := *a.session.HTTP
	client.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		if forwardedFor != "" {
			request.Header.Set("X-Forwarded-For", forwardedFor)
		}
		return a.session.HTTP.Transport.RoundTrip(request)
	})
	return &client
}
