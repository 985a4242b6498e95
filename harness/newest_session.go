package harness

import (
	"context"
	"errors"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// onlyNewestSession explains a timeout if the server answers a session only until the next one begins, as
// one does that connects one server object to the transport of each. It is nil for any other server.
func (t *Target) onlyNewestSession(ctx context.Context) *outage {
	if len(t.Doors()) == 0 || t.Doors()[0].Transport != HTTP {
		return nil
	}
	door := t.Doors()[0]
	for revision, known := range door.attempts {
		if known.client == nil || known.client.SessionID == "" {
			continue
		}
		ctx = wire.WithLog(ctx, &wire.Log{})
		config, err := door.config(ctx, revision)
		if err != nil {
			return nil //nolint:nilerr // A failed sign-in says nothing of the sessions.
		}
		// A busy machine can stall any one request, so it must show twice.
		for range 2 {
			if !secondSessionSilencesFirst(ctx, config) {
				return nil
			}
		}
		return &outage{
			"The server answers only its newest session",
			"twice, a session that had been answered got no answer once another had begun, while that one was answered",
			"Make a new server object for each session, and not only a new transport. A shared one sends all its answers to the transport that was connected last.",
		}
	}
	return nil
}

func secondSessionSilencesFirst(ctx context.Context, config mcp.Config) bool {
	const prompt, silent = time.Second, 2 * time.Second
	ask := func(client *mcp.Client, wait time.Duration) error {
		ctx, cancel := context.WithTimeoutCause(ctx, wait, wire.ErrTimeout)
		defer cancel()
		reply, err := client.Send(ctx, client.Request(OrdinaryMethod(client), nil))
		if err != nil {
			return err
		}
		return reply.Err()
	}
	var sessions [2]*mcp.Client
	for i := range sessions {
		connecting, cancel := context.WithTimeout(ctx, silent)
		client, err := mcp.Connect(connecting, config)
		if cancel(); err != nil {
			return false
		}
		defer client.Close(ctx)
		if sessions[i] = client; ask(client, prompt) != nil {
			return false
		}
	}
	return errors.Is(ask(sessions[0], silent), wire.ErrTimeout) && ask(sessions[1], prompt) == nil
}
