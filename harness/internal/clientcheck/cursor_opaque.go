package clientcheck

import (
	"fmt"
	"net/url"
	"strconv"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.cursor.opaque",
	Situations: []*Situation{threeToAPage, emptyCursorPage},
	Judge:      cursors,
	Sandbox: &Hint{
		Text: "Switch `three-tools-a-page` on, and list the tools. Then add `empty-cursor`, and list them again.", Quirks: []*Quirk{threeToolsAPage},
		Also: []*Hint{{Quirks: []*Quirk{emptyThirdCursor}, With: threeToolsAPage}},
	},
	Flaws: []Flaw{
		{
			Name: "escapes-cursor", Summary: "percent-encodes cursors",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if cursor := r.Body.Text("params", "cursor"); cursor != "" {
					r.Body = r.Body.With(url.QueryEscape(cursor), "params", "cursor")
				}
			}),
			In: []*Situation{threeToAPage},
		},
		{
			Name: "ends-at-empty-cursor", Summary: "takes an empty cursor for the end of the list",
			Wrap: proxy.Results(func(page proxy.Body) proxy.Body {
				if page.Text("nextCursor") == "" {
					return page.Without("nextCursor")
				}
				return page
			}, "tools/list"),
			In: []*Situation{emptyCursorPage}, Unseen: givesUp,
		},
	},
})

var threeToolsAPage = &Quirk{
	Name: "three-tools-a-page", Summary: "lists three tools a page, with cursors that hold punctuation",
	Wrap: proxy.ThreeToolsAPage, Layer: pagingLayer,
}

var threeToAPage = &Situation{
	Name: "three-to-a-page", Summary: threeToolsAPage.Summary,
	Script: threeToolsAPage.Wrap, EachEra: true,
}

var emptyThirdCursor = &Quirk{
	Name: "empty-cursor", Summary: "uses the empty string as the cursor of the third page, if `three-tools-a-page` is on too",
	Wrap: proxy.Around(proxy.MCPPath, emptyCursor), Layer: refusalLayer,
}

var emptyCursorPage = &Situation{
	Name: emptyThirdCursor.Name, Summary: "uses the empty string as the cursor of the third page",
	Script: proxy.Join(threeToolsAPage.Wrap, emptyThirdCursor.Wrap), Since: mcp.Rev20260728,
}

// emptyCursor spells the cursor of the third page as "". It goes on top of three-tools-a-page.
func emptyCursor(r *proxy.Request, next proxy.Server) *proxy.Response {
	third := proxy.CursorPrefix + strconv.Itoa(2*proxy.PageSize)
	if string(r.Body.Get("params", "cursor")) == `""` {
		r.Body = r.Body.With(third, "params", "cursor")
	}
	answer := next(r)
	if answer.Body.Text("result", "nextCursor") == third {
		answer.Body = answer.Body.With("", "result", "nextCursor")
	}
	return answer
}

func cursors(j *judge) {
	lists := j.exchanges.calling("tools/list")
	issued := map[string]*exchange{}
	var latest *exchange
	for _, e := range lists {
		sent, follows := e.cursor()
		switch page := issued[sent]; {
		case follows && page != nil:
			j.pass(e, page)
		// Some clients spell the first page as an empty cursor.
		case follows && sent != "" && latest != nil && (j.Whole || j.caller(latest) == j.caller(e) && j.fromStart()):
			j.broken(fmt.Sprintf("the cursor %q", *latest.reply.Result.NextCursor), string(e.Params.Cursor), e, latest)
		}
		if e.reply.Result != nil && e.reply.Result.NextCursor != nil {
			issued[*e.reply.Result.NextCursor], latest = e, e
		}
	}
	if latest == nil || lists.after(latest).first(isNextPage) != nil {
		return
	}
	endsEarly := *latest.reply.Result.NextCursor == "" && isNextPage(latest) && latest.revision.Modern()
	switch {
	case endsEarly && j.Whole:
		j.broken("a request with the empty cursor", "no more pages", latest)
	case endsEarly:
		j.doubt("the client has not asked for the page behind the empty cursor, and may take that for the end", latest)
	case j.Whole && lists.first(isNextPage) == nil:
		j.warn("a request for the next page", "none, so the client sees only the first tools", latest)
	}
}

func (e *exchange) cursor() (cursor string, sent bool) {
	if e.Params.Cursor.Kind() != '"' {
		return string(e.Params.Cursor), e.Params.Cursor != nil && e.Params.Cursor.Kind() != 'n'
	}
	return decode[string](e.Params.Cursor), true
}

func isNextPage(e *exchange) bool {
	_, sent := e.cursor()
	return sent
}
