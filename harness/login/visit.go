package login

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// maxHops bounds the pages and redirects of one visit.
const maxHops = 30

// Agent plays a person and their browser.
type Agent interface {
	// Visit opens an authorization request and goes as far as it can. An error means that the
	// agent broke down, not that the server said no.
	Visit(ctx context.Context, trip Trip) (*Visit, error)
}

// Trip is an authorization request to open.
type Trip struct {
	URL string
	// Ends are the redirect URIs at which the trip is over. No agent ever dials them.
	Ends []string
	// Endpoint is the MCP endpoint, by which oauth.CheckAddress judges each address on the way.
	Endpoint string
	HTTP     *http.Client
	// Forge has the consent form sent as another site would send it: from a foreign origin, and
	// without the values that such a site cannot know.
	Forge bool
}

func (t Trip) endsAt(address *url.URL) bool {
	return slices.ContainsFunc(t.Ends, func(end string) bool {
		// Resolved as a redirect is, which removes dot segments.
		u, err := address.Parse(end)
		return err == nil && u.Scheme == address.Scheme && u.Opaque == address.Opaque &&
			oauth.Origin(end) == oauth.Origin(address.String()) && u.Path == address.Path
	})
}

// Visit is what happened on a trip.
type Visit struct {
	Hops []Hop
	// Callback is the address at which the trip ended, or nil if it never came back.
	Callback *url.URL
	// Stuck says why the agent gave up on a page that a person might have passed.
	Stuck string
	// Consent is the text of the pages on which the agent agreed.
	Consent string
	// Forged is the address to which a forged consent form went, if one did.
	Forged string
}

// goesOn reports whether a browser may request the next address. If not, the visit is over.
func (v *Visit) goesOn(trip Trip, next *url.URL) bool {
	switch {
	case trip.endsAt(next):
		v.Callback = next
	case oauth.CheckAddress(trip.Endpoint, next.String()) != nil:
		v.Stuck = "the server sent the browser to " + WithoutQuery(next.String()) + ", which is not safe to open"
	case len(v.Hops) >= maxHops:
		v.Stuck = fmt.Sprintf("the authorization did not end within %d requests", maxHops)
	default:
		return true
	}
	return false
}

// Record adds the hops to the evidence of the running scenario.
func (v *Visit) Record(ctx context.Context) {
	for _, hop := range v.Hops {
		hop.record(ctx)
	}
}

// Hop is one page or redirect on the way.
type Hop struct {
	*oauth.Response
	Method string
}

func (h Hop) record(ctx context.Context) {
	if h.Record != nil {
		h.Record.Cite(ctx)
		return
	}
	wire.Record(ctx, wire.Exchange{Method: h.Method, URL: h.URL, Status: h.Status, ResponseHeader: h.Header}).Receive(h.Body)
}

// HidesOrigin reports whether a browser sends the page's forms with Origin: null.
func (h Hop) HidesOrigin() bool {
	policies := strings.Split(strings.Join(h.Header.Values("Referrer-Policy"), ","), ",")
	return strings.EqualFold(strings.TrimSpace(policies[len(policies)-1]), "no-referrer")
}

// Query returns the parameters that came back, or none.
func (v *Visit) Query() url.Values {
	if v.Callback == nil {
		return url.Values{}
	}
	return v.Callback.Query()
}

// Code returns the authorization code that came back, or "".
func (v *Visit) Code() string { return v.Query().Get("code") }

// Status is that of the last answer, or 0 if the agent saw none.
func (v *Visit) Status() int {
	if len(v.Hops) == 0 {
		return 0
	}
	return v.Hops[len(v.Hops)-1].Status
}

// Pages returns the hops that showed a person something to act on.
func (v *Visit) Pages() []Hop {
	return slices.DeleteFunc(slices.Clone(v.Hops), func(hop Hop) bool {
		return hop.Status != http.StatusOK || hop.MediaType() != "text/html"
	})
}

// String says how the visit ended. It never shows the code.
func (v *Visit) String() string {
	query := v.Query()
	switch {
	case v.Code() != "":
		return "a code at " + WithoutQuery(v.Callback.String())
	case query.Has("error"):
		refusal := oauth.Error{Code: query.Get("error"), Description: query.Get("error_description")}
		return fmt.Sprintf("the error %v at %s", &refusal, WithoutQuery(v.Callback.String()))
	case v.Callback != nil:
		return "a redirect to " + WithoutQuery(v.Callback.String()) + " with neither code nor error"
	case v.Stuck != "":
		return v.Stuck
	case len(v.Hops) == 0:
		return "no answer"
	}
	last := v.Hops[len(v.Hops)-1]
	if refusal := last.Refusal(); refusal.Code != "" {
		return fmt.Sprintf("%v from %s", refusal, WithoutQuery(last.URL))
	}
	return fmt.Sprintf("%d from %s", last.Status, WithoutQuery(last.URL))
}

// WithoutQuery cuts from an address the parts that may hold a secret.
func WithoutQuery(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an invalid address"
	}
	return (&url.URL{Scheme: u.Scheme, Opaque: u.Opaque, Host: u.Host, Path: u.Path}).String()
}
