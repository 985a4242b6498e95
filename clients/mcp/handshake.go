package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// probeWait is how long a stdio server may stay silent on server/discover before it counts as legacy.
const probeWait = 3 * time.Second

// Server is the result of initialize or server/discover.
type Server struct {
	ProtocolVersion   Revision                  `json:"protocolVersion"`
	SupportedVersions []Revision                `json:"supportedVersions"`
	Capabilities      map[string]jsontext.Value `json:"capabilities"`
	Instructions      string                    `json:"instructions"`
}

// RefusedError is a handshake that the server answered, but not as asked.
type RefusedError struct {
	Method string
	Reply  *Reply
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("%s was answered with %s", e.Method, e.Reply)
}

// Handshake makes a dialled client ready for requests in its Revision, or
// without one in the newest that both sides speak.
func (c *Client) Handshake(ctx context.Context) error {
	switch {
	case c.Revision == "":
		return c.negotiate(ctx)
	case c.Revision.Modern():
		return c.discover(ctx)
	}
	return c.initialize(ctx, c.Revision)
}

// negotiate tries 2026-07-28 and falls back on any refusal, since legacy servers agree on no one
// error code, unless the error shows the server to be modern.
func (c *Client) negotiate(ctx context.Context) error {
	probeCtx := ctx
	if c.Process != nil {
		var cancel context.CancelFunc
		probeCtx, cancel = context.WithTimeoutCause(ctx, probeWait, wire.ErrTimeout)
		defer cancel()
	}
	c.Revision = Rev20260728
	err := c.discover(probeCtx)
	refused, isRefusal := errors.AsType[*RefusedError](err)
	silent := c.Process != nil && errors.Is(err, wire.ErrTimeout)
	if !silent && (!isRefusal || refused.Reply.Status == http.StatusUnauthorized || refused.Reply.rulesOutLegacy()) {
		return err
	}
	return c.initialize(ctx, Rev20251125, Rev20250618, Rev20250326)
}

// rulesOutLegacy reports whether a refusal names only modern revisions, or is a 400 that only a modern server sends.
func (r *Reply) rulesOutLegacy() bool {
	correction := r.Error != nil && (r.Error.Code == CodeHeaderMismatch || r.Error.Code == CodeMissingCapability)
	return r.Error.ModernOnly() || correction && r.Status == http.StatusBadRequest
}

func (c *Client) discover(ctx context.Context) error {
	reply, err := c.Send(ctx, c.Request("server/discover", nil))
	if err != nil {
		return fmt.Errorf("server/discover: %w", err)
	}
	if reply.Decode(&c.Server) != nil || !slices.Contains(c.Server.SupportedVersions, c.Revision) {
		return &RefusedError{"server/discover", reply}
	}
	c.Greeting = reply
	return nil
}

// initialize offers the first revision and leaves if the server picks one that is not acceptable.
func (c *Client) initialize(ctx context.Context, acceptable ...Revision) error {
	reply, err := c.Initialize(ctx, acceptable[0])
	if err != nil {
		return err
	}
	if reply.Decode(&c.Server) != nil || !slices.Contains(acceptable, c.Server.ProtocolVersion) {
		return &RefusedError{"initialize", reply}
	}
	c.Greeting = reply
	if _, err := c.Send(ctx, c.Notification("notifications/initialized", nil)); err != nil {
		return fmt.Errorf("notifications/initialized: %w", err)
	}
	if c.Verbose && c.Server.Capabilities["logging"].Kind() == '{' {
		// The connection is usable whatever comes of this.
		ctx, cancel := context.WithTimeoutCause(ctx, probeWait, wire.ErrTimeout)
		defer cancel()
		_, _ = c.Send(ctx, c.Request("logging/setLevel", Object{"level": "debug"}))
	}
	return nil
}

// InitializeRequest builds the first request of a legacy session, which names no session and no version in its headers.
func (c *Client) InitializeRequest(offer Revision) *Request {
	request := c.Request("initialize", nil)
	request.Params = Object{"protocolVersion": offer, "capabilities": c.capabilities(), "clientInfo": clientInfo()}
	for _, name := range []string{HeaderSession, HeaderVersion, HeaderMethod} {
		request.Header.Del(name)
	}
	return request
}

// Initialize sends initialize alone, and takes over the session and revision of the answer.
func (c *Client) Initialize(ctx context.Context, offer Revision) (*Reply, error) {
	c.Revision = min(offer, Rev20251125)
	reply, err := c.Send(ctx, c.InitializeRequest(offer))
	if err != nil {
		return nil, fmt.Errorf("initialize: %w", err)
	}
	c.SessionID, c.initialized = reply.Header.Get(HeaderSession), reply.Err() == nil
	var agreed struct {
		Version Revision `json:"protocolVersion"`
	}
	if reply.Decode(&agreed) == nil && agreed.Version != "" && !agreed.Version.Modern() {
		c.Revision = agreed.Version
	}
	return reply, nil
}
