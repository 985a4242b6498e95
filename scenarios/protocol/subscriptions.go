package protocol

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const (
	listenMethod       = "subscriptions/listen"
	acknowledgedMethod = "notifications/subscriptions/acknowledged"
	resourcesFilter    = "resourceSubscriptions"
)

func subscriptions(s *suite) {
	s.each("mcp.listen.offered", "serves subscriptions/listen if it declares change notifications", listenOffered)
	s.late("mcp.listen.acknowledged", "acknowledges a subscription before anything else", listenAcknowledged)
	s.late("mcp.listen.subset", "acknowledges only what was asked for and is supported", listenSubset)
	s.watch("mcp.listen.id", "marks every notification with the id of its subscription", listenIDs, holdStreams, callChangingTool)
	s.watch("mcp.listen.filter", "sends a subscription only what it asked for", listenFilter, holdStreams, callChangingTool)
	s.watch("mcp.listen.closing", "says so when it ends a subscription", listenClosing, holdStreams)
	if !s.servesHTTP() {
		s.late("mcp.listen.cancel", "ends the subscription that is cancelled, and no other", listenCancelled)
	}
}

// subscription is a subscriptions/listen and what it asked for.
type subscription struct {
	*pending
	filter mcp.Object
}

// The subscriptions that a run holds: two that ask for everything, and one that asks for little.
const (
	withStringID = iota
	withIntegerID
	narrow
)

func isSubscription(request *mcp.Event) bool {
	return request != nil && request.From == mcp.FromClient && request.Method == listenMethod
}

// subscribe opens none if the server declares no change notifications.
func (p *probe) subscribe(client *mcp.Client) (opened []subscription) {
	announced := p.announcedLists()
	if len(announced) == 0 && !p.offers("resources", "subscribe") {
		return nil
	}
	everything, little := mcp.Object{}, mcp.Object{}
	for _, list := range changingLists {
		everything[list+"ListChanged"] = true
	}
	if uri := p.watchedResource(); uri != "" {
		everything[resourcesFilter] = []string{uri}
	}
	if len(announced) > 1 {
		little[announced[len(announced)-1]+"ListChanged"] = true
	}
	for place, filter := range []mcp.Object{withStringID: everything, withIntegerID: everything, narrow: little} {
		request := client.Request(listenMethod, mcp.Object{"notifications": filter})
		if place == withStringID {
			request.ID = jsontext.Value(`"` + string(request.ID) + `"`)
		}
		opened = append(opened, subscription{p.start(client, request), filter})
	}
	return opened
}

func (p *probe) subscribed() *listening {
	held := p.listening()
	if held.subscribed == nil {
		harness.Undeclared("change notifications")
	}
	return held
}

// acceptedSubscriptions returns the subscriptions that the server did not refuse, and ends the scenario if there are none.
func (p *probe) acceptedSubscriptions() []subscription {
	held := p.subscribed()
	accepted := slices.DeleteFunc(slices.Clone(held.subscribed), func(s subscription) bool {
		reply, _ := p.waitFor(0, s.pending)
		return held.blocked || reply.Error != nil || reply.Status >= http.StatusMultipleChoices
	})
	if len(accepted) == 0 {
		harness.Untested("", "no subscription could be held; see mcp.listen.offered")
	}
	return accepted
}

func listenOffered(p *probe) {
	held := p.subscribed()
	if held.blocked {
		p.broken(held.control, "answers to other requests while a subscription is open", "none in "+held.patience().Round(time.Second).String())
	}
	call := held.subscribed[withStringID].pending
	p.holdsBy(call.started.Add(held.patience()), func() bool { return !p.running(call) || len(p.about(call)) > 0 || p.unmarkedAcknowledgment() != nil })
	reply, err := p.waitFor(0, call)
	if !errors.Is(err, errPending) {
		harness.Try(err)
	}
	unavailable(reply)
	p.require(reply.Error == nil && (reply.Status == 0 || isEventStream(reply)), "a subscription, which over HTTP is an event stream", reply)
}

// unmarkedAcknowledgment finds one on stdio that names no subscription. It is a matter for mcp.listen.id.
func (p *probe) unmarkedAcknowledgment() *mcp.Event {
	return p.traffic().fromServer(acknowledgedMethod).first(func(e *mcp.Event) bool { return e.Request == nil })
}

// opening waits for the first message of a subscription, and returns nil if none comes.
func (p *probe) opening(s subscription) (first *mcp.Event) {
	p.holdsBy(s.started.Add(p.listening().patience()), func() bool {
		over := !p.running(s.pending)
		first = p.about(s.pending).first(func(e *mcp.Event) bool { return e.Kind == mcp.KindMessage })
		return first != nil || over || p.unmarkedAcknowledgment() != nil
	})
	return first
}

func listenAcknowledged(p *probe) {
	const want = acknowledgedMethod + " first"
	for _, s := range p.acceptedSubscriptions() {
		switch first := p.opening(s); {
		case p.unmarkedAcknowledgment() != nil:
			harness.Untested("", "the acknowledgments name no subscription; see mcp.listen.id")
		case first == nil:
			reply, _ := p.waitFor(0, s.pending)
			p.warn(reply, want, "no message at all")
			return
		// With nothing to send, the server may as well end it at once.
		case first.IsResponse() && len(s.filter) == 0:
		case first.Method != acknowledgedMethod:
			p.brokenAt(first, want, string(first.Raw))
		}
	}
}

func listenSubset(p *probe) {
	seen := 0
	for _, s := range p.acceptedSubscriptions() {
		first := p.opening(s)
		if first == nil || first.Method != acknowledgedMethod {
			continue
		}
		seen++
		var faults []string
		agreed, asked := first.Param("notifications"), s.Sent().Param("notifications")
		for _, list := range changingLists {
			switch name := list + "ListChanged"; {
			case shape.Member(agreed, name).Kind() != 't':
			case s.filter[name] == nil:
				faults = append(faults, name+", which was not asked for")
			case !p.offers(list, "listChanged"):
				faults = append(faults, fmt.Sprintf("%s, though %s.listChanged is not declared", name, list))
			}
		}
		for _, uri := range shape.Items(shape.Member(agreed, resourcesFilter)) {
			if !slices.Contains(texts(shape.Member(asked, resourcesFilter)), shape.Text(uri)) {
				faults = append(faults, string(uri)+", which was not asked for")
			}
		}
		if faults != nil {
			p.brokenAt(first, "a part of the filter that was sent", faults...)
		}
	}
	if seen == 0 {
		harness.Untested("", "no subscription was acknowledged; see mcp.listen.acknowledged")
	}
}

func texts(array jsontext.Value) (all []string) {
	for _, item := range shape.Items(array) {
		all = append(all, shape.Text(item))
	}
	return all
}
