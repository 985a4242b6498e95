package accounts

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

// doomedLead creates a lead, has the agent propose its deletion, and returns the ids of both.
func (d desk) doomedLead(ctx context.Context, agent reference.Agent, title string) (lead, plan string) {
	lead = d.create(ctx, agent.Token, "lead", object{"title": title})
	proposal := d.call(ctx, agent.Token, "lead.delete", object{"id": lead})
	Expect(proposal).To(product.BeProposed())
	return lead, proposal.PlanID
}

func officeAccess(stage *product.Stage) {
	checks := harness.Checks("obop.office.access")

	It("asks a stranger to sign in, leads back, and closes on signing out", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, v := d.agent(ctx, "crm.user"), d.newVisitor()
		for _, path := range []string{"", "approvals", "security", "security/tokens", "security/apps", "security/log", "records/lead"} {
			Expect(v.open(ctx, "/office/"+path)).To(beAt("/office/sign-in"))
		}
		Expect(v.signIn(ctx, agent.Owner)).To(beAt("/office/records/lead"))
		address := harness.Must(url.Parse(d.URL + "/office/"))
		cookies := v.client.Jar.Cookies(address)
		v.submit(ctx, "/office/sign-out", nil)

		for _, token := range []string{cookies[0].Value, agent.Token} {
			cookies[0].Value = token
			v.client.Jar.SetCookies(address, cookies[:1])
			Expect(v.open(ctx, "/office/records/lead")).To(beAt("/office/sign-in"))
		}
	})

	It("refuses a form from another origin, another session, or without its token", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent := d.agent(ctx, "crm.user")
		lead, plan := d.doomedLead(ctx, agent, "Forged")
		v, other := d.visit(ctx, agent.Owner), d.visit(ctx, agent.Owner)
		action := "/office/approvals/" + plan + "/approve"
		v.open(ctx, "/office/approvals/"+plan)
		fields := v.hidden(action)

		Expect(v.postFrom(ctx, "https://elsewhere.example", action, fields)).To(show(http.StatusForbidden))
		Expect(other.postFrom(ctx, d.URL, action, fields)).To(show(http.StatusForbidden))
		for _, action := range []string{action, "/office/security/tokens", "/office/security/authenticator", "/office/security/sign-out-others"} {
			Expect(v.postFrom(ctx, d.URL, action, url.Values{"seen_version": fields["seen_version"], "scope": {"crm.user"}})).To(show(http.StatusForbidden))
		}
		Expect(d.call(ctx, agent.Token, "lead.get", object{"id": lead})).To(product.BeOK())
		Expect(v.postFrom(ctx, d.URL, action, fields)).To(show(http.StatusOK, "Approved"))
	})

	It("shows only the records, plans and log entries that a person's groups reach", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, outsider := d.agent(ctx, "crm.user"), d.person(ctx, "base.user")
		lead, plan := d.doomedLead(ctx, agent, "Not for outsiders")
		v := d.visit(ctx, outsider)
		Expect(v.open(ctx, "/office/records").HTML).To(And(ContainSubstring("/records/party"), Not(ContainSubstring("/records/lead"))))
		for _, path := range []string{"records/lead", "records/lead/" + lead, "records/party/" + lead, "records/party/x", "records/security_event", "approvals/" + plan, "nothing"} {
			Expect(v.open(ctx, "/office/"+path)).To(show(http.StatusNotFound, "no such page"))
		}
		Expect(v.open(ctx, "/office/security/log")).To(And(show(http.StatusOK, "user_create"), Not(show(http.StatusOK, plan))))
		Expect(d.visit(ctx, agent.Owner).open(ctx, "/office/security/log")).To(show(http.StatusOK, plan))
		Expect(d.visit(ctx, d.person(ctx, "flashcards.user")).page).To(beAt("/office/security"))
	})

	It("leads a new administrator through password and second factor first", checks, func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		Expect(d.post(ctx, d.person(ctx, adminGroup).Token, "/users", object{"username": "ada", "password": somePassword, "groups": adminGroup})).To(succeed())
		harness.Try(d.Restart(ctx, func(c *reference.Config) { c.RequireMFAForAdmins = true }))
		v := d.visit(ctx, reference.Person{Name: "ada", Password: somePassword})
		const change = "/office/security/password"
		Expect(v.open(ctx, "/office/records")).To(beAt(change))
		typed := url.Values{"password": {somePassword}, "new_password": {otherPassword}, "repeat_password": {"something else again"}}
		Expect(v.submit(ctx, change, typed)).To(show(http.StatusBadRequest, "differ"))
		typed.Set("repeat_password", otherPassword)
		v.submit(ctx, change, typed)

		Expect(v.open(ctx, "/office/security/tokens")).To(show(http.StatusOK, "Add a second factor"))
		Expect(v.submit(ctx, "/office/security/authenticator", nil)).To(show(http.StatusOK, "data:image/png;base64,"))
		app := authenticatorApp{secret: v.find(`class="secret">(\w+)`)}
		const confirm = "/office/security/authenticator/setup"
		Expect(v.submit(ctx, confirm, url.Values{"code": {"wrong"}})).To(show(http.StatusUnauthorized, app.secret))
		Expect(v.submit(ctx, confirm, url.Values{"code": {d.code(app, 0)}})).To(show(http.StatusOK, "recovery codes"))
		Expect(v.open(ctx, "/office/records")).To(beAt("/office/records"))
	})
}

func officePages(stage *product.Stage) {
	checks := harness.Checks("obop.office.pages")

	It("pages through records, in clear and as text", checks, func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		person := d.person(ctx, "crm.user")
		rows := make([]object, 26)
		for i := range rows {
			rows[i] = object{"title": fmt.Sprintf("<b>%d</b>", i), "contact_name": "Ola Nowak"}
		}
		Expect(d.call(ctx, person.Token, "lead.bulk_create", object{"rows": rows})).To(product.BeOK())
		v := d.visit(ctx, person)
		Expect(v.open(ctx, "/office/records/lead?page=x")).To(show(http.StatusOK, "1–25 of 26", "&lt;b&gt;25&lt;/b&gt;", "Ola Nowak"))
		Expect(v.open(ctx, "/office/records/lead"+v.find(`rel="next" href="([^"]+)"`))).To(show(http.StatusOK, "26–26 of 26"))
		Expect(v.open(ctx, v.find(`href="(/office/records/lead/[^"]+)"`))).To(show(http.StatusOK, "<h1>&lt;b&gt;0&lt;/b&gt;</h1>"))
		Expect(v.open(ctx, "/office/records/lead?page=99999999999")).To(And(show(http.StatusOK, "past the end", `href="?page=2"`), Not(read("no records"))))
		Expect(v.open(ctx, "/office/records/lead?q=<i>&sort=nothing&in=stage")).To(show(http.StatusOK, "No record has", "&lt;i&gt;"))
	})

	It("approves only what it has shown, and passes on the reason for rejecting", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent := d.agent(ctx, "crm.user")
		lead, plan := d.doomedLead(ctx, agent, "<i>Cold</i>")
		v, path := d.visit(ctx, agent.Owner), "/office/approvals/"+plan
		Expect(v.open(ctx, path)).To(show(http.StatusOK, "would be deleted", "&lt;i&gt;Cold"))
		Expect(d.call(ctx, agent.Token, "lead.update", object{"id": lead, "title": "Warm again"})).To(product.BeOK())
		Expect(v.submit(ctx, path+"/approve", nil)).To(show(http.StatusPreconditionFailed, "has changed", "Warm again"))

		Expect(v.submit(ctx, path+"/reject", url.Values{"reason": {"They called back"}})).To(show(http.StatusOK, "Rejected"))
		Expect(product.Value[object](d.call(ctx, agent.Token, "plan.get", object{"id": plan}))).To(HaveKeyWithValue("reason", "They called back"))
		Expect(v.open(ctx, "/office/approvals/decided")).To(show(http.StatusOK, path))
		Expect(v.open(ctx, path)).To(show(http.StatusOK, "They called back"))
	})

	It("says that the agent knows a new account's password, and takes another", checks, func(ctx SpecContext) {
		d, name := shared(stage), newName()
		agent := d.agent(ctx, adminGroup)
		path := "/office/approvals/" + d.call(ctx, agent.Token, "user_account.add", object{"id": name, "password": somePassword}).PlanID
		v := d.visit(ctx, agent.Owner)
		Expect(v.open(ctx, path)).To(show(http.StatusOK, "The agent knows the password", name))
		Expect(v.submit(ctx, path+"/approve", url.Values{"password": {otherPassword}})).To(show(http.StatusOK, "Approved"))
		Expect(d.login(ctx, name, otherPassword)).To(succeed())
	})

	It("makes an agent token, shows it once, and revokes it", checks, func(ctx SpecContext) {
		d := shared(stage)
		v := d.visit(ctx, d.person(ctx, "crm.user"))
		const path = "/office/security/tokens"
		v.open(ctx, path)
		Expect(v.submit(ctx, path, url.Values{"label": {"<script>"}})).To(show(http.StatusBadRequest, "at least one group"))
		Expect(v.submit(ctx, path, url.Values{"scope": {adminGroup}})).To(show(http.StatusBadRequest, "can delegate"))
		v.submit(ctx, path, url.Values{"label": {"<script>"}, "scope": {"crm.user"}, "days": {"7"}})
		token := v.find(`(obop_\w{64})`)
		Expect(d.use(ctx, token)).To(succeed())

		Expect(v.open(ctx, path).HTML).To(And(ContainSubstring("&lt;script&gt;"), Not(ContainSubstring(token))))
		Expect(v.submit(ctx, v.find(`action="([^"]+/revoke)"`), nil)).To(show(http.StatusOK, "no agent tokens"))
		Expect(d.use(ctx, token)).To(beDenied("unauthorized"))
	})

	It("makes a flashcard key, shows it once, and lets only its owner revoke it", harness.Checks("cards.auth"), func(ctx SpecContext) {
		d := shared(stage)
		v, other := d.visit(ctx, d.person(ctx, "flashcards.user")), d.visit(ctx, d.person(ctx, "crm.user"))
		const path = "/office/security/tokens"
		v.open(ctx, path)
		v.submit(ctx, "/office/security/keys", url.Values{"key_label": {"<script>"}})
		key := v.find(`(fca_\w{35})`)
		Expect(v.open(ctx, path).HTML).To(And(ContainSubstring("&lt;script&gt;"), Not(ContainSubstring(key))))
		revoke := v.find(`action="([^"]+/revoke)"`)

		Expect(other.open(ctx, path).HTML).NotTo(ContainSubstring("Flashcard keys"))
		Expect(other.postFrom(ctx, d.URL, revoke, other.hidden(path))).To(show(http.StatusNotFound, "no key"))
		Expect(d.use(ctx, key)).To(succeed())
		Expect(v.submit(ctx, revoke, nil)).To(show(http.StatusOK, "no flashcard keys"))
		Expect(d.use(ctx, key)).To(beDenied("unauthorized"))
	})

	It("replaces recovery codes and turns the app off, given password and code", checks, func(ctx SpecContext) {
		d := shared(stage)
		person := d.person(ctx)
		v := d.newVisitor()
		app := d.enrol(ctx, person)
		v.open(ctx, "/office/security/recovery")
		v.signIn(ctx, person)
		v.submit(ctx, "/office/sign-in/mfa", url.Values{"code": {d.code(app, 1)}})
		v.submit(ctx, "/office/security/recovery", url.Values{"password": {person.Password}, "code": {app.recovery[0]}})
		renewed := v.find(`<code>(\w{5}-\w{5})</code>`)

		const off = "/office/security/authenticator/off"
		Expect(v.open(ctx, off)).To(read("your last second factor"))
		Expect(v.submit(ctx, off, url.Values{"password": {person.Password}, "code": {app.recovery[1]}})).To(show(http.StatusUnauthorized, "code is wrong"))
		Expect(v.submit(ctx, off, url.Values{"password": {person.Password}, "code": {renewed}})).To(show(http.StatusOK, "turned off"))
	})
}
