package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

type lastingKey struct{}

// Lasting returns a context for a stream that is meant to stay open: the time limit ends with the headers of its answer.
func Lasting(ctx context.Context) context.Context { return context.WithValue(ctx, lastingKey{}, true) }

// transport applies the limits of Options and records each exchange.
type transport struct {
	options Options
	next    *http.Transport
}

func (t *transport) CloseIdleConnections() { t.next.CloseIdleConnections() }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, end := context.WithCancelCause(req.Context())
	limit := time.AfterFunc(t.options.Timeout, func() { end(fmt.Errorf("%w of %s", ErrTimeout, t.options.Timeout)) })
	cancel := func() {
		limit.Stop()
		end(nil)
	}
	req = req.Clone(ctx)
	t.addHeaders(req)
	sent, err := takeBody(req)
	if err != nil {
		cancel()
		return nil, err
	}
	entry := Record(ctx, Exchange{
		Method: req.Method, URL: req.URL.String(), RequestHeader: req.Header, RequestBody: string(sent),
	})
	res, err := t.next.RoundTrip(req)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		cancel()
		entry.Fail(err)
		return nil, err
	}
	if ctx.Value(lastingKey{}) != nil {
		limit.Stop()
	}
	entry.answer(res.StatusCode, res.Header)
	res.Body = &body{source: res.Body, ctx: ctx, cancel: cancel, entry: entry, limit: t.options.MaxBody}
	return res, nil
}

// addHeaders leaves alone what the request sets itself: a probe's header is its point.
func (t *transport) addHeaders(req *http.Request) {
	if !SameOrigin(t.options.Origin, req.URL.String()) {
		return
	}
	for name, values := range t.options.Header {
		if _, set := req.Header[name]; !set {
			req.Header[name] = values
		}
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
}

// takeBody reads the body and puts an equal one in its place.
func takeBody(req *http.Request) ([]byte, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return nil, nil
	}
	data, err := io.ReadAll(req.Body)
	if err = errors.Join(err, req.Body.Close()); err != nil {
		return nil, fmt.Errorf("read the request body: %w", err)
	}
	req.Body = io.NopCloser(bytes.NewReader(data))
	return data, nil
}

// SameOrigin reports whether two absolute URLs share scheme, host and port (RFC 6454).
func SameOrigin(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && first.Host != "" && origin(first) == origin(second)
}

func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// body records an answer as it is read, so that event streams need not end.
type body struct {
	source      io.ReadCloser
	ctx         context.Context
	cancel      context.CancelFunc
	entry       *Entry
	read, limit int64
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.entry.Receive(p[:n])
	b.read += int64(n)
	switch {
	case b.read > b.limit:
		err = fmt.Errorf("%w of %d bytes", ErrTooLarge, b.limit)
	case err == nil, errors.Is(err, io.EOF) && b.ctx.Err() == nil:
		// An end after the deadline may be only the server's reaction to our hanging up.
		return n, err
	default:
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	if !errors.Is(err, ErrHungUp) {
		b.entry.Fail(err)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.cancel()
	return b.source.Close()
}
