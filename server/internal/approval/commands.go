package approval

import (
	"context"

	"example.com/mcpconform/server/internal/command"
)

const idProperty = `"id":{"type":"string","description":"The plan's id."}`

// Commands returns plan.get, which agents poll, and the commands of the people who decide.
func (p *Plans) Commands() []*command.Command {
	anyone := func(c command.Caller) bool { return !c.OnlyFlashcards() }
	people := func(c command.Caller) bool { return anyone(c) && !c.IsAgent() }
	return []*command.Command{{
		ID: "plan.get", Title: "Check a plan",
		Description: "Tells whether a proposed call is waiting, or was approved, rejected, failed or expired.",
		Allowed:     anyone, ReadOnly: true, Idempotent: true, Prepare: command.Decoded(p.get),
		InputSchema: object(idProperty, `"id"`),
	}, {
		ID: "plan.list", Title: "List plans",
		Description: "Lists the plans you can decide and those of your agents: waiting ones oldest first, decided ones newest first.",
		Allowed:     people, ReadOnly: true, Idempotent: true, Prepare: command.Decoded(p.list),
		InputSchema: object(`"state":{"type":"string","enum":["waiting","decided"]},"model":{"type":"string"},`+
			`"record_id":{"type":"string"},"mine":{"type":"boolean","description":"Only your own agents' plans."},`+
			`"limit":{"type":"integer","minimum":1,"maximum":50},"offset":{"type":"integer","minimum":0}`, ""),
	}, {
		ID: "plan.count", Title: "Count waiting plans",
		Description: "Counts the waiting plans that you can see.",
		Allowed:     people, ReadOnly: true, Idempotent: true, Prepare: command.Decoded(p.count),
		InputSchema: object("", ""),
	}, {
		ID: "plan.approve", Title: "Approve a plan",
		Description: "Runs a waiting plan, once, and returns its command's result.",
		Allowed:     people, Prepare: command.Decoded(p.approve),
		InputSchema: object(idProperty+
			`,"seen_version":{"type":"integer","description":"From plan.get. Without it, the record must be as it was when the plan was proposed."}`+
			`,"password":{"type":"string","description":"For a plan that adds an account: a password that the agent has not seen."}`, `"id"`),
	}, {
		ID: "plan.reject", Title: "Reject a plan",
		Description: "Ends a waiting plan without running it.",
		Allowed:     people, Prepare: command.Decoded(p.reject),
		InputSchema: object(idProperty+`,"reason":{"type":"string","maxLength":300,"description":"The agent can read this."}`, `"id"`),
	}}
}

func object(properties, required string) command.SchemaFunc {
	return command.Schema(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
}

// answer is a task whose result is a plain value.
func answer[T any](run func(context.Context) (T, error)) command.Task {
	return command.Task{Run: func(ctx context.Context) (command.Result, error) {
		value, err := run(ctx)
		return command.Result{Value: value}, err
	}}
}
