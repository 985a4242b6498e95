package connections

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/product"
)

const (
	signInForm  = "/oauth/authorize/login"
	consentForm = "/oauth/authorize/decision"
)

func forms(stage *product.Stage) {
	for _, path := range []string{signInForm, consentForm} {
		It("at "+path+" needs its token, its cookie and the server's origin", func(ctx SpecContext) {
			a := newApp(ctx, stage, stage.Shared)
			Expect(a.tampered(ctx, path, func(header http.Header, _ url.Values) {
				header.Del("Origin")
				header.Set("Sec-Fetch-Site", "same-origin")
			})).To(returnCode())
			for what, change := range map[string]tamper{
				"no csrf":        func(_ http.Header, form url.Values) { form.Del("csrf") },
				"another csrf":   func(_ http.Header, form url.Values) { form.Set("csrf", form.Get("csrf")+"0") },
				"no cookie":      func(header http.Header, _ url.Values) { header.Del("Cookie") },
				"no origin":      func(header http.Header, _ url.Values) { header.Del("Origin") },
				"a null origin":  func(header http.Header, _ url.Values) { header.Set("Origin", "null") },
				"another origin": func(header http.Header, _ url.Values) { header.Set("Origin", "https://app.example") },
			} {
				Expect(a.tampered(ctx, path, change)).To(stopWith(http.StatusForbidden), what)
			}
		})
	}

	It("cannot decide before the sign-in, or twice", func(ctx SpecContext) {
		a := newApp(ctx, stage, stage.Shared)
		var header http.Header
		var form url.Values
		Expect(a.tampered(ctx, signInForm, func(h http.Header, f url.Values) {
			early := url.Values{"flow": f["flow"], "csrf": f["csrf"], "decision": {"allow"}, "group": {"crm.user"}, "days": {"7"}}
			Expect(a.submit(ctx, consentForm, h, early).Header.Get("Location")).NotTo(ContainSubstring("code="))
		})).To(returnCode())

		Expect(a.tampered(ctx, consentForm, func(h http.Header, f url.Values) { header, form = h, f })).To(returnCode())
		Expect(a.submit(ctx, consentForm, header, with(form, "days", "90"))).To(harness.HaveStatus(http.StatusGone))
	})

	It("ends after eight decisions that came before the sign-in", func(ctx SpecContext) {
		a := newApp(ctx, stage, stage.Shared)
		Expect(a.tampered(ctx, signInForm, func(header http.Header, form url.Values) {
			for i := range 8 {
				a.submit(ctx, consentForm, header, with(form, "form_id", fmt.Sprint(i)))
			}
		})).To(stopWith(http.StatusGone))
	})

	It("does not hand an app a code again that it has redeemed", func(ctx SpecContext) {
		a := newApp(ctx, stage, stage.Shared)
		var header http.Header
		var form url.Values
		request := a.request()
		visit := a.tamperedWith(ctx, request, consentForm, func(h http.Header, f url.Values) { header, form = h, f })
		tokens := a.redeem(ctx, request.Exchange(visit.Code()))
		again := a.submit(ctx, consentForm, header, form)
		Expect(again).To(harness.HaveStatus(http.StatusOK))
		Expect(string(again.Body)).To(ContainSubstring("You have allowed the app"))
		Expect(a.knock(ctx, tokens)).To(beAdmitted())
	})

	It("asks again if another account has signed in since the consent page was shown", func(ctx SpecContext) {
		a := newApp(ctx, stage, stage.Shared)
		other := harness.Must(a.server.NewPerson(ctx, "base.user", "crm.user"))
		visit := a.tampered(ctx, consentForm, func(header http.Header, form url.Values) {
			a.submit(ctx, signInForm, header, url.Values{"flow": form["flow"], "csrf": form["csrf"], "username": {other.Name}, "password": {other.Password}})
		})
		Expect(visit).To(stopWith(http.StatusConflict))
		Expect(string(visit.Hops[len(visit.Hops)-1].Body)).To(ContainSubstring(other.Name))
	})

	It("shows the consent page again for no group, an unheld group or another duration", func(ctx SpecContext) {
		a := newApp(ctx, stage, stage.Shared)
		for _, choice := range []login.Forms{
			{Groups: []string{}}, {Groups: []string{"crm.user", "invoicing.user"}}, {Groups: []string{"platform.admin"}}, {Days: 2}, {Days: -1},
		} {
			a.forms.Groups, a.forms.Days = choice.Groups, choice.Days
			visit := a.visit(ctx, a.request())
			Expect(visit).To(stopWith(http.StatusBadRequest), "%v for %d days", choice.Groups, choice.Days)
			Expect(visit.Stuck).To(ContainSubstring("the same form again"))
		}
	})

	It("ends ten minutes after the request", func(ctx SpecContext) {
		a := frozenApp(ctx, stage, nil)
		after := func(d time.Duration) *login.Visit {
			return a.tampered(ctx, consentForm, func(http.Header, url.Values) { a.server.Clock.Advance(d) })
		}
		Expect(after(10*time.Minute - time.Second)).To(returnCode())
		Expect(after(10*time.Minute + time.Second)).To(stopWith(http.StatusGone))
	})

	It("ends after eight failed sign-ins", func(ctx SpecContext) {
		a := newApp(ctx, stage, stage.Shared)
		after := func(failures int) *login.Visit {
			return a.tampered(ctx, signInForm, func(header http.Header, form url.Values) {
				// Each name differs, or the lockout of a name would come first.
				for i := range failures {
					a.submit(ctx, signInForm, header, with(form, "username", fmt.Sprint(a.person.Name, "-", i)))
				}
			})
		}
		Expect(after(7)).To(returnCode())
		Expect(after(8)).To(stopWith(http.StatusGone))
	})
}

// tamper changes a form on its way to the server.
type tamper func(header http.Header, form url.Values)

// tampered makes a visit in which the form that posts to path is changed.
func (a *app) tampered(ctx context.Context, path string, change tamper) *login.Visit {
	return a.tamperedWith(ctx, a.request(), path, change)
}

func (a *app) tamperedWith(ctx context.Context, authorization *oauth.Request, path string, change tamper) *login.Visit {
	config := a.session.Config
	client := *config.HTTP
	client.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodPost && request.URL.Path == path {
			request = request.Clone(request.Context())
			form := harness.Must(url.ParseQuery(string(harness.Must(io.ReadAll(request.Body)))))
			change(request.Header, form)
			body := form.Encode()
			request.Body, request.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		}
		return config.HTTP.Transport.RoundTrip(request)
	})
	return harness.Must(a.forms.Visit(ctx, login.Trip{
		URL: authorization.URL(), Ends: []string{a.client.RedirectURI}, Endpoint: config.Endpoint, HTTP: &client,
	}))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func (a *app) submit(ctx context.Context, path string, header http.Header, form url.Values) *wire.Response {
	return harness.Must(wire.Do(ctx, a.session.HTTP, wire.Request{
		Method: http.MethodPost, URL: a.server.URL + path, Header: header, Body: []byte(form.Encode()),
	}))
}

func stopWith(status int) types.GomegaMatcher {
	return harness.Want(fmt.Sprint(status, " and no redirect to the app"), func(visit *login.Visit) bool {
		return visit.Status() == status && visit.Callback == nil
	})
}
