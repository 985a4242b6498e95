package accounts

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

// settleIn signs in with a temporary password, replaces it, and returns the sign-in.
func (d desk) settleIn(ctx context.Context, name, temporary string) reference.Person {
	person := reference.Person{Name: name, Password: temporary + "!", Token: text(d.login(ctx, name, temporary), "token")}
	Expect(d.post(ctx, person.Token, "/password", object{"current_password": temporary, "new_password": person.Password})).To(succeed())
	return person
}

func accountPlans(stage *product.Stage) {
	checks := harness.Checks("obop.accounts")

	It("fails if the agent's owner is no longer an administrator", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, approver, target := d.agent(ctx, adminGroup), d.person(ctx, adminGroup), d.person(ctx)
		proposal := d.call(ctx, agent.Token, "user_account.disable", object{"id": target.Name})
		Expect(d.call(ctx, approver.Token, "user_account.set_groups", object{"id": agent.Owner.Name, "groups": ""})).To(product.BeOK())

		Expect(d.approve(ctx, approver, proposal)).To(product.BeRefused("bad_request", "no longer"))
		Expect(d.use(ctx, target.Token)).To(succeed())
	})

	It("cannot be approved by the administrator it would remove", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, approver := d.agent(ctx, adminGroup), d.person(ctx, adminGroup)
		proposal := d.call(ctx, agent.Token, "user_account.offboard", object{"id": approver.Name})

		Expect(d.approve(ctx, approver, proposal)).To(product.BeRefused("bad_request", "themselves"))
		Expect(d.use(ctx, approver.Token)).To(succeed())
	})

	It("goes stale when the account changes", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, target := d.agent(ctx, adminGroup), d.person(ctx, "crm.user")
		proposal := d.call(ctx, agent.Token, "user_account.set_groups", object{"id": target.Name, "groups": "crm.user,base.user"})
		Expect(d.call(ctx, agent.Owner.Token, "user_account.set_groups", object{"id": target.Name, "groups": ""})).To(product.BeOK())

		Expect(d.approve(ctx, agent.Owner, proposal)).To(product.BeRefused("precondition_failed", "changed"))
	})

	It("bars an account from deciding until an administrator replaces the password that the agent knew", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, name := d.agent(ctx, adminGroup), newName()
		added := d.call(ctx, agent.Token, "user_account.add", object{"id": name, "password": somePassword, "groups": adminGroup})
		view := d.call(ctx, agent.Owner.Token, "plan.get", object{"id": added.PlanID})
		Expect(product.Value[object](view)).To(HaveKeyWithValue("password_seen", true))
		Expect(view.Raw).NotTo(Or(ContainSubstring(somePassword), ContainSubstring("argon2")))
		Expect(d.approve(ctx, agent.Owner, added)).To(product.BeOK())

		proposal := d.call(ctx, agent.Token, "user_account.disable", object{"id": d.person(ctx).Name})
		suspect := d.settleIn(ctx, name, somePassword)
		Expect(d.approve(ctx, suspect, proposal)).To(product.BeHidden())

		By("not letting that account vouch for itself or for another")
		Expect(d.post(ctx, suspect.Token, "/users/"+name+"/reset-password", object{"password": otherPassword})).To(beInvalid("your own"))
		second := newName()
		Expect(d.post(ctx, suspect.Token, "/users", object{"username": second, "groups": adminGroup, "password": otherPassword})).To(succeed())
		Expect(d.approve(ctx, d.settleIn(ctx, second, otherPassword), proposal)).To(product.BeHidden())

		Expect(d.post(ctx, agent.Owner.Token, "/users/"+name+"/reset-password", object{"password": otherPassword})).To(succeed())
		Expect(d.use(ctx, suspect.Token)).To(beDenied("unauthorized"))
		Expect(d.approve(ctx, d.settleIn(ctx, name, otherPassword), proposal)).To(product.BeOK())
	})

	It("cannot ask for a password to be made, as a person can", checks, func(ctx SpecContext) {
		d, name := shared(stage), newName()
		agent, input := d.agent(ctx, adminGroup), object{"id": name, "make_password": true}
		Expect(d.call(ctx, agent.Token, "user_account.add", input)).To(product.BeRefused("bad_request", "unknown argument"))

		input["must_change_password"] = false
		made, _ := product.Value[object](d.call(ctx, agent.Owner.Token, "user_account.add", input))["temporary_password"].(string)
		Expect(ok[object](d.login(ctx, name, made))).To(HaveKeyWithValue("password_change_required", true))
	})

	It("lets the approver set a password that the agent never sees", checks, func(ctx SpecContext) {
		d := shared(stage)
		agent, name := d.agent(ctx, adminGroup), newName()
		added := d.call(ctx, agent.Token, "user_account.add", object{"id": name, "password": somePassword, "groups": adminGroup})
		Expect(d.call(ctx, agent.Owner.Token, "plan.approve", object{"id": added.PlanID, "password": "short"})).To(product.BeRefused("bad_request", "12 characters"))
		Expect(stage.REST(d.Server, agent.Owner.Token).Post(ctx, "/api/approve/"+added.PlanID, object{"password": otherPassword})).To(succeed())

		Expect(d.login(ctx, name, somePassword)).To(beDenied("unauthorized"))
		proposal := d.call(ctx, agent.Token, "user_account.disable", object{"id": d.person(ctx).Name})
		Expect(d.approve(ctx, d.settleIn(ctx, name, otherPassword), proposal)).To(product.BeOK())
	})
}
