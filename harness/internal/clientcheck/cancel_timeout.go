package clientcheck

import (
	"context"
	"slices"

	"example.com/mcpconform/harness/internal/contract"
)

var _ = define(Check{
	ID:         "client.cancel.timeout",
	Situations: []*Situation{callTimesOut},
	Judge: func(j *judge) {
		stall := j.callOf(stallTool)
		if values, _ := j.stepValues(stallStep); stall != nil && slices.Contains(values, lateText) {
			j.broken("a call that is given up after "+clientLimit.String(), "its result, after "+patience.String(), stall.exchange)
		}
		j.expectSignal()
	},
	Flaws: []Flaw{
		{Name: "times-out-silently", Summary: "gives a call up at its time limit, and does not cancel it", Wrap: keepsQuiet},
		{
			Name: "never-times-out", Summary: "ignores the time limit of a call",
			Client: func(example contract.Client) contract.Client {
				return func(ctx context.Context, errand contract.Errand) error {
					errand.Script.Steps = slices.Clone(errand.Script.Steps)
					for i := range errand.Script.Steps {
						errand.Script.Steps[i].Milliseconds = 0
					}
					return example(ctx, errand)
				}
			},
			Revisions: modernRevisions,
		},
	},
})
