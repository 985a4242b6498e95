package accounts

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

type event struct {
	Kind   string `json:"kind"`
	Actor  string `json:"actor"`
	Detail string `json:"detail"`
}

// events returns the security log's entries about a name, oldest first.
func (d desk) events(ctx context.Context, name string) []event {
	filter := []object{{"field": "user", "op": "eq", "value": name}}
	return product.Value[[]event](d.call(ctx, d.person(ctx, adminGroup).Token, "security_event.list", object{"filter": filter}))
}

func securityLog(stage *product.Stage) {
	It("tells an account's story without its secrets", harness.Checks("obop.signin.log"), func(ctx SpecContext) {
		d, name := shared(stage), newName()
		admin := d.person(ctx, adminGroup)
		Expect(d.post(ctx, admin.Token, "/users", object{"username": name, "password": somePassword, "groups": "crm.user"})).To(succeed())
		person := d.settleIn(ctx, name, somePassword)
		created := d.post(ctx, person.Token, "/agent-token", object{"scopes": []string{"crm.user"}})
		Expect(d.post(ctx, person.Token, "/agent-tokens/"+text(created, "id")+"/revoke", object{})).To(succeed())
		app := d.enrol(ctx, person)
		Expect(d.secondStep(ctx, d.firstStep(ctx, person), "recovery_code", app.recovery[0])).To(succeed())
		mfaToken := d.firstStep(ctx, person)
		for range 5 {
			Expect(d.secondStep(ctx, mfaToken, "recovery_code", app.recovery[0])).To(beDenied("invalid_code"))
		}
		Expect(d.post(ctx, admin.Token, "/mfa/reset", object{"user": name})).To(succeed())
		key, _ := d.addPasskey(ctx, reference.Person{Token: text(d.login(ctx, name, person.Password), "token"), Password: person.Password})
		Expect(d.usePasskey(ctx, key, d.firstStep(ctx, person))).To(succeed())
		Expect(d.post(ctx, admin.Token, "/users/"+name+"/groups", object{"groups": "base.user"})).To(succeed())
		for _, verb := range []string{"disable", "enable", "offboard"} {
			Expect(d.post(ctx, admin.Token, "/users/"+name+"/"+verb, object{})).To(succeed())
		}

		events := d.events(ctx, name)
		var kinds []string
		for _, e := range events {
			kinds = append(kinds, e.Kind)
		}
		Expect(slices.Compact(kinds)).To(Equal([]string{
			"user_create", "password_change", "agent_token_create", "agent_token_revoke", "enrol_confirm", "recovery_used", "code_failed",
			"lockout", "reset", "passkey_register", "passkey_login", "user_groups", "user_disable", "user_enable", "user_offboard",
		}))
		Expect(events).To(ContainElement(event{"user_groups", admin.Name, "from crm.user to base.user"}))
		written := fmt.Sprint(events) + d.Log()
		for _, secret := range append(app.recovery, somePassword, person.Token, text(created, "token"), app.secret, mfaToken) {
			Expect(strings.Contains(written, secret)).To(BeFalse(), "a secret is in a log")
		}
	})

	It("is not shown to an e-mail account that shares its name with another account", harness.Checks("obop.office.access"), func(ctx SpecContext) {
		d, address := shared(stage), newName()+"@example.com"
		v := d.newVisitor()
		v.open(ctx, "/office/security/log")
		v.submit(ctx, "/office/sign-in/email", url.Values{"email": {address}})
		code := regexp.MustCompile(`\b\d{8}\b`).FindString(d.Mailbox.To(address)[0].Body)
		Expect(v.submit(ctx, "/office/sign-in/email/code", url.Values{"code": {code}})).To(beAt("/office/security/log"))

		Expect(d.post(ctx, d.person(ctx, adminGroup).Token, "/users", object{"username": address})).To(succeed())
		Expect(v.open(ctx, "/office/security/log")).To(And(read("Two accounts have this name"), Not(read("user_create"))))
	})
}
