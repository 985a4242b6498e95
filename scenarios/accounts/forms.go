package accounts

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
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

	It("takes 600 forms of an account in ten minutes, and beyond them a repeat and signing out", checks, func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		person := d.person(ctx, "crm.user")
		v, second, colleague := d.visit(ctx, person), d.visit(ctx, person), d.visit(ctx, d.person(ctx, "crm.user"))
		create := func(v *visitor) page {
			v.open(ctx, tokens)
			return v.submit(ctx, tokens, url.Values{"scope": {"crm.user"}})
		}
		v.open(ctx, tokens)
		form := v.hidden(tokens)
		revokeNothing := func(n int) page {
			form.Set("form_id", strconv.Itoa(n))
			return v.postFrom(ctx, d.URL, tokens+"/none/revoke", form)
		}
		for n := range 600 {
			Expect(revokeNothing(n)).To(show(http.StatusNotFound))
		}
		Expect(create(second)).To(show(http.StatusTooManyRequests, "600 forms"))
		Expect(ok[object](d.get(ctx, person.Token, "/agent-tokens"))).To(HaveKeyWithValue("tokens", BeEmpty()))
		Expect(revokeNothing(0)).To(show(http.StatusNotFound))
		Expect(create(colleague)).To(show(http.StatusOK, "obop_"))
		v.open(ctx, tokens)
		Expect(v.submit(ctx, "/office/sign-out", nil)).To(beAt("/office/sign-in"))

		d.Clock.Advance(10 * time.Minute)
		Expect(create(second)).To(show(http.StatusOK, "obop_"))
	})

	It("says that another tab has revoked a token already", checks, func(ctx SpecContext) {
		d := shared(stage)
		v := d.visit(ctx, d.agent(ctx, "crm.user").Owner)
		v.open(ctx, tokens)
		revoke := v.find(`action="([^"]+/revoke)"`)
		otherTab := v.hidden(revoke)
		v.open(ctx, tokens)
		Expect(v.submit(ctx, revoke, nil)).To(read("The token is revoked"))
		Expect(v.postFrom(ctx, d.URL, revoke, otherTab)).To(show(http.StatusNotFound, "has been revoked or removed"))
	})

	It("signs in a browser that has opened the address of a later step", checks, func(ctx SpecContext) {
		d := shared(stage)
		v := d.newVisitor()
		v.open(ctx, "/office/sign-in/mfa")
		Expect(v.signIn(ctx, d.person(ctx))).To(beAt("/office/approvals"))
	})

	It("takes a passkey in a form of its own, in place of the next form's code", checks, func(ctx SpecContext) {
		const proof, setting = "/office/security/proof", "/office/security/recovery"
		d := shared(stage)
		person := d.person(ctx)
		v := d.visit(ctx, person)
		v.open(ctx, tokens)
		csrf := v.hidden("/office/sign-out")["csrf"]
		ask := func(path string, form url.Values) *wire.Response {
			form["csrf"] = csrf
			return harness.Must(wire.Do(ctx, v.client, formRequest(d.URL, d.URL+path, form)))
		}
		encode := func(credential object) []string { return []string{string(harness.Must(json.Marshal(credential)))} }
		key, password := newDevice(d.URL), url.Values{"password": {person.Password}}
		created := key.create(ask("/office/security/passkeys/new/options", password))
		Expect(ask("/office/security/passkeys/new", url.Values{"credential": encode(created)})).To(succeed())
		Expect(ask(setting, password)).NotTo(succeed())

		signed := url.Values{"csrf": csrf, "back": {"/elsewhere"}, "credential": encode(key.sign(ask(proof+"/options", url.Values{})))}
		Expect(v.postFrom(ctx, d.URL, proof, signed)).To(show(http.StatusBadRequest, "which setting"))
		signed.Set("back", setting)
		Expect(v.postFrom(ctx, d.URL, proof, signed)).To(And(beAt(setting+"?done=proved"), read("Your passkey was accepted")))
		Expect(v.submit(ctx, setting, password)).To(read("Save your recovery codes"))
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
