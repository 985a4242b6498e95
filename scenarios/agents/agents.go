// Package agents holds the scenarios for masking, approvals and the rights of agents.
package agents

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

// Register declares the scenarios.
func Register(stage *product.Stage) {
	for _, door := range product.Doors {
		Describe("an agent using "+string(door), func() {
			rights(stage, door)
			masks(stage, door)
			proposals(stage, door)
			leaks(stage, door)
		})
	}
	Describe("an agent that guesses", func() { guessing(stage) })
	Describe("a vault", func() { vaults(stage) })
	Describe("a plan", func() {
		decisions(stage)
		planLife(stage)
	})
}

// record is a record as some caller sees it. Its fields depend on the model.
type record map[string]any

func (r record) id() mcp.Object { return mcp.Object{"id": r["id"]} }

// team is a person and their agent, both holding the same groups.
type team struct {
	reference.Agent
	stage        *product.Stage
	server       *reference.Server
	owner, agent *product.Caller
}

func newTeam(ctx context.Context, stage *product.Stage, door product.Door, server *reference.Server, groups ...string) team {
	agent := harness.Must(server.NewAgent(ctx, groups...))
	return team{
		Agent: agent, stage: stage, server: server,
		owner: stage.Open(ctx, product.REST, server, agent.Owner.Token),
		agent: stage.Open(ctx, door, server, agent.Token),
	}
}

// person signs in somebody else.
func (t team) person(ctx context.Context, groups ...string) *product.Caller {
	return t.stage.Person(ctx, t.server, groups...)
}

func (t team) admin(ctx context.Context) *product.Caller { return t.person(ctx, "platform.admin") }

func (t team) setOwnerGroups(ctx context.Context, groups string) {
	Expect(t.admin(ctx).Call(ctx, "user_account.set_groups", mcp.Object{"id": t.Owner.Name, "groups": groups})).To(product.BeOK())
}

// logged returns the entries of a log whose field has that value.
func (t team) logged(ctx context.Context, log, field string, value any) []record {
	return product.Value[[]record](t.admin(ctx).Call(ctx, log+".list", product.Where(field, "eq", value)))
}

// party is created by the owner, so that the agent has never seen its values.
func (t team) party(ctx context.Context) record {
	return read(ctx, t.owner, "party.create", mcp.Object{"name": "Test Customer", "email": "customer@example.com", "tax_id": "TAX-0001"})
}

func (t team) lead(ctx context.Context) record {
	return read(ctx, t.owner, "lead.create", mcp.Object{"title": "Spare parts"})
}

// invoice is a draft that can be posted.
func (t team) invoice(ctx context.Context) record {
	invoice := read(ctx, t.owner, "invoice.create", mcp.Object{"currency": "EUR"})
	t.addLine(ctx, invoice)
	return invoice
}

func (t team) addLine(ctx context.Context, invoice record) {
	read(ctx, t.owner, "invoice_line.create", mcp.Object{"invoice_id": invoice["id"], "quantity": 2, "unit_price_minor": 500})
}

// propose returns the input that names the new plan.
func (t team) propose(ctx context.Context, command string, input mcp.Object) mcp.Object {
	answer := t.agent.Call(ctx, command, input)
	Expect(answer).To(product.BeProposed())
	return mcp.Object{"id": answer.PlanID}
}

// read runs a command whose value is one object.
func read(ctx context.Context, caller *product.Caller, command string, input mcp.Object) record {
	return product.Value[record](caller.Call(ctx, command, input))
}

// haveFields matches a record that has at least these fields.
func haveFields(fields record) OmegaMatcher {
	var all []OmegaMatcher
	for name, value := range fields {
		if value == nil {
			value = BeNil()
		}
		all = append(all, HaveKeyWithValue(name, value))
	}
	return And(all...)
}
