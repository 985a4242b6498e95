package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.result.unknown-type",
	Situations: []*Situation{unknownResultType},
	Judge:      func(j *judge) { j.expectRefusal("a result of the type " + inventedResultType) },
	Flaws: []Flaw{{
		Name: "ignores-result-type", Summary: "takes every result for a complete one",
		Wrap: proxy.Results(proxy.Set("complete", "resultType"), "tools/call"),
	}},
})

const inventedResultType = "provisional"

var unknownResultType = &Situation{
	Name: "unknown-result-type", Summary: "answers the call with ordinary content under an invented `resultType`",
	After: streamedCall,
	Call: func(*testserver.Call) (testserver.Object, error) {
		result := testserver.Textf("Done.")
		result["resultType"] = inventedResultType
		return result, nil
	},
}
