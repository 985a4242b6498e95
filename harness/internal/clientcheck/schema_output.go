package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.schema.output",
	Situations: []*Situation{outputBreaksSchema},
	Judge:      func(j *judge) { j.expectRefusal("a result that breaks its outputSchema") },
	Flaws: []Flaw{{
		Name: "trusts-results", Summary: "does not compare results with their outputSchema", Wrap: proxy.EachTool(proxy.Drop("outputSchema")),
	}},
})

var countSchema = testserver.Schema(testserver.Object{"count": testserver.Object{"type": "integer"}}, "count")

var outputFitsSchema = &Situation{
	Name: "output-fits", Summary: "answers the call with a result that fits its `outputSchema`",
	TestServer: withOutputSchema(countSchema), Call: returning(testserver.Object{"count": 3}),
}

var outputBreaksSchema = &Situation{
	Name: "output-breaks-schema", Summary: "answers the call with a result that breaks its `outputSchema`",
	After: outputFitsSchema, EachEra: true,
	TestServer: withOutputSchema(countSchema), Call: wrongCount,
}

var wrongCount = returning(testserver.Object{"count": "many"})

func withOutputSchema(schema testserver.Object) testserver.Option {
	return func(c *testserver.Config) { c.Tools[0].Output = schema }
}

func returning(content testserver.Object) testserver.Handler {
	return func(*testserver.Call) (testserver.Object, error) { return testserver.Structured(content), nil }
}
