package clientcheck

import (
	"cmp"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.error.not-found",
	Situations: []*Situation{missingResources},
	Judge:      bothCodesForMissing,
	Flaws: []Flaw{{
		Name: "forgets-32002", Summary: "takes -32002 for an error like any other",
		Wrap: proxy.Recode(testserver.ResourceNotFound, testserver.InternalError),
	}},
})

const missingOfOld = "test://missing/old-code"

var missingResources = &Situation{
	Name: "missing-resources", Summary: "refuses one read with -32602, and another with -32002",
	Steps: []contract.Step{contract.Read("test://missing/new-code"), contract.Read(missingOfOld)},
	TestServer: testserver.Errors(func(m *testserver.Message) {
		if m.Call.Params.Text("uri") == missingOfOld {
			m.Body.Set(testserver.ResourceNotFound, "error", "code")
		}
	}, "resources/read"),
}

func bothCodesForMissing(j *judge) {
	read := j.exchanges.calling("resources/read").last(always)
	current, _ := j.Report.Outcome(0)
	old, reported := j.Report.Outcome(1)
	switch {
	case !reported || read == nil || read.reply.Error == nil || read.reply.Error.Code != testserver.ResourceNotFound:
	case current.Error != contract.NotFound:
		j.skip(untested("have it report the error not-found", "the program does not tell a missing resource from other errors"), read)
	default:
		j.expect(old.Error == contract.NotFound, "a missing resource, as after -32602", cmp.Or(old.Message, string(old.Error), "a success"), read)
	}
}
