package oauth

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"

	"example.com/mcpconform/clients/wire"
)

// Response is an answer, and the address that gave it.
type Response struct {
	URL string
	wire.Response
}

// Send makes one request. The client must follow no redirects, which could carry a credential
// elsewhere, and should bound the answer: wire.NewClient does both.
func Send(ctx context.Context, client *http.Client, method, address string, header http.Header, body string) (*Response, error) {
	answer, err := wire.Do(ctx, client, wire.Request{Method: method, URL: address, Header: header, Body: []byte(body)})
	if err != nil {
		return nil, err
	}
	return &Response{URL: address, Response: *answer}, nil
}

// Redirect returns where the answer sends its client, or nil.
func (r *Response) Redirect() *url.URL {
	from, err := url.Parse(r.URL)
	location := r.Header.Get("Location")
	if err != nil || r.Status/100 != 3 || location == "" {
		return nil
	}
	next, _ := from.Parse(location)
	return next
}

// MediaType returns the Content-Type without parameters.
func (r *Response) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

// Decode reads the body as JSON.
func (r *Response) Decode(into any) error {
	return wire.Decode(r.Body, into)
}

// Refusal reads the answer as an OAuth error. Its Code is empty if the body holds none.
func (r *Response) Refusal() *Error {
	refusal := &Error{}
	_ = r.Decode(refusal)
	refusal.Status = r.Status
	return refusal
}

// Error is a refusal by an authorization server (RFC 6749 §4.1.2.1, §5.2).
type Error struct {
	// Status is 0 for an error that arrived at the redirect URI.
	Status      int    `json:"-"`
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

// Temporary reports whether the server is busy or out of service, which says nothing about the request.
func (e *Error) Temporary() bool {
	switch e.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return e.Code == "temporarily_unavailable"
}

func (e *Error) Error() string {
	text := wire.Excerpt(e.Code, 80)
	if text == "" {
		text = "without an OAuth error code"
	}
	if e.Status != 0 {
		text = fmt.Sprintf("%d %s", e.Status, text)
	}
	if e.Description != "" {
		text += " (" + wire.Excerpt(e.Description, 200) + ")"
	}
	return text
}
