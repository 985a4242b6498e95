package protocol

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func listenIDs(p *probe, log traffic) (seen int) {
	p.acceptedSubscriptions()
	for _, event := range log.ordinary().fromServer() {
		// On stdio, only its method tells that a notification without the id belongs to a subscription.
		orphan := event.Request == nil && (event.Method == acknowledgedMethod || isChangeNotice(event))
		belongs := isSubscription(event.Request) && (event.Method == acknowledgedMethod || isChangeNotice(event))
		if !orphan && !belongs {
			continue
		}
		seen++
		id := event.Param("_meta", mcp.MetaSubscription)
		got := fmt.Sprintf("%s with %s", event.Method, cmp.Or(string(id), "none"))
		if orphan {
			p.brokenAt(event, mcp.MetaSubscription+" with the id of a subscription", got)
		}
		if typed(id) != typed(event.Request.ID) {
			p.brokenAt(event, fmt.Sprint(mcp.MetaSubscription, " ", event.Request.ID), got)
		}
	}
	return seen
}

func listenFilter(p *probe, log traffic) (seen int) {
	p.acceptedSubscriptions()
	for _, event := range log.ordinary().fromServer() {
		if !isSubscription(event.Request) || (!isChangeNotice(event) && !isProgress(event)) {
			continue
		}
		seen++
		filter := event.Request.Param("notifications")
		if !asksFor(filter, event) {
			p.brokenAt(event, "only what "+string(filter)+" asks for", string(event.Raw))
		}
	}
	if seen == 0 {
		harness.Untested(nameAChangingTool, "no subscription brought a change")
	}
	return seen
}

func asksFor(filter jsontext.Value, event *mcp.Event) bool {
	if event.Method == updatedMethod {
		// It may name a part of the resource, under any URI.
		return len(texts(shape.Member(filter, resourcesFilter))) > 0
	}
	list, isList := changedList(event)
	return isList && shape.Member(filter, list+"ListChanged").Kind() == 't'
}

func listenClosing(p *probe, _ traffic) (seen int) {
	const want = "a complete result with the subscription's id, or notifications/cancelled, at the end of a subscription"
	for _, s := range p.acceptedSubscriptions() {
		log := p.about(s.pending)
		cancelled := p.traffic().first(func(e *mcp.Event) bool {
			return e.Method == cancelMethod && e.Connection == s.Sent().Connection && typed(e.Param("requestId")) == typed(s.Sent().ID)
		})
		switch response, closed := log.first(isResponse), log.first(closedByServer); {
		case cancelled != nil && cancelled.From == mcp.FromClient:
		case cancelled != nil:
			seen++
		case response != nil:
			if seen++; typed(shape.Member(response.Result, "_meta", mcp.MetaSubscription)) != typed(s.Sent().ID) {
				p.brokenAt(response, want, string(response.Raw))
			}
		case closed != nil:
			p.stillServing()
			p.brokenAt(closed, want, "the stream just ended")
		}
	}
	if seen == 0 {
		harness.Skipf("the server ended no subscription")
	}
	return seen
}

func listenCancelled(p *probe) {
	held := p.acceptedSubscriptions()
	made := p.needChanges()
	if len(held) <= narrow || made.again == nil {
		harness.Untested(nameAChangingTool, "the call of %s was announced to no subscription", made.tool.Name)
	}
	noticesAfterCancelling := func(s subscription) traffic {
		return p.about(s.pending).where(func(e *mcp.Event) bool { return isChangeNotice(e) && e.Time.After(made.again.called) })
	}
	p.silenceUntil(made.again.announced.Add(briefly))
	if late := noticesAfterCancelling(held[withIntegerID]); len(late) > 0 {
		p.brokenAt(late[0], "nothing more on a cancelled subscription", string(late[0].Raw))
	}
	switch {
	case len(noticesAfterCancelling(held[withStringID])) > 0:
	case len(made.again.lists) > 0:
		p.warn(made.again.reply, "notifications on the subscription that was not cancelled", "none, though a list changed again")
	default:
		harness.Untested(nameAChangingTool, "a second call of %s changed nothing", made.tool.Name)
	}
}
