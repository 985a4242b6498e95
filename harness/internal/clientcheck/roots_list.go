package clientcheck

import (
	"net/url"
	"strconv"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.roots.list",
	Situations: []*Situation{rootsAsked},
	Judge:      rootsList,
	Sandbox:    whenAsked,
	Flaws: []Flaw{
		{Name: "root-is-path", Summary: "lists a path as a root", Wrap: withRoot("/project")},
		{Name: "root-unescaped", Summary: "puts file:// before a Windows path", Wrap: withRoot(`file://C:\My project`)},
		{Name: "root-climbs", Summary: "lists a root with .. in it", Wrap: withRoot("file:///project/../other")},
		{
			Name: "declares-roots-only", Summary: "declares roots, and has no handler for them",
			Wrap: lackingHandler(testserver.ListRoots), Revisions: legacyRevisions,
		},
	},
})

var rootsAsked = &Situation{
	Name: "roots-asked", Summary: "asks for the roots",
	EachEra: true, Needs: []string{"roots"}, TestServer: forRoots.inErrand,
}

var forRoots questionnaire = func(c *testserver.Call) [][]testserver.Input {
	if !c.Capabilities.Has("roots") {
		return nil
	}
	return inTurn(rootsInput())
}

func rootsList(j *judge) {
	for _, q := range j.questions(testserver.ListRoots) {
		if j.expectServed(q); !q.hasResult() || !j.fitsSchema(q) {
			continue
		}
		if len(q.roots()) == 0 {
			j.skip(untested("give it a root", "the client's list of roots is empty"), q.asked, q.answered)
		}
		for _, root := range q.roots() {
			address, err := url.Parse(root)
			switch {
			case err != nil || !strings.HasPrefix(root, "file://") || strings.ContainsAny(root, ` \`):
				j.broken("a valid URI that begins with file://", strconv.Quote(root), q.asked, q.answered)
			case hasDotSegment(address.Path):
				j.warn("a root without dot segments", root, q.asked, q.answered)
			default:
				j.pass(q.asked, q.answered)
			}
		}
	}
}

func (q *question) roots() []string {
	var uris []string
	for _, root := range shape.Items(shape.Member(q.result, "roots")) {
		uris = append(uris, shape.Text(root, "uri"))
	}
	return uris
}

func withRoot(uri string) proxy.Wrapper {
	return editingAnswers(testserver.ListRoots, proxy.Set([]proxy.Object{{"uri": uri}}, "roots"))
}
