package consent

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
)

func (t theatre) office() {
	Describe("The back office", harness.Browser(), func() {
		t.longLists()
		t.interruptedForms()
	})
}

func (t theatre) longLists() {
	It("shows all 30 lines of an invoice, and the one that changed after the proposal", harness.Checks("obop.office.plans"), func(ctx SpecContext) {
		groups := []string{"base.user", "invoicing.user", "invoicing.manager"}
		s := t.open(ctx, setting{groups: groups})
		agent := t.stage.Open(ctx, product.REST, s.server, harness.Must(s.server.AgentToken(ctx, s.person, groups...)))
		invoice := product.Value[mcp.Object](agent.Call(ctx, "invoice.create", mcp.Object{"currency": "EUR", "issue_date": "2031-01-01"}))["id"]
		var line mcp.Object
		for i := range 30 {
			fields := mcp.Object{"invoice_id": invoice, "description": fmt.Sprint("Item ", i+1), "quantity": 1, "unit_price_minor": 100}
			line = product.Value[mcp.Object](agent.Call(ctx, "invoice_line.create", fields))
		}
		Expect(agent.Call(ctx, "invoice.post", mcp.Object{"id": invoice})).To(product.BeProposed())
		Expect(agent.Call(ctx, "invoice_line.update", mcp.Object{"id": line["id"], "unit_price_minor": 129650})).To(product.BeOK())

		s.enterOffice("Review")
		Expect(s.tab.Rows()).To(And(HaveLen(3+1+30), ContainElements(
			"Total EUR 30.00 EUR 1,325.50", "Item 30: unit price EUR 1.00 EUR 1,296.50", "Item 30 1 EUR 1,296.50 EUR 1,296.50",
		)))
		s.tab.Approve()
		Expect(s.tab.Heading()).To(Equal("Post invoice INV-2031-00001"))
		s.tab.Follow("INV-2031-00001", "See all 30", "Next")
		Expect(s.tab.Rows()).To(HaveLen(5))
	})

	It("finds one of 300 leads, and sorts them, on a phone", harness.Checks("obop.office.pages"), func(ctx SpecContext) {
		s := t.open(ctx, setting{phone: true})
		rows := make([]mcp.Object, 300)
		for i := range rows {
			rows[i] = mcp.Object{"title": fmt.Sprintf("Stand %03d", i), "contact_name": strings.Repeat("W", 200), "expected_revenue_minor": i}
		}
		Expect(t.stage.Open(ctx, product.REST, s.server, s.person.Token).Call(ctx, "lead.bulk_create", mcp.Object{"rows": rows})).To(product.BeOK())

		s.enterOffice("Records", "Lead")
		s.tab.Search("stand 1")
		s.tab.Follow("Expected revenue", "Next")
		Expect(s.tab.Rows()[0]).To(HavePrefix("Stand 125 "))
		s.tab.Follow("Expected revenue")
		Expect(s.tab.Rows()[0]).To(And(HavePrefix("Stand 199 "), HaveSuffix("W… – 1.99 New")))
		Expect(s.tab.Overflows()).To(BeFalse())
		s.tab.Follow("Stand 199")
		Expect(s.tab.Heading()).To(Equal("Stand 199"))
	})

	It("shows which of an app's groups still work", harness.Checks("obop.consent.apps"), func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.connect(ctx, 30, "base.user", "crm.user")
		admin := t.stage.Person(ctx, s.server, "platform.admin")
		Expect(admin.Call(ctx, "user_account.set_groups", mcp.Object{"id": s.person.Name, "groups": "base.user"})).To(product.BeOK())
		s.enterOffice("Customize", "Connected apps")
		Expect(s.tab.Rows()).To(HaveExactElements(HavePrefix(s.app.Name + " base.user No longer working, since you do not hold it: crm.user")))
	})
}

func (t theatre) interruptedForms() {
	checks := harness.Checks("obop.office.forms")

	It("says that a form was not done when its sign-in had ended, and leads back to it", checks, func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.enterOffice("Customize", "Agent tokens")
		s.tab.Tick("crm.user")
		s.server.Clock.Advance(12 * time.Hour)
		s.tab.Submit("Create token")
		Expect(s.tab.Problem()).To(ContainSubstring("nothing was done"))
		s.tab.SignIn(s.person.Name, s.person.Password)
		Expect(s.tab.Problem()).To(ContainSubstring("was not done"))
		Expect(s.tab.Text()).To(ContainSubstring("You have no agent tokens"))
	})

	It("keeps what was typed through a failed device prompt, and names a passkey before removing it", checks, func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.tab.AddAuthenticator()
		s.enterOffice("Customize")
		hideAll(ctx, s.tab.AddPasskey("Laptop", s.person.Password))
		s.tab.Follow("Remove Laptop")
		Expect(s.tab.Heading()).To(Equal("Remove the passkey “Laptop”"))
		Expect(s.tab.Text()).To(ContainSubstring("your last second factor"))

		s.tab.Follow("Cancel", "Add a passkey")
		s.tab.Fill("Name of the passkey", "Spare")
		s.tab.Fill("Current password", s.person.Password)
		s.tab.Submit("Use a passkey instead of a code")
		Expect(s.tab.Problem()).To(ContainSubstring("already holds a passkey"))
		s.tab.AddAuthenticator()
		s.tab.Submit("Add passkey")
		Expect(s.tab.Notice()).To(Equal("The passkey is added."))
		s.tab.Follow("Remove Spare")
		Expect(s.tab.Text()).NotTo(ContainSubstring("your last second factor"))
	})
}
