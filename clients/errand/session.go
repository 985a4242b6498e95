package errand

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// courtesyTime bounds what must be sent even though the caller has given up, and what is optional.
const courtesyTime = 2 * time.Second

var errCursorLost = errors.New("the session that issued the cursor has ended")

// session is the client's relation to one server. It outlives a connection that ends.
type session struct {
	config mcp.Config
	host   *host
	report *report
	cache  cache
	// tools are those of the latest list, by name.
	tools atomic.Pointer[map[string]tool]
	// listeners holds the step behind each subscription id.
	listeners     sync.Map
	progressToken atomic.Int64

	mu            sync.Mutex
	client        *mcp.Client
	subscriptions []subscription
}

func (s *session) current() *mcp.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

func (s *session) connect(ctx context.Context) (*mcp.Client, error) {
	client, err := mcp.Dial(s.config)
	if err != nil {
		return nil, err
	}
	client.Capabilities, client.Handler, client.Notify = s.host.capabilities(false), s.serve, s.notified
	if err := s.handshake(ctx, client); err != nil {
		client.Close(ctx)
		return nil, err
	}
	return client, nil
}

func (s *session) handshake(ctx context.Context, client *mcp.Client) error {
	if err := client.Handshake(ctx); err != nil {
		return err
	}
	if client.Revision.Modern() {
		client.Capabilities = s.host.capabilities(true)
		return nil
	}
	if client.Process != nil {
		return nil
	}
	// This stream brings what the server sends unasked. A server need not offer it.
	stream, err := client.Listen(context.WithoutCancel(ctx), "")
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, courtesyTime)
		defer cancel()
		_, _ = stream.Opened(ctx)
	}
	return err
}

// replace opens a new session or starts a new process, unless another request has already done so.
func (s *session) replace(ctx context.Context, ended *mcp.Client) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != ended {
		return nil
	}
	// The copy keeps the revision, so the server's era is not probed again.
	client := ended.With(ended.Capabilities, ended.Handler)
	if ended.Process == nil {
		err = s.handshake(ctx, client)
	} else {
		ended.Close(ctx)
		client, err = s.connect(ctx)
	}
	if err != nil {
		return fmt.Errorf("connect again: %w", err)
	}
	s.client = client
	s.cache.clear()
	s.listeners.Clear()
	for _, wanted := range s.subscriptions {
		err = errors.Join(err, s.subscribe(ctx, client, wanted))
	}
	return err
}

// send returns the result of a request. It asks once more if the session, the process or, since
// 2026-07-28, the stream ended first.
func (s *session) send(ctx context.Context, method string, params mcp.Object) (jsontext.Value, error) {
	for again := false; ; again = true {
		client := s.current()
		reply, err := exchange(ctx, client, s.request(client, method, params))
		ended := errors.Is(err, mcp.ErrExited) || reply != nil && reply.Status == http.StatusNotFound && client.SessionID != ""
		cut := client.Revision.Modern() && reply != nil && reply.MediaType() == mcp.MediaStream && !reply.IsResponse()
		if again || ctx.Err() != nil || !ended && !cut {
			return resultOf(method, reply, err)
		}
		if !ended {
			continue
		}
		if err := s.replace(ctx, client); err != nil {
			return nil, err
		}
		if params["cursor"] != nil {
			return nil, errCursorLost
		}
	}
}

func resultOf(method string, reply *mcp.Reply, err error) (jsontext.Value, error) {
	if err == nil {
		err = reply.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	return reply.Result, nil
}

// request adds the progress token and the headers that some methods have.
func (s *session) request(client *mcp.Client, method string, params mcp.Object) *mcp.Request {
	request := client.Request(method, params)
	if id, ok := params["taskId"].(string); ok {
		request.Header.Set(mcp.HeaderName, mcp.HeaderValue(id))
	}
	if name, ok := params["name"].(string); ok && method == "tools/call" {
		if request.Meta() == nil {
			request.Params["_meta"] = mcp.Object{}
		}
		request.Meta()["progressToken"] = fmt.Sprint("progress-", s.progressToken.Add(1))
		request.MirrorParams(s.tool(name).headers)
	}
	return request
}

// exchange sends a request, and cancels it if ctx ends before the response.
func exchange(ctx context.Context, client *mcp.Client, request *mcp.Request) (*mcp.Reply, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	call, err := client.Start(context.WithoutCancel(ctx), request)
	if err != nil {
		return nil, err
	}
	defer call.Close()
	reply, err := call.Wait(ctx)
	if err != nil && (ctx.Err() != nil || errors.Is(err, wire.ErrTimeout)) {
		ctx, cancel := courtesy(ctx)
		defer cancel()
		err = errors.Join(err, call.Cancel(ctx))
	}
	return reply, err
}

func courtesy(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), courtesyTime)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }
