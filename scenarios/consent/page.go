package consent

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness"
)

const day = 24 * time.Hour

func (t theatre) consentPage() {
	Describe("The consent page", harness.Browser(), harness.Checks("obop.consent.page"), func() {
		t.choices()
		t.oddApps()
	})
}

func (t theatre) choices() {
	It("connects an app that the person allows", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.ask(ctx, "crm.user")
		s.tab.SignIn(s.person.Name, s.person.Password)
		s.step("The person has signed in. The page names the app, and what it asks for.")
		Expect(s.tab.Consent().Ticked).To(Equal([]string{"crm.user"}))
		s.finish(ctx)
		s.appStep("The person pressed Allow. The app has exchanged its code for a token, and lists its tools.")
	})

	It("gives an app fewer groups than it asked for", func(ctx SpecContext) {
		s := t.open(ctx, setting{groups: []string{"base.user", "crm.user", "invoicing.user"}})
		s.ask(ctx, "base.user crm.user privacy.officer")
		s.tab.SignIn(s.person.Name, s.person.Password)
		s.step("The page offers the person's own groups, and ticks those that the app asked for.")
		page := s.tab.Consent()
		Expect(page.App).To(Equal(s.app.Name))
		Expect(page.ReturnsTo).To(Equal(s.app.RedirectURI))
		Expect(page.Warning).To(ContainSubstring("cannot verify who runs it"))
		Expect(page.Groups).To(Equal([]string{"base.user", "crm.user", "invoicing.user"}))
		Expect(page.Ticked).To(Equal([]string{"base.user", "crm.user"}))
		Expect(page.Durations).To(Equal([]int{1, 7, 30, 90}))
		Expect(page.Days).To(Equal(30))

		s.tab.Choose(7)
		s.tab.Allow()
		s.step("Allowing nothing is no answer: the page asks again.")
		Expect(s.tab.Problem()).To(ContainSubstring("at least one group"))
		Expect(s.tab.Consent().Days).To(Equal(7))

		s.allow(ctx, 7, "crm.user")
		Expect(s.app.tokens.Scope).To(Equal("crm.user"))
		Expect(s.app.tools(ctx)).To(And(ContainElement("lead__list"), Not(ContainElement("party__list"))))
		s.appStep("The person allowed crm.user alone. The app has tools for leads, and none for parties.")
	})

	It("tells an app that it was denied", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.reachConsent(ctx, "crm.user")
		page := s.tab.URL()
		s.step("The person has signed in, and does not trust this app.")
		s.tab.Deny()
		_, err := s.app.answer(s.tab.URL())
		Expect(err).To(beRefusedWith("access_denied"))
		s.appStep("Deny returns access_denied, with the app's state and the server's issuer.")

		s.tab.Open(page)
		s.step("The request is over: going back cannot allow it.")
		Expect(s.tab.Problem()).To(ContainSubstring("has ended"))
	})

	It("ticks no administrative group, whatever the app asks for", func(ctx SpecContext) {
		s := t.open(ctx, setting{groups: []string{"platform.admin"}})
		page := s.reachConsent(ctx, "platform.admin crm.user")
		s.step("An administrator holds every group. The app asked for platform.admin, which stays unticked.")
		Expect(page.Groups).To(ContainElements("platform.admin", "base.user"))
		Expect(page.Ticked).To(Equal([]string{"crm.user"}))
	})

	DescribeTable("ends a connection on time,", func(ctx SpecContext, days int) {
		s := t.open(ctx, setting{})
		s.reachConsent(ctx, "crm.user")
		s.tab.Choose(days, "crm.user")
		s.step("The person picks the duration.")
		s.allow(ctx, days, "crm.user")

		s.server.Clock.Advance(time.Duration(days)*day - time.Second)
		Expect(s.app.refresh(ctx)).To(Succeed())
		Expect(s.app.knock(ctx)).To(harness.HaveStatus(http.StatusOK))
		s.server.Clock.Advance(time.Second)
		Expect(s.app.knock(ctx)).To(harness.HaveStatus(http.StatusUnauthorized))
		Expect(s.app.refresh(ctx)).To(beRefusedWith("invalid_grant"))
		s.appStep("With the server's clock one second before the end, the app refreshes and calls. A second later it can do neither.")
	},
		Entry("after 1 day", 1),
		Entry("after 7 days", 7),
		Entry("after 30 days", 30),
		Entry("after 90 days", 90),
	)
}

func (t theatre) oddApps() {
	It("shows markup in an app's name as text", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.app.Name = `<script>document.title="x"</script><img src=x>&amp;`
		s.ask(ctx, "")
		Expect(s.tab.Text()).To(ContainSubstring(s.app.Name))
		s.tab.SignIn(s.person.Name, s.person.Password)
		s.step("The name is only text, and the consent page has no script at all.")
		Expect(s.tab.Consent().App).To(Equal(s.app.Name))
		Expect(s.tab.Scripts()).To(BeZero())
	})

	It("follows a callback that redirects again", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.app.RedirectURI = startSite(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, s.app.URL+"/callback?"+r.URL.RawQuery, http.StatusFound)
		})).URL + "/relay"
		s.reachConsent(ctx, "crm.user")
		s.step("This app's callback only relays the answer to another origin, as hosted apps do.")
		s.finish(ctx)
		s.appStep("Chromium follows both redirects. A form-action policy on the consent page would have stopped it.")
	})

	It("works by keyboard alone", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.tab.Open(s.app.request(ctx, ""))
		s.tab.Type(s.person.Name, "{Tab}", s.person.Password, "{Enter}")
		s.step("Name, Tab, password, Enter.")
		// Past "Not you?" and the first group; then one duration on from the default; then to Allow.
		s.tab.Type("{Tab}", "{Tab}", "{Tab}", "{Space}", "{Tab}", "{ArrowRight}", "{Tab}", "{Enter}")
		s.app.redeem(ctx, s.tab.URL())
		Expect(s.app.tokens.Scope).To(Equal("crm.user"))
		s.appStep("Tab and Space tick a group, an arrow key picks the duration, and Enter allows.")
	})

	It("works on a phone, in dark mode and without scripts", func(ctx SpecContext) {
		s := t.open(ctx, setting{phone: true})
		s.app.Name = "AnAppWithAVeryLongNameThatOffersNoPlaceToBreakTheLineAtAll"
		s.ask(ctx, "crm.user")
		Expect(s.tab.Overflows()).To(BeFalse(), "overflow of the sign-in page")
		s.tab.SignIn(s.person.Name, s.person.Password)
		s.step("The page fits 360 pixels, even with a name that has no place to break.")
		Expect(s.tab.Overflows()).To(BeFalse(), "overflow of the consent page")
		s.finish(ctx)
	})
}
