package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mxschmitt/playwright-go"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/browser"
)

const (
	// visitLimit bounds one visit; idleLimit is how long a page may offer nothing before it is the last.
	visitLimit = 90 * time.Second
	idleLimit  = 5 * time.Second
	// glance is the pause between two looks at a page.
	glance = 50 * time.Millisecond
)

// Browser fills in ordinary sign-in and consent pages in Chromium. It keeps its cookies between
// visits, so the password is typed again only if the server asks again.
type Browser struct {
	Username, Password string
	Steps              Steps

	// variables names where the user name and password come from.
	variables string

	chromium  browser.Shared
	profile   Once[playwright.BrowserContext]
	throttled error
}

// Close ends Chromium, if it was started.
func (b *Browser) Close() error { return b.chromium.Close() }

// Visit implements Agent.
func (b *Browser) Visit(ctx context.Context, trip Trip) (*Visit, error) {
	if b.throttled != nil {
		return nil, b.throttled
	}
	b.hideSecrets(ctx)
	page, err := b.newPage(trip)
	if err != nil {
		return nil, err
	}
	defer func() { _ = page.Close() }()
	route, err := watch(page, trip)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, visitLimit, fmt.Errorf("%w of %v", wire.ErrTimeout, visitLimit))
	defer cancel()
	person := &person{Browser: b, page: page, trip: trip, home: oauth.Origin(trip.URL), done: map[string]bool{}}
	stuck, err := travel(ctx, trip, person, route)

	visit, _ := route.soFar()
	visit.Record(ctx)
	visit.Consent, visit.Forged = person.consent, person.forged
	if visit.Status() == http.StatusTooManyRequests {
		b.throttled = fmt.Errorf("%w at the sign-in pages", wire.ErrThrottled)
		return nil, b.throttled
	}
	if visit.Callback == nil && visit.Stuck == "" {
		visit.Stuck = stuck
		return visit, err
	}
	return visit, nil
}

func (b *Browser) hideSecrets(ctx context.Context) {
	wire.Hide(ctx, "password", b.Password)
	for _, step := range b.Steps.Steps {
		if step.Env != "" {
			wire.Hide(ctx, "secret", step.Value)
		}
	}
}

func (b *Browser) newPage(trip Trip) (playwright.Page, error) {
	profile, err := b.profile.Do(func() (playwright.BrowserContext, error) {
		// Pages of a server on this machine stay on it, unless the steps name another origin.
		b.chromium.Options.AnyHost = !oauth.IsLoopback(trip.URL) || len(b.Steps.Origins) > 0
		chromium, err := b.chromium.Get()
		if err != nil {
			return nil, err
		}
		return chromium.NewContext(playwright.BrowserNewContextOptions{
			Locale: new("en-US"), ServiceWorkers: playwright.ServiceWorkerPolicyBlock, AcceptDownloads: new(false),
		})
	})
	if err != nil {
		return nil, err
	}
	page, err := profile.NewPage()
	if err != nil {
		return nil, err
	}
	page.SetDefaultTimeout(float64(wire.DefaultTimeout.Milliseconds()))
	return page, nil
}

// travel acts on each page until the trip ends, or a page has offered nothing for a while.
func travel(ctx context.Context, trip Trip, person *person, route *route) (stuck string, err error) {
	// Chromium calls an error status without a body a failed navigation; the hops say what it was.
	if _, err := person.page.Goto(trip.URL); err != nil {
		if visit, _ := route.soFar(); len(visit.Hops) == 0 {
			return "", fmt.Errorf("open %s: %w", WithoutQuery(trip.URL), firstLine(err))
		}
	}
	for active := time.Now(); ; {
		visit, changed := route.soFar()
		if visit.Callback != nil || visit.Stuck != "" || visit.Status() == http.StatusTooManyRequests {
			return "", nil
		}
		if changed.After(active) {
			active = changed
		}
		acted, err := person.act(len(visit.Hops))
		refusal, refused := errors.AsType[stuckError](err)
		switch {
		case refused:
			return string(refusal), nil
		case acted:
			active = time.Now()
		case visit.Status() >= http.StatusBadRequest && person.atDeadEnd(), time.Since(active) > idleLimit && !route.loading():
			return person.obstacle(), firstLine(err)
		}
		select {
		case <-time.After(glance):
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}
