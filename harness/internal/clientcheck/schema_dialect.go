package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.schema.dialect",
	Situations: []*Situation{defaultDialect},
	Judge:      dialect,
	Flaws: []Flaw{{
		Name: "assumes-draft-07", Summary: "reads a schema without $schema as draft-07",
		Wrap: proxy.EachTool(func(tool proxy.Body) proxy.Body {
			if !tool.Has("outputSchema") {
				return tool
			}
			return tool.With("http://json-schema.org/draft-07/schema#", "outputSchema", "$schema")
		}),
	}},
})

const miscountTool = "miscount"

// In defaultDialect the pair is a string and a number. Earlier dialects do not know prefixItems, and want two numbers.
var defaultDialect = &Situation{
	Name: "default-dialect", Summary: "returns a result that is valid only in JSON Schema 2020-12, and then one that is valid in no dialect",
	After: outputFitsSchema, EachEra: true,
	TestServer: testserver.All(
		withOutputSchema(testserver.Schema(testserver.Object{"pair": testserver.Object{
			"type": "array", "prefixItems": []testserver.Object{{"type": "string"}}, "items": testserver.Object{"type": "number"},
		}})),
		testserver.AddTool(testserver.Tool{Name: miscountTool, Description: "Counts wrongly.", ReadOnly: true, Output: countSchema, Run: wrongCount}),
	),
	Call: func(*testserver.Call) (testserver.Object, error) {
		return withNext(testserver.Object{"pair": []any{"one", 1}}, toolCall(miscountTool, proxy.Object{})), nil
	},
}

// dialect passes only a client that refuses the second result, since one that validates nothing accepts the first too.
func dialect(j *judge) {
	valid, invalid := j.answeredCall(), j.callOf(miscountTool)
	switch {
	case valid == nil || !j.Whole:
	case invalid == nil && j.Succeeded:
		j.skip(makesNoNextCalls, valid.exchange)
	case invalid == nil:
		j.broken("the result accepted, since a schema without $schema is one of 2020-12", "a client that "+j.Outcome, valid.exchange)
	case j.Succeeded:
		j.skip(inapplicable("the client does not validate results"), invalid.exchange)
	case invalid.response != nil:
		j.pass(valid.exchange, invalid.exchange)
	}
}
