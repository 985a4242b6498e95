package protocol

import (
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const (
	updatedMethod     = "notifications/resources/updated"
	nameAChangingTool = "name one that alters a list or a resource with --changing-tool"
)

// changingLists are named as their capabilities are.
var changingLists = []string{"tools", "resources", "prompts"}

// announcedLists returns those for which the server declares listChanged.
func (p *probe) announcedLists() []string {
	return slices.DeleteFunc(slices.Clone(changingLists), func(list string) bool { return !p.offers(list, "listChanged") })
}

// changedList returns the list whose change a notification announces.
func changedList(e *mcp.Event) (string, bool) {
	list := strings.TrimSuffix(strings.TrimPrefix(e.Method, "notifications/"), "/list_changed")
	return list, slices.Contains(changingLists, list)
}

func isChangeNotice(e *mcp.Event) bool {
	_, isList := changedList(e)
	return isList || e.Method == updatedMethod
}

// watchedResource returns the resource to subscribe to: the one that the user named, or the first listed.
func (p *probe) watchedResource() string {
	switch {
	case !p.offers("resources", "subscribe"):
		return ""
	case p.target.ChangedResource != "":
		return p.target.ChangedResource
	}
	return memo(p, "watched resource", func() string {
		client := p.door.Shared(p.ctx, p.revision)
		page := p.try(client, client.Request("resources/list", nil), patiently)
		for _, resource := range shape.Items(shape.Member(page.Result, "resources")) {
			return shape.Text(resource, "uri")
		}
		return ""
	})
}

// changes is what came of calling the changing tool on the connection that listens.
type changes struct {
	tool      mcp.Tool
	arguments mcp.Object
	client    *mcp.Client
	// resource is the one that the user named, if the server has taken a subscription to it.
	resource string
	// again follows the end of that subscription, or on stdio of a subscriptions/listen. It is nil if first brought nothing to end.
	first, again *change
}

// change is one call of the changing tool.
type change struct {
	reply *mcp.Reply
	// announced is when the wait for notifications ended.
	called, announced time.Time
	// lists are those that differed afterwards, and altered tells the same of the resource.
	lists   []string
	altered bool
}

// callChangingTool is changes as a source of traffic.
func callChangingTool(p *probe) {
	if made := p.changes(); made != nil && made.again != nil {
		p.silenceUntil(made.again.announced.Add(briefly))
	}
}

func (p *probe) needChanges() *changes {
	made := p.changes()
	if made == nil {
		harness.Untested(nameAChangingTool, "nothing was seen to change")
	}
	return made
}

// changes returns nil if the user named no changing tool.
func (p *probe) changes() *changes {
	return memo(p, "changes", func() *changes {
		tool, arguments, named := p.roleTool(harness.Changing)
		if !named {
			return nil
		}
		held := p.listening()
		made := &changes{tool: tool, arguments: arguments, client: p.door.Shared(p.ctx, p.revision)}
		if uri := p.target.ChangedResource; uri != "" && p.offers("resources", "subscribe") {
			if p.revision.Modern() || served(p.resourceRequest(made.client, "resources/subscribe", uri)) {
				made.resource = uri
			}
		}
		made.first = p.change(made, true)
		notices := p.noticesOf(made, made.first)
		switch {
		case !p.revision.Modern() && made.resource != "":
			reply := p.resourceRequest(made.client, "resources/unsubscribe", made.resource)
			if served(reply) && notices.first(isUpdate) != nil {
				p.silenceUntil(time.Now().Add(briefly))
				made.again = p.change(made, false)
			}
		case p.revision.Modern() && !p.overHTTP() && len(notices) > 0 && held.subscribed != nil:
			harness.Try(held.subscribed[withIntegerID].Cancel(p.ctx))
			p.shared()
			made.again = p.change(made, true)
		}
		return made
	})
}

func isUpdate(e *mcp.Event) bool { return e.Method == updatedMethod }

func (p *probe) resourceRequest(client *mcp.Client, method, uri string) *mcp.Reply {
	return p.try(client, client.Request(method, mcp.Object{"uri": uri}), patiently)
}

// change calls the tool, and if awaiting waits for the notifications of what differs afterwards.
func (p *probe) change(made *changes, awaiting bool) *change {
	before := p.contents(made)
	result := &change{called: time.Now()}
	c, err := p.call(made.tool, made.arguments)
	if p.record(c, true, err); !c.succeeded() {
		c.reply.Record.Cite(p.ctx)
		harness.Inconclusive("the call of %s, the changing tool, got %s", made.tool.Name, describeEnd(c.reply, err))
	}
	after := p.contents(made)
	differs := func(name string) bool { return before[name] != "" && after[name] != "" && before[name] != after[name] }
	result.reply, result.altered = c.reply, differs(updatedMethod)
	result.lists = slices.DeleteFunc(p.announcedLists(), func(list string) bool { return !differs(list) })
	wait := p.listening().patience()
	if len(result.lists) == 0 && !result.altered {
		wait = briefly
	}
	p.holdsBy(time.Now().Add(wait), func() bool {
		notices := p.noticesOf(made, result)
		complete := len(notices.unannounced(result.lists)) == 0 && (!result.altered || notices.first(isUpdate) != nil)
		return !awaiting || (len(notices) > 0 && complete)
	})
	result.announced = time.Now()
	return result
}

// contents returns the names in each announced list, and under updatedMethod the resource. What cannot be read is empty.
func (p *probe) contents(made *changes) map[string]string {
	contents := map[string]string{}
	for _, list := range p.announcedLists() {
		if pages, err := made.client.Pages(p.ctx, list+"/list"); err == nil {
			contents[list] = namesIn(list, pages...)
		}
	}
	if made.resource != "" {
		contents[updatedMethod] = typed(shape.Member(p.resourceRequest(made.client, "resources/read", made.resource).Result, "contents"))
	}
	return contents
}

// namesIn is the same for two lists with the same entries, and empty if a page is no result.
func namesIn(list string, pages ...*mcp.Reply) string {
	var names []string
	for _, page := range pages {
		if !served(page) {
			return ""
		}
		for _, item := range shape.Items(shape.Member(page.Result, list)) {
			if item.Kind() == '{' {
				names = append(names, shape.Text(item, "name")+" "+shape.Text(item, "uri"))
			}
		}
	}
	slices.Sort(names)
	return list + "\n" + strings.Join(names, "\n")
}

// noticesOf returns the change notifications that the connection has got since a call.
func (p *probe) noticesOf(made *changes, result *change) traffic {
	return p.traffic().noticesTo(made.client).where(func(e *mcp.Event) bool { return e.Time.After(result.called) })
}

func (t traffic) noticesTo(client *mcp.Client) traffic {
	return t.fromServer().where(func(e *mcp.Event) bool { return isChangeNotice(e) && e.Connection == client.Connection() })
}

// unannounced returns the lists for which the log has no notification.
func (t traffic) unannounced(lists []string) []string {
	return slices.DeleteFunc(slices.Clone(lists), func(list string) bool {
		return len(t.fromServer("notifications/"+list+"/list_changed")) > 0
	})
}
