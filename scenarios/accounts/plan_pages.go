package accounts

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

const (
	inbox      = "/office/approvals"
	undoable   = "cannot be undone"
	tinyModule = `[module]
id = "shelf"
version = "1.0.0"
name = "Shelf"
requires_core = "^0.2"
[[model]]
name = "shelf"
description = "A shelf."
read_group = "shelf.user"
write_group = "shelf.user"
[[model.field]]
name = "state"
description = "How full it is."
class = "none"
kind = "select"
options = ["half_full", "full"]
[[model.field]]
name = "counted_on"
description = "When it was last counted."
class = "none"
kind = "date"
[[model.field]]
name = "life"
description = "Whether it still stands."
class = "none"
kind = "select"
options = ["standing", "scrapped"]
[[model.action]]
name = "scrap"
description = "Break the shelf up."
field = "life"
to = "scrapped"
approval = true
[[model.action]]
name = "fill"
description = "Fill the shelf."
field = "state"
to = "full"
approval = true
[[model.action]]
name = "clear"
description = "Take things off the shelf."
field = "state"
to = "half_full"
`
)

// create makes a record, and returns its id.
func (d desk) create(ctx context.Context, token, model string, fields object) string {
	id, _ := product.Value[object](d.call(ctx, token, model+".create", fields))["id"].(string)
	return id
}

// propose returns the page of the plan that an agent's call leaves.
func (d desk) propose(ctx context.Context, agent reference.Agent, command string, input object) string {
	proposal := d.call(ctx, agent.Token, command, input)
	Expect(proposal).To(product.BeProposed())
	return inbox + "/" + proposal.PlanID
}

func (d desk) accountant(ctx context.Context) reference.Agent {
	return d.agent(ctx, "base.user", "invoicing.user", "invoicing.manager")
}

// invoice makes a draft with a line for each price, and returns the ids of both.
func (d desk) invoice(ctx context.Context, token, customer string, prices ...int) (invoice string, lines []string) {
	party := d.create(ctx, token, "party", object{"name": customer})
	invoice = d.create(ctx, token, "invoice", object{"party_id": party, "currency": "EUR", "issue_date": "2027-03-01"})
	for i, price := range prices {
		line := object{"invoice_id": invoice, "description": fmt.Sprint("Item ", i+1), "quantity": 1, "unit_price_minor": price}
		lines = append(lines, d.create(ctx, token, "invoice_line", line))
	}
	return invoice, lines
}

func invoicePlanPages(stage *product.Stage) {
	It("shows the lines that were changed, added and removed since the proposal", func(ctx SpecContext) {
		d := shared(stage)
		agent := d.accountant(ctx)
		invoice, lines := d.invoice(ctx, agent.Token, "Quay Cafe", 100, 200, 300)
		path := d.propose(ctx, agent, "invoice.post", object{"id": invoice})
		v := d.visit(ctx, agent.Owner)
		Expect(v.open(ctx, path)).To(And(read("Issue date 1 Mar 2027", undoable), Not(read("Changed since"))))

		Expect(d.call(ctx, agent.Token, "invoice_line.update", object{"id": lines[0], "quantity": 2})).To(product.BeOK())
		Expect(d.call(ctx, agent.Owner.Token, "invoice_line.delete", object{"id": lines[1]})).To(product.BeOK())
		d.create(ctx, agent.Token, "invoice_line", object{"invoice_id": invoice, "description": "Extra", "quantity": 1, "unit_price_minor": 132050})
		Expect(v.open(ctx, path)).To(And(read(
			"Total EUR 6.00 EUR 1,325.50", "Item 1: quantity 1 2", "Item 2 (removed) Quantity 1 · Unit price EUR 2.00", "Extra (added) – Quantity 1",
		), Not(read("Item 3:"))))
	})

	It("names both customers, and says that an update posts", func(ctx SpecContext) {
		d := shared(stage)
		agent := d.accountant(ctx)
		invoice, _ := d.invoice(ctx, agent.Token, "Quay Cafe", 132550)
		other := d.create(ctx, agent.Token, "party", object{"name": "Hill Bakery"})
		path := d.propose(ctx, agent, "invoice.update", object{"id": invoice, "party_id": other, "currency": "JPY", "state": "posted"})
		Expect(d.visit(ctx, agent.Owner).open(ctx, path)).To(read(
			"Update and post invoice", "Party Quay Cafe Hill Bakery", "State Draft Posted", "Total EUR 1,325.50 JPY 132,550", undoable,
		))
	})

	It("lets neither a name nor a currency turn an amount round", func(ctx SpecContext) {
		const rightToLeft = "\u202e"
		d := shared(stage)
		agent := d.accountant(ctx)
		invoice, _ := d.invoice(ctx, agent.Token, "Quay Cafe"+rightToLeft, 132550)
		Expect(d.call(ctx, agent.Token, "invoice.update", object{"id": invoice, "currency": "KWD" + rightToLeft})).To(product.BeOK())
		path := d.propose(ctx, agent, "invoice.post", object{"id": invoice})
		Expect(d.visit(ctx, agent.Owner).open(ctx, path)).To(read("Post invoice Quay Cafe, KWD 132.550", "Item 1 1 KWD 132.550 KWD 132.550"))
	})

	It("lists an invoice by customer and amount, and afterwards by its number, with a link", func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		agent := d.accountant(ctx)
		invoice, _ := d.invoice(ctx, agent.Token, "Quay Cafe", 132550)
		path := d.propose(ctx, agent, "invoice.post", object{"id": invoice})
		v := d.visit(ctx, agent.Owner)
		Expect(v.page).To(read("Post invoice Quay Cafe, EUR 1,325.50 " + undoable))
		Expect(d.visit(ctx, d.person(ctx, "invoicing.user", "invoicing.manager")).page).To(read("Post invoice EUR 1,325.50"), "without base.user")

		posted := show(http.StatusOK, `href="/office/records/invoice/`+invoice+`">INV-2027-00001<`)
		v.open(ctx, path)
		Expect(v.submit(ctx, path+"/approve", nil)).To(posted)
		Expect(v.open(ctx, inbox+"/decided")).To(posted)
		Expect(v.open(ctx, inbox+"/decided?page=2")).To(And(read("past the end"), Not(read("No plan"))))
	})
}

func planPages(stage *product.Stage) {
	invoicePlanPages(stage)

	It("names a renamed lead as it is now, also once it is deleted", func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		agent := d.agent(ctx, "crm.user")
		lead, plan := d.doomedLead(ctx, agent, "Cold call")
		Expect(d.call(ctx, agent.Token, "lead.update", object{"id": lead, "title": "Key account"})).To(product.BeOK())
		present := And(read("Delete lead Key account"), Not(read("lead Cold call")))
		v := d.visit(ctx, agent.Owner)
		Expect(v.page).To(present)
		Expect(v.open(ctx, inbox+"/"+plan)).To(And(present, read("Title Cold call Key account")))
		Expect(v.submit(ctx, inbox+"/"+plan+"/approve", nil)).To(And(present, read("Approved")))
		Expect(v.open(ctx, inbox+"/decided")).To(present)
	})

	It("does not show from its copy what has been erased since", func(ctx SpecContext) {
		d := shared(stage)
		agent := d.agent(ctx, "base.user", "privacy.officer")
		party := object{"id": d.create(ctx, agent.Token, "party", object{"name": "Ola Nowak", "email": "ola@example.com"})}
		path := d.propose(ctx, agent, "party.delete", party)
		Expect(d.call(ctx, agent.Owner.Token, "party.erase", party)).To(product.BeOK())
		Expect(d.visit(ctx, agent.Owner).open(ctx, path)).To(And(read("Email – [erased]"), Not(read("Nowak")), Not(read("ola@"))))
	})

	It("warns only of what cannot be undone, and of a new administrator", func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		admin := d.person(ctx, adminGroup)
		Expect(d.call(ctx, admin.Token, "module.install", object{"manifest": tinyModule})).To(product.BeOK())
		agent, person, v := d.agent(ctx, adminGroup, "shelf.user"), d.person(ctx, "crm.user"), d.visit(ctx, admin)
		page := func(command string, input object) page { return v.open(ctx, d.propose(ctx, agent, command, input)) }

		shelf := d.create(ctx, agent.Token, "shelf", object{"counted_on": "2027-01-05"})
		Expect(page("shelf.fill", object{"id": shelf})).To(And(read("State Half full Full", "5 Jan 2027"), Not(read(undoable))))
		both := object{"id": shelf, "state": "full", "life": "scrapped"}
		Expect(page("shelf.update", both)).To(read("Fill the shelf. Break the shelf up.", undoable))
		Expect(page("module.uninstall", object{"id": "shelf"})).To(And(read("records are kept"), Not(read(undoable))))
		promoted := read("an administrator, who passes every check")
		Expect(page("user_account.set_groups", object{"id": person.Name, "groups": adminGroup})).To(promoted)
		Expect(page("user_account.add", object{"id": "ada", "password": somePassword, "groups": adminGroup})).To(promoted)
		Expect(page("user_account.set_groups", object{"id": person.Name, "groups": "base.user"})).To(And(read("crm.user base.user"), Not(promoted)))
		Expect(page("user_account.offboard", object{"id": person.Name})).To(read("revoked for good", undoable))
	})

	It("says that its record is gone, or its token revoked", func(ctx SpecContext) {
		d := shared(stage)
		agent := d.agent(ctx, "crm.user")
		lead, plan := d.doomedLead(ctx, agent, "Gone")
		v, path := d.visit(ctx, agent.Owner), inbox+"/"+plan
		v.open(ctx, path)
		form := v.hidden(path + "/approve")
		Expect(d.call(ctx, agent.Owner.Token, "lead.delete", object{"id": lead})).To(product.BeOK())
		Expect(v.open(ctx, path)).To(And(read("The lead no longer exists"), Not(read("would be deleted"))))
		Expect(v.postFrom(ctx, d.URL, path+"/approve", form)).To(read("Nothing was done: the lead no longer exists"))
		Expect(v.open(ctx, path)).To(And(read("The lead no longer exists"), Not(read("bad_request"))))

		_, plan = d.doomedLead(ctx, agent, "Orphaned")
		v.open(ctx, "/office/security/tokens")
		v.submit(ctx, v.find(`action="([^"]+/revoke)"`), nil)
		Expect(v.open(ctx, inbox+"/"+plan)).To(read("The token or app that proposed this was revoked"))
	})

	It("does not take the agent's own password for another", func(ctx SpecContext) {
		d, name := shared(stage), newName()
		agent := d.agent(ctx, adminGroup)
		path := d.propose(ctx, agent, "user_account.add", object{"id": name, "password": somePassword})
		v := d.visit(ctx, agent.Owner)
		v.open(ctx, path)
		Expect(v.submit(ctx, path+"/approve", url.Values{"password": {somePassword}})).To(show(http.StatusBadRequest, "the agent already knows"))
		Expect(v.submit(ctx, path+"/approve", nil)).To(show(http.StatusOK, "Approved"))
		Expect(d.post(ctx, agent.Owner.Token, "/users/"+name+"/reset-password", object{"password": somePassword})).To(beInvalid("the agent already knows"))
	})
}
