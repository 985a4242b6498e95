package consent

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// outcome is the part of a tool's answer that these scenarios read.
type outcome struct {
	Status string `json:"status"`
	PlanID string `json:"plan_id"`
	Error  string `json:"error"`
	Value  struct {
		ID     string `json:"id"`
		Status string `json:"status"`
		Reason string `json:"reason"`
	} `json:"value"`
}

func (a *app) call(ctx context.Context, session *mcp.Client, tool string, arguments mcp.Object) (answer outcome) {
	harness.Try(harness.Must(session.CallTool(ctx, tool, arguments)).Decode(&answer))
	a.note("Called %s: %s%s %s", tool, answer.Status, answer.Error, answer.Value.Status)
	return answer
}

// proposal is a lead that the app has created and asked to delete.
type proposal struct {
	session    *mcp.Client
	lead, plan mcp.Object
}

// propose ends on the plan's page in the back office.
func (s *scene) propose(ctx context.Context) proposal {
	const title = "Spring fair <i>stand</i>"
	s.app.Name = "Lead <b>helper</b>"
	s.connect(ctx, 30, "crm.user")
	p := proposal{session: s.app.session(ctx)}
	p.lead = mcp.Object{"id": s.app.call(ctx, p.session, "lead__create", mcp.Object{"title": title}).Value.ID}
	asked := s.app.call(ctx, p.session, "lead__delete", p.lead)
	Expect(asked.Status).To(Equal("approval_required"))
	p.plan = mcp.Object{"id": asked.PlanID}
	s.appStep("The app asks to delete a lead. It gets a plan, and nothing changes.")

	s.enterOffice()
	s.step("The plan waits in the person's inbox.")
	Expect(s.tab.Rows()).To(HaveExactElements(ContainSubstring("Proposed by “" + s.app.Name + "”")))
	s.tab.Follow("Review")
	s.step("Its page shows what would change.")
	Expect(s.tab.Text()).To(And(ContainSubstring(title), ContainSubstring("would be deleted"), ContainSubstring(s.app.Name)))
	return p
}

func (t theatre) approvals() {
	Describe("The back office", harness.Browser(), harness.Checks("obop.approval.decide"), func() {
		It("lets a person approve an agent's plan", func(ctx SpecContext) {
			s := t.open(ctx, setting{})
			p := s.propose(ctx)
			Expect(s.app.call(ctx, p.session, "lead__get", p.lead).Status).To(Equal("ok"))
			s.tab.Approve()
			s.step("The person approves.")
			Expect(s.tab.Notice()).To(HavePrefix("Approved"))
			Expect(s.app.call(ctx, p.session, "lead__get", p.lead).Error).To(HavePrefix("no lead"))
			Expect(s.app.call(ctx, p.session, "plan__get", p.plan).Value.Status).To(Equal("approved"))
			s.appStep("The lead is gone, and the app learns why from its plan.")
		})

		It("lets a person reject one, with a reason", func(ctx SpecContext) {
			s := t.open(ctx, setting{})
			p := s.propose(ctx)
			s.tab.Reject("We still need it")
			Expect(s.app.call(ctx, p.session, "lead__get", p.lead).Status).To(Equal("ok"))
			plan := s.app.call(ctx, p.session, "plan__get", p.plan).Value
			Expect(plan.Status + ": " + plan.Reason).To(Equal("rejected: We still need it"))
			s.appStep("The person rejects it. The lead stays, and the app can read the reason.")
		})

		It("shows an invoice's lines before it is posted, also on a phone", func(ctx SpecContext) {
			groups := []string{"base.user", "invoicing.user", "invoicing.manager"}
			s := t.open(ctx, setting{groups: groups, phone: true})
			s.connect(ctx, 30, groups...)
			session := s.app.session(ctx)
			party := s.app.call(ctx, session, "party__create", mcp.Object{"name": "Quay Cafe"}).Value.ID
			invoice := s.app.call(ctx, session, "invoice__create", mcp.Object{"party_id": party, "currency": "EUR"}).Value.ID
			s.app.call(ctx, session, "invoice_line__create", mcp.Object{"invoice_id": invoice, "description": "Menus", "quantity": 3, "unit_price_minor": 700})
			s.app.call(ctx, session, "invoice__post", mcp.Object{"id": invoice})

			s.enterOffice("Review")
			s.step("The person sees what the invoice bills for.")
			Expect(s.tab.Rows()).To(HaveExactElements(ContainSubstring("Draft Posted"), ContainSubstring("Menus 3 EUR 7.00")))
			Expect(s.tab.Overflows()).To(BeFalse())
			Expect(s.tab.ValueShare()).To(BeNumerically(">", 0.5), "the share of the width that long labels leave to values")
			s.tab.Follow("Quay Cafe, EUR 21.00", "Quay Cafe")
			Expect(s.tab.Rows()).To(HaveExactElements(ContainSubstring("Draft EUR 21.00")), "the party's invoices")
		})
	})
}
