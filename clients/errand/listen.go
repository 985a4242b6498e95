package errand

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// subscription is what a listen step asked for. It is renewed with the connection.
type subscription struct {
	step   int
	filter jsontext.Value
}

func (s *session) listen(ctx context.Context, wanted subscription) error {
	if err := s.subscribe(ctx, s.current(), wanted); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions = append(s.subscriptions, wanted)
	return nil
}

// subscribe returns at the acknowledgment, whatever part of the filter that grants.
func (s *session) subscribe(ctx context.Context, client *mcp.Client, wanted subscription) error {
	if !client.Revision.Modern() {
		return subscribeToEach(ctx, client, wanted.filter)
	}
	request := client.Request("subscriptions/listen", mcp.Object{"notifications": wanted.filter})
	s.listeners.Store(string(request.ID), wanted.step)
	stream, err := client.Start(context.WithoutCancel(ctx), request) // Closing the client ends it.
	if err != nil {
		return err
	}
	first, err := stream.Next(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("subscriptions/listen got no acknowledgment: %w", err)
	case first.Error != nil:
		return first.Error
	}
	return nil
}

// subscribeToEach is the way before 2026-07-28, when changes of lists came unasked.
func subscribeToEach(ctx context.Context, client *mcp.Client, filter jsontext.Value) error {
	var wanted struct {
		URIs []string `json:"resourceSubscriptions"`
	}
	var declared struct {
		Subscribe bool `json:"subscribe"`
	}
	if err := wire.Decode(filter, &wanted); err != nil || len(wanted.URIs) == 0 {
		return err
	}
	if wire.Decode(client.Server.Capabilities["resources"], &declared) != nil || !declared.Subscribe {
		return errors.New("the server does not declare resources.subscribe")
	}
	const method = "resources/subscribe"
	for _, uri := range wanted.URIs {
		reply, err := exchange(ctx, client, client.Request(method, mcp.Object{"uri": uri}))
		if _, err := resultOf(method, reply, err); err != nil {
			return err
		}
	}
	return nil
}

// notified reports each change, once the cache can no longer hide it.
func (s *session) notified(message mcp.Message) {
	if message.Method != "notifications/resources/updated" && !strings.HasSuffix(message.Method, "/list_changed") {
		return
	}
	s.cache.clear()
	change := reportLine{Notification: message.Method}
	_ = wire.Decode(message.Param("uri"), &change.URI) // A list has none.
	if listener, ok := s.listeners.Load(string(message.Param("_meta", mcp.MetaSubscription))); ok {
		step, _ := listener.(int)
		change.Step = &step
	}
	s.report.notification(change)
}
