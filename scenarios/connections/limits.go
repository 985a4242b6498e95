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

	It("may leave 60 authorizations undecided in ten minutes, beside those that are decided or refused", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		opened := 0
		a.expectLimit(60, 10*time.Minute, http.StatusOK, func() *oauth.Response {
			if opened++; opened%25 == 0 {
				a.forms.Deny = opened == 50
				Expect(a.visit(ctx, a.request()).Callback).NotTo(BeNil())
				Expect(a.openMalformed(ctx)).To(harness.HaveStatus(http.StatusSeeOther))
			}
			return a.open(ctx, a.request())
		})
	})

	It("may make 600 authorization requests in ten minutes", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		a.expectLimit(600, 10*time.Minute, http.StatusSeeOther, func() *oauth.Response { return a.openMalformed(ctx) })
	})

	It("may send 600 sign-in and consent forms in ten minutes", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		Expect(a.tampered(ctx, consentForm, func(header http.Header, form url.Values) {
			for i := range 599 { // The sign-in was the first.
				undecided := with(with(form, "decision", "neither"), "form_id", fmt.Sprint(i))
				Expect(a.submit(ctx, consentForm, header, undecided)).To(harness.HaveStatus(http.StatusBadRequest))
			}
		})).To(stopWith(http.StatusTooManyRequests))
		a.server.Clock.Advance(10 * time.Minute)
		Expect(a.visit(ctx, a.request())).To(returnCode())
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

	It("may make 600 token and revocation requests a minute, together", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		sent := 0
		a.expectLimit(600, time.Minute, http.StatusOK, func() *oauth.Response {
			if sent++; sent == 601 {
				refused := a.post(ctx, a.client.Renewal("obor_unknown"))
				Expect(refused).To(beRefused("temporarily_unavailable"))
				return refused
			}
			return harness.Must(a.client.Post(ctx, a.client.Server.RevocationEndpoint, url.Values{"token": {"obor_unknown"}}))
		})
	})

	It("is not changed by X-Forwarded-For from a stranger", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, limited)
		claimed := 0
		a.expectLimit(60, 10*time.Minute, http.StatusOK, func() *oauth.Response {
			claimed++
			return a.openFrom(ctx, fmt.Sprint("192.0.2.", claimed))
		})
	})

	It("is the last one that a trusted proxy forwards", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, behindProxy)
		for claimed := range 60 {
			Expect(a.openFrom(ctx, fmt.Sprintf("192.0.2.%d, 198.51.100.1", claimed))).To(harness.HaveStatus(http.StatusOK))
		}
		Expect(a.openFrom(ctx, "198.51.100.1")).To(harness.HaveStatus(http.StatusTooManyRequests))
		Expect(a.openFrom(ctx, "198.51.100.1, 127.0.0.1")).To(harness.HaveStatus(http.StatusTooManyRequests))
		Expect(a.openFrom(ctx, "198.51.100.1, 198.51.100.2")).To(harness.HaveStatus(http.StatusOK))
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

// openFrom opens an authorization request, and leaves it undecided.
func (a *app) openFrom(ctx context.Context, forwardedFor string) *oauth.Response {
	return harness.Must(oauth.Send(ctx, a.forwarding(forwardedFor), http.MethodGet, a.request().URL(), nil, ""))
}

func (a *app) openMalformed(ctx context.Context) *oauth.Response {
	request := a.request()
	request.Params.Del("code_challenge")
	return a.open(ctx, request)
}

// forwarding returns a client that sends X-Forwarded-For. The addresses are only text in that header.
func (a *app) forwarding(forwardedFor string) *http.Client {
	client := *a.session.HTTP
	client.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		request.Header.Set("X-Forwarded-For", forwardedFor)
		return a.session.HTTP.Transport.RoundTrip(request)
	})
	return &client
}
