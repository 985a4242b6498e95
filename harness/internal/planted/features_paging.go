package planted

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/mcpconform/harness/internal/testserver"
)

var onPages = beside("mcp.page", "mcp.cache", "mcp.resources", "mcp.prompts")

var pagingFaults = []Fault{
	{
		Name: "any-prompt-cursor", Breaks: "mcp.page.bad-cursor", Only: onPages,
		Summary: "answers an invented cursor with an empty page of prompts",
		Apply:   insteadOfErrors("prompts/list", object{"prompts": []object{}}),
	},
	{
		Name: "single-use-cursors", Breaks: "mcp.page.stable", Only: onPages,
		Summary: "takes each cursor only once",
		Apply:   numberedCursors(true),
	},
	{
		Name: "cursor-cycle", Breaks: "mcp.page.ends", Only: onPages,
		Summary: "repeats the cursor on the last page of prompts",
		Apply: testserver.Results(func(c *call, result object) {
			if !result.Has("nextCursor") {
				result["nextCursor"] = c.Params["cursor"]
			}
		}, "prompts/list"),
	},
	{
		Name: "ignores-tool-cursor", Breaks: "mcp.page.ends", Only: beside("mcp.page", "mcp.tools.names", "mcp.tools.stable"),
		Summary: "answers each request for tools with the same page, and the same cursor",
		Apply: testserver.Method("tools/list", func(c *call, next handler) (object, error) {
			c.Params.Delete("cursor")
			result, err := next(c)
			result.Set("more", "nextCursor")
			return result, err
		}),
	},
	{
		Name: "overlapping-pages", Breaks: "mcp.page.ends", Only: onPages,
		Summary: "repeats a prompt of the first page on the second",
		Apply: testserver.Results(func(c *call, result object) {
			if c.Params.Has("cursor") {
				result["prompts"] = append(result.Objects("prompts"), object{"name": "media"})
			}
		}, "prompts/list"),
	},
	{
		Name: "null-cursor-on-every-list", Breaks: "mcp.rpc.schema", Only: onPages,
		Summary: `ends each of its lists with "nextCursor":null`,
		Apply: testserver.Results(func(_ *call, result object) {
			if !result.Has("nextCursor") {
				result["nextCursor"] = nil
			}
		}, "tools/list", "resources/list", "resources/templates/list", "prompts/list"),
	},
	{
		Name: "null-meta-on-every-result", Breaks: "mcp.rpc.schema", Only: beside("mcp.init.result", "mcp.resources", "mcp.prompts"), Revisions: legacy,
		Summary: `puts "_meta":null in its results`,
		Apply: testserver.Results(func(_ *call, result object) { result["_meta"] = nil },
			"initialize", "resources/list", "resources/read", "prompts/list", "prompts/get"),
	},
	{
		Name: "scope-by-page", Breaks: "mcp.cache.fields", Only: onPages, Revisions: modern,
		Summary: "marks only the second page of resources as private",
		Apply: testserver.Results(func(c *call, result object) {
			if c.Params.Has("cursor") {
				result["cacheScope"] = "private"
			}
		}, "resources/list"),
	},
	{
		Name: "read-without-ttl", Breaks: "mcp.cache.read", Only: onPages, Revisions: modern,
		Summary: "leaves ttlMs out of the contents of a resource",
		Apply:   testserver.Results(func(_ *call, result object) { result.Delete("ttlMs") }, "resources/read"),
	},
	{
		Name: "personal-resource-public", Breaks: "mcp.cache.read-private", Only: onPages, Revisions: modern, TwoUsers: true,
		Summary: "lets shared caches keep a resource that differs by user",
		Apply:   publicReads(func(string) bool { return true }),
	},
	{
		Name: "cached-input-request", Breaks: "mcp.cache.interim", Given: []string{"resource-in-two-rounds"}, Only: onPages, Revisions: modern,
		Summary: "gives an input_required result a ttlMs",
		Apply: testserver.Results(func(_ *call, result object) {
			if result.Text("resultType") == "input_required" {
				result["ttlMs"] = 1000
			}
		}),
	},

	{
		Name: "resource-in-two-rounds", Only: onPages, Revisions: modern,
		Summary: "answers the first read of a resource with input_required and a state",
		Apply: testserver.All(
			testserver.AddResource(testserver.Resource{URI: "test://later", Name: "later", Text: "at last"}),
			testserver.Method("resources/read", func(c *call, next handler) (object, error) {
				if c.Params.Text("uri") == "test://later" && !c.Params.Has("requestState") {
					return object{"resultType": "input_required", "requestState": "again"}, nil
				}
				return next(c)
			}),
		),
	},
	{
		Name: "shared-resources-public", Only: onPages, Revisions: modern, TwoUsers: true,
		Summary: "marks as public the resources that are the same for all users",
		Apply:   publicReads(func(uri string) bool { return uri != testserver.CallerURI }),
	},
	{Name: "new-cursor-each-time", Only: onPages, Summary: "never issues the same cursor twice", Apply: numberedCursors(false)},
	{
		Name: "pages-of-one", Only: onPages,
		Summary: "puts one entry on each page of every list",
		Apply:   func(c *config) { c.PageSize, c.ToolPageSize = 1, 1 },
	},
}

func publicReads(public func(uri string) bool) testserver.Option {
	return testserver.Results(func(c *call, result object) {
		if public(c.Params.Text("uri")) {
			result["cacheScope"] = "public"
		}
	}, "resources/read")
}

// numberedCursors gives each cursor for prompts a number of its own.
func numberedCursors(singleUse bool) testserver.Option {
	return func(c *config) {
		var issued atomic.Int64
		var used sync.Map
		c.Apply(testserver.Method("prompts/list", func(c *call, next handler) (object, error) {
			if number, cursor, numbered := strings.Cut(c.Params.Text("cursor"), ":"); numbered {
				if _, again := used.LoadOrStore(number, true); !again || !singleUse {
					c.Params["cursor"] = cursor
				}
			}
			result, err := next(c)
			if result.Has("nextCursor") {
				result["nextCursor"] = fmt.Sprint(issued.Add(1), ":", result["nextCursor"])
			}
			return result, err
		}))
	}
}
