package accounts

import (
	"net/http"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
)

func officeForms(stage *product.Stage) {
	checks := harness.Checks("obop.office.forms")
	const tokens = "/office/security/tokens"

	It("repeats a form's answer to its own browser, after a restart too, and never does it twice", checks, func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		person := d.person(ctx, "crm.user")
		v, other := d.visit(ctx, person), d.visit(ctx, person)
		v.open(ctx, tokens)
		form := v.hidden(tokens)
		form.Set("scope", "crm.user")
		answers := harness.Together(4, func(int) (*wire.Response, error) {
			return wire.Do(ctx, v.client, formRequest(d.URL, d.URL+tokens, form))
		})
		Expect(answers).To(HaveEach(And(succeed(), HaveField("Body", answers[0].Body))))

		harness.Try(d.Restart(ctx))
		Expect(v.postFrom(ctx, d.URL, tokens, form).HTML).To(Equal(string(answers[0].Body)))
		Expect(d.use(ctx, v.find(`(obop_\w{64})`))).To(succeed())
		Expect(other.postFrom(ctx, d.URL, tokens, form)).To(show(http.StatusForbidden, "Nothing was done"))

		d.Clock.Advance(10 * time.Minute)
		Expect(v.postFrom(ctx, d.URL, tokens, form)).To(show(http.StatusConflict, "sent before"))
		Expect(ok[object](d.get(ctx, person.Token, "/agent-tokens"))).To(HaveKeyWithValue("tokens", HaveLen(1)))

		By("taking the same values from a page that was loaded anew")
		v.open(ctx, tokens)
		v.submit(ctx, tokens, url.Values{"scope": {"crm.user"}})
		Expect(ok[object](d.get(ctx, person.Token, "/agent-tokens"))).To(HaveKeyWithValue("tokens", HaveLen(2)))
	})

	It("counts a wrong password once, however often its form is sent", checks, func(ctx SpecContext) {
		d := shared(stage)
		person, v := d.person(ctx), d.newVisitor()
		const login = "/office/sign-in/login"
		v.open(ctx, "/office/")
		form := v.hidden(login)
		form.Set("username", person.Name)
		form.Set("password", otherPassword)
		for range 6 {
			Expect(v.postFrom(ctx, d.URL, login, form)).To(show(http.StatusUnauthorized, "Wrong user name or password"))
		}
		Expect(v.signIn(ctx, person)).To(beAt("/office/approvals"))
	})
}
