package testserver

import (
	"slices"
	"sync"
)

// Subscription is an open subscriptions/listen request.
type Subscription struct {
	Call *Call
	// Filter is what the server acknowledged.
	Filter Object

	acknowledged chan struct{}
	ended        chan struct{}
	ending       sync.Once
}

// Notify sends a notification with the subscription's id, whatever its filter.
func (s *Subscription) Notify(method string, params Object) {
	<-s.acknowledged
	s.notify(method, params)
}

func (s *Subscription) notify(method string, params Object) {
	params = entry(Object{"_meta": Object{MetaSubscription: s.Call.ID}}, params)
	s.Call.Notify(method, params)
}

// End closes the subscription gracefully, with a response.
func (s *Subscription) End() { s.ending.Do(func() { close(s.ended) }) }

// Subscriptions returns those that are open.
func (s *Server) Subscriptions() []*Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.subscriptions)
}

// ListChanged tells those who may know that "tools", "prompts" or "resources" have changed.
func (s *Server) ListChanged(list string) {
	if s.offers(list, "listChanged") {
		s.announce("notifications/"+list+"/list_changed", nil,
			func(*Session) bool { return true },
			func(filter Object) bool { return filter[list+"ListChanged"] == true })
	}
}

// ResourceUpdated tells those who watch a resource that it has changed.
func (s *Server) ResourceUpdated(uri string) {
	s.announce("notifications/resources/updated", Object{"uri": uri},
		func(session *Session) bool { return session.subscribed[uri] },
		func(filter Object) bool { return slices.Contains(filter.Texts("resourceSubscriptions"), uri) })
}

// announce calls wants with the session locked.
func (s *Server) announce(method string, params Object, wants func(*Session) bool, admits func(filter Object) bool) {
	for _, session := range s.Sessions() {
		session.mu.Lock()
		wanted := session.initialized && wants(session)
		session.mu.Unlock()
		if wanted {
			session.Notify(method, params)
		}
	}
	for _, subscription := range s.Subscriptions() {
		if admits(subscription.Filter) {
			subscription.Notify(method, params)
		}
	}
}

func subscribe(on bool) Handler {
	return func(c *Call) (Object, error) {
		resource, err := c.resource()
		if err != nil {
			return nil, err
		}
		c.Session.mu.Lock()
		defer c.Session.mu.Unlock()
		c.Session.subscribed[resource.URI] = on
		return Object{}, nil
	}
}

func listen(c *Call) (Object, error) {
	filter, err := c.agreedFilter()
	if err != nil {
		return nil, err
	}
	s := c.Server
	subscription := &Subscription{Call: c, Filter: filter, acknowledged: make(chan struct{}), ended: make(chan struct{})}
	s.mu.Lock()
	s.subscriptions = append(s.subscriptions, subscription)
	s.mu.Unlock()
	subscription.notify("notifications/subscriptions/acknowledged", Object{"notifications": filter})
	close(subscription.acknowledged)
	select {
	case <-c.ctx.Done():
	case <-c.Session.hungUp:
	case <-subscription.ended:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions = slices.DeleteFunc(s.subscriptions, func(other *Subscription) bool { return other == subscription })
	return Object{"_meta": Object{MetaSubscription: c.ID}}, nil
}

// agreedFilter returns the part of the request's filter that the server supports.
func (c *Call) agreedFilter() (Object, error) {
	wanted, filter := c.Params.Object("notifications"), Object{}
	if wanted == nil {
		return nil, Errorf(InvalidParams, "notifications must be an object")
	}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if name := list + "ListChanged"; wanted[name] == true && c.offers(list, "listChanged") {
			filter[name] = true
		}
	}
	if uris := wanted.Texts("resourceSubscriptions"); uris != nil && c.offers("resources", "subscribe") {
		filter["resourceSubscriptions"] = uris
	}
	if wanted.Has("taskIds") && c.hasTasks() {
		if err := c.needTasksExtension(); err != nil {
			return nil, err
		}
		foreign := func(id string) bool { return c.findTask(id) == nil }
		if ids := slices.DeleteFunc(wanted.Texts("taskIds"), foreign); len(ids) > 0 {
			filter["taskIds"] = ids
		}
	}
	return filter, nil
}
