// Package wire is the HTTP layer under every client of the harness. It bounds
// each exchange in time and size, records it for reports, and keeps secrets
// out of them.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Limits that apply where Options sets none.
const (
	DefaultTimeout = 30 * time.Second
	DefaultMaxBody = 16 << 20
)

// The ways in which an exchange ends without a usable answer.
var (
	ErrTimeout   = errors.New("no answer within the time limit")
	ErrTooLarge  = errors.New("answer above the size limit")
	ErrThrottled = errors.New("the server is rate limiting (429)")
	// ErrHungUp is the cause to cancel with when the client has read enough. It is not recorded as a failure.
	ErrHungUp = errors.New("the client hung up")
)

// Options configures a client. The zero value is ready to use.
type Options struct {
	// Timeout bounds one exchange, up to the last byte of the answer.
	Timeout time.Duration
	// MaxBody bounds one answer, in bytes.
	MaxBody int64
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool
	// Header is added to requests for the origin of the URL in Origin, and to no others.
	Header http.Header
	Origin string
	// Patience is how long a request may wait out a 429 before it fails with
	// ErrThrottled. With zero, the caller sees the 429 itself.
	Patience time.Duration
	// Waiting, if set, hears of each such wait as it begins.
	Waiting func(endpoint string, wait time.Duration)
}

// NewClient returns a client that records into the Log of each request's
// context. It follows no redirects, so a credential goes only where it was sent.
func NewClient(options Options) *http.Client {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.MaxBody = cmp.Or(options.MaxBody, DefaultMaxBody)
	var next http.RoundTripper = &transport{options: options, next: &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   &tls.Config{RootCAs: options.RootCAs, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2: true,
		// Below Node's five seconds, so that a POST never meets a connection the server is closing.
		IdleConnTimeout:        2 * time.Second,
		MaxIdleConnsPerHost:    8,
		MaxResponseHeaderBytes: 1 << 20,
	}}
	if options.Patience > 0 {
		next = &pacer{next: next, patience: options.Patience, waiting: options.Waiting, pauses: map[string]pause{}}
	}
	return &http.Client{
		Transport:     next,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Request is one HTTP request. An empty Method means GET; a Host header replaces the URL's.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
}

// Response is an answer that has been read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Record is the exchange, for citing it later.
	Record *Entry
}

// String describes the answer in one line.
func (r *Response) String() string {
	if len(r.Body) == 0 {
		return fmt.Sprintf("%d without a body", r.Status)
	}
	return fmt.Sprintf("%d %s", r.Status, Excerpt(string(r.Body), 300))
}

// Open sends the request and leaves the body of the answer to the caller.
func Open(ctx context.Context, client *http.Client, request Request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		return nil, fmt.Errorf("build request: %w", err)
	}
	if request.Header != nil {
		req.Header = request.Header.Clone()
		req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	}
	return client.Do(req)
}

// Do sends the request and reads the whole answer.
func Do(ctx context.Context, client *http.Client, request Request) (*Response, error) {
	res, err := Open(ctx, client, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		// Half an answer is no answer, so the error has the type that net/http gives for none.
		return nil, &url.Error{Op: "read the answer from", URL: request.URL, Err: err}
	}
	return &Response{Status: res.StatusCode, Header: res.Header, Body: body, Record: EntryOf(res)}, nil
}
