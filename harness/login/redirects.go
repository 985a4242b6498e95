package login

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"

	"golang.org/x/net/publicsuffix"

	"example.com/mcpconform/clients/oauth"
)

// interactive matches a page that may lead on. One without any of these is a dead end.
var interactive = regexp.MustCompile(`(?i)<(form|button|script|a\s|meta[^>]+refresh)`)

// Redirects follows redirects and keeps cookies. It signs in to a server that asks no questions.
type Redirects struct {
	jar http.CookieJar
}

// Visit implements Agent.
func (r *Redirects) Visit(ctx context.Context, trip Trip) (*Visit, error) {
	visit := &Visit{}
	page, err := r.follow(ctx, trip, visit, trip.URL, nil)
	if page != nil && page.Status == http.StatusOK && interactive.Match(page.Body) {
		visit.Stuck = WithoutQuery(page.URL) + " shows a page that needs a person"
	}
	return visit, err
}

// submission is a filled form, and the origin of the page that held it.
type submission struct {
	origin string
	values url.Values
}

// follow requests an address and the redirects after it. It returns the page at which they end,
// or nil if the visit is over.
func (r *Redirects) follow(ctx context.Context, trip Trip, visit *Visit, address string, form *submission) (*oauth.Response, error) {
	for {
		hop, err := r.request(ctx, trip, address, form)
		if err != nil {
			return nil, err
		}
		visit.Hops = append(visit.Hops, hop)
		next := hop.Redirect()
		if next == nil {
			return hop.Response, nil
		}
		if !visit.goesOn(trip, next) {
			return nil, nil
		}
		// A form is never posted twice, not even after a 307: it may hold a password.
		address, form = next.String(), nil
	}
}

func (r *Redirects) request(ctx context.Context, trip Trip, address string, form *submission) (Hop, error) {
	if r.jar == nil {
		jar, err := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
		if err != nil {
			return Hop{}, err
		}
		r.jar = jar
	}
	client := *trip.HTTP
	client.Jar = r.jar
	method, header, body := http.MethodGet, http.Header{"Accept": {"text/html,*/*;q=0.8"}}, ""
	if form != nil {
		method, body = http.MethodPost, form.values.Encode()
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		header.Set("Origin", form.origin)
	}
	answer, err := oauth.Send(ctx, &client, method, address, header, body)
	return Hop{Response: answer, Method: method}, err
}
