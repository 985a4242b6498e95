package protocol

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const nameAChangedResource = "name a resource with --changed-resource, and a tool that alters it with --changing-tool"

func changeNotices(s *suite) {
	s.each("mcp.subscribe.accepted", "lets a client subscribe to a resource, and unsubscribe", subscribeAccepted)
	s.late("mcp.changed.sent", "announces a change of a list", changesAnnounced)
	s.late("mcp.subscribe.updated", "announces a change of a resource to its subscriber", updatesAnnounced)
	s.watch("mcp.changed.declared", "announces changes only of lists for which it declares that", changesDeclared, holdStreams, callChangingTool)
	s.watch("mcp.subscribe.only", "announces updates only of what is subscribed to", onlySubscribed, holdStreams, callChangingTool)
}

func (p *probe) needResourceSubscriptions() {
	if !p.offers("resources", "subscribe") {
		harness.Undeclared("resource subscriptions")
	}
}

func subscribeAccepted(p *probe) {
	p.needResourceSubscriptions()
	uri := p.watchedResource()
	if uri == "" {
		harness.Untested("name one with --changed-resource", "the server lists no resource")
	}
	client := p.shared()
	for _, method := range []string{"resources/subscribe", "resources/unsubscribe"} {
		reply := p.resourceRequest(client, method, uri)
		p.require(served(reply) && isEmptyResult(reply), "an empty result for "+method, reply)
	}
}

// needChannel ends the scenario if notifications have no way to the client for a reason that another rule reports.
func (p *probe) needChannel() {
	held := p.listening()
	switch {
	case p.revision.Modern():
		p.acceptedSubscriptions()
	case held.blocked:
		harness.Untested("", "no GET stream could be held; see compat.http.get-blocks")
	case p.overHTTP() && !slices.ContainsFunc(held.streams, p.running):
		if reply, _ := p.waitFor(0, held.streams[0]); reply.Status != http.StatusMethodNotAllowed {
			harness.Untested("", "no GET stream stayed open")
		}
	}
}

func changesAnnounced(p *probe) {
	if len(p.announcedLists()) == 0 {
		harness.Undeclared("change notifications")
	}
	made := p.changes()
	if made == nil {
		p.toolsUnchanged()
		return
	}
	notices := p.noticesOf(made, made.first)
	if missing := notices.unannounced(made.first.lists); len(missing) > 0 {
		p.needChannel()
		p.broken(made.first.reply, "notifications/"+missing[0]+"/list_changed", "none, though the list differs after the call of "+made.tool.Name)
	}
	if len(notices.unannounced(changingLists)) == len(changingLists) {
		harness.Untested(nameAChangingTool, "the call of %s changed no list", made.tool.Name)
	}
}

// toolsUnchanged compares the first page of tools with that from the start of the run.
func (p *probe) toolsUnchanged() {
	held := p.listening()
	before := held.toolNames
	reply := p.send(held.client, p.ordinary(held.client))
	// An entry may move to another page without any change of the list.
	paged := shape.Member(reply.Result, "nextCursor") != nil
	if after := namesIn("tools", reply); !p.offers("tools", "listChanged") || paged || before == "" || after == "" || before == after {
		harness.Untested(nameAChangingTool, "no list was seen to change")
	}
	announced := func() bool { return len(p.traffic().noticesTo(held.client).unannounced([]string{"tools"})) == 0 }
	if !p.holdsBy(time.Now().Add(held.patience()), announced) {
		p.needChannel()
		p.broken(reply, "notifications/tools/list_changed", "none, though the tools are not those from the start of the run")
	}
}

func updatesAnnounced(p *probe) {
	p.needResourceSubscriptions()
	made := p.changes()
	switch {
	case made == nil || p.target.ChangedResource == "":
		harness.Untested(nameAChangedResource, "no resource was seen to change")
	case made.resource == "":
		harness.Untested("", "the subscription was refused; see mcp.subscribe.accepted")
	case p.noticesOf(made, made.first).first(isUpdate) != nil:
	case !made.first.altered:
		harness.Untested(nameAChangedResource, "%s reads the same after the call of %s", made.resource, made.tool.Name)
	default:
		p.needChannel()
		p.broken(made.first.reply, updatedMethod, fmt.Sprintf("none, though %s differs after the call of %s", made.resource, made.tool.Name))
	}
}

func changesDeclared(p *probe, log traffic) (seen int) {
	for _, list := range changingLists {
		notices := log.fromServer("notifications/" + list + "/list_changed")
		seen += len(notices)
		for _, event := range notices.oneForEachConnection() {
			if shape.Member(p.declaredTo(log, event), list, "listChanged").Kind() == 't' {
				continue
			}
			want, got := list+".listChanged among the capabilities", event.Method+" without it"
			if p.revision == mcp.Rev20250326 {
				p.warnAt(event, want, got)
				return seen
			}
			p.brokenAt(event, want, got)
		}
	}
	return seen
}

func onlySubscribed(p *probe, log traffic) int {
	updates := log.ordinary().fromServer(updatedMethod)
	if len(updates) == 0 {
		p.needResourceSubscriptions()
		harness.Untested(nameAChangedResource, "the server announced no update")
	}
	for _, update := range updates {
		if uri := shape.Text(update.Params, "uri"); !p.subscribedAt(log, update, uri) {
			p.brokenAt(update, "updates only of a resource that is subscribed to, or of a part of it", "one of "+uri)
		}
	}
	return len(updates)
}

// subscribedAt allows for an update that was under way when its subscription ended.
func (p *probe) subscribedAt(log traffic, update *mcp.Event, uri string) bool {
	subscribed, responses := false, log.responses()
	for _, request := range log {
		watched := strings.TrimSuffix(shape.Text(request.Params, "uri"), "/")
		if request.From != mcp.FromClient || request.Connection != update.Connection || request.Number > update.Number || !strings.HasPrefix(uri, watched) {
			continue
		}
		switch response := responses[request]; request.Method {
		case "resources/subscribe":
			subscribed = true
		case "resources/unsubscribe":
			subscribed = subscribed && (response == nil || response.Error != nil || update.Time.Sub(response.Time) < briefly)
		}
	}
	return subscribed
}
