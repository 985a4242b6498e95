package clientcheck

import (
	"fmt"
	"strings"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cursor.lists",
	Situations: []*Situation{unevenPages},
	Judge:      otherLists,
	Flaws: []Flaw{
		{
			Name: "ends-at-empty-page", Summary: "takes a page without resources for the last",
			Wrap: proxy.Results(func(page proxy.Body) proxy.Body {
				if len(page.Items("resources")) == 0 {
					return page.Without("nextCursor")
				}
				return page
			}, "resources/list"),
		},
		{
			Name: "trims-prompt-cursor", Summary: "trims the spaces from a cursor of the prompts",
			Wrap: onMethod("prompts/list", func(r *proxy.Request) {
				if cursor := r.Body.Text("params", "cursor"); cursor != "" {
					r.Body = r.Body.With(strings.TrimSpace(cursor), "params", "cursor")
				}
			}),
		},
	},
})

// pagedList is a list other than that of the tools. Its entries have a name, and under key a URI.
type pagedList struct {
	name                contract.ListName
	method, member, key string
}

var pagedLists = []pagedList{
	{contract.Prompts, "prompts/list", "prompts", "name"},
	{contract.Resources, "resources/list", "resources", "uri"},
	{contract.Templates, "resources/templates/list", "resourceTemplates", "uriTemplate"},
}

var pageSizes = []int{2, 0, 3, 1}

var unevenPages = func() *Situation {
	situation := &Situation{Name: "uneven-pages", Summary: "lists prompts, resources and templates in uneven pages, of which one is empty", EachEra: true}
	var options []testserver.Option
	for _, list := range pagedLists {
		situation.Steps = append(situation.Steps, contract.List(list.name))
		options = append(options, testserver.Method(list.method, list.page))
	}
	situation.TestServer = testserver.All(options...)
	return situation
}()

func pageCursor(number int) string { return fmt.Sprintf(" page=%d&a+b/c%%20= ", number) }

func (l pagedList) page(c *testserver.Call, _ testserver.Handler) (testserver.Object, error) {
	for number, size := range pageSizes {
		// Some clients spell the first page as an empty cursor.
		if cursor := c.Params.Text("cursor"); cursor != pageCursor(number) && cursor != "" {
			continue
		}
		entries := make([]testserver.Object, size)
		for i := range entries {
			entries[i] = testserver.Object{l.key: fmt.Sprintf("test://page/%d/%d", number, i)}
			entries[i]["name"] = fmt.Sprintf("entry_%d_%d", number, i)
		}
		result := testserver.Object{l.member: entries}
		if number+1 < len(pageSizes) {
			result["nextCursor"] = pageCursor(number + 1)
		}
		if c.Modern() {
			result["ttlMs"], result["cacheScope"] = 0, "public"
		}
		return result, nil
	}
	return nil, testserver.Errorf(testserver.InvalidParams, "the cursor is not valid")
}

func otherLists(j *judge) {
	for step, list := range pagedLists {
		pages := j.exchanges.calling(list.method)
		if _, reported := j.Report.Outcome(step); !reported || len(pages) == 0 {
			continue
		}
		latest := pages[len(pages)-1]
		ended := pages.last(func(e *exchange) bool { return e.reply.Result != nil && e.reply.Result.NextCursor == nil })
		switch refused := pages.first(func(e *exchange) bool { return e.reply.Error != nil && isNextPage(e) }); {
		case refused != nil:
			j.broken("the cursor of "+list.method+" as it was given", string(refused.Params.Cursor), refused, pages.before(refused).last(always))
		case ended != nil:
			j.pass(ended)
		case latest.reply.Result == nil:
		case pages.first(isNextPage) == nil:
			j.warn("a request for the next page of "+list.method, "none, so the client sees only the first entries", latest)
		default:
			j.broken("a request for the next page of "+list.method+", whatever the size of this one", "none", latest)
		}
	}
}
