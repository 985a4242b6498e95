package wire

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// pacer honours 429: nothing more goes to an endpoint before its Retry-After has passed.
type pacer struct {
	next     http.RoundTripper
	patience time.Duration
	waiting  func(endpoint string, wait time.Duration)

	mu     sync.Mutex
	pauses map[string]pause
}

// pause is what an endpoint's last 429 asked for.
type pause struct {
	until time.Time
	// hopeless is set once a request has waited in vain. Later ones do not wait, until one gets through.
	hopeless bool
}

func (p *pacer) CloseIdleConnections() { (&http.Client{Transport: p.next}).CloseIdleConnections() }

func (p *pacer) RoundTrip(req *http.Request) (*http.Response, error) {
	endpoint, giveUp := origin(req.URL)+req.URL.Path, time.Now().Add(p.patience)
	for {
		if err := p.wait(req.Context(), endpoint, giveUp); err != nil {
			return nil, err
		}
		res, err := p.next.RoundTrip(req)
		if err != nil || !p.throttled(endpoint, res, giveUp) {
			return res, err
		}
		_ = res.Body.Close()
		if req, err = rewound(req); err != nil {
			return nil, err
		}
	}
}

func (p *pacer) throttled(endpoint string, res *http.Response, giveUp time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	known := p.pauses[endpoint]
	if res.StatusCode != http.StatusTooManyRequests {
		p.pauses[endpoint] = pause{until: known.until}
		return false
	}
	until := retryTime(res.Header.Get("Retry-After"))
	p.pauses[endpoint] = pause{until, known.hopeless || until.After(giveUp)}
	return true
}

func (p *pacer) wait(ctx context.Context, endpoint string, giveUp time.Time) error {
	p.mu.Lock()
	known := p.pauses[endpoint]
	p.mu.Unlock()
	left := time.Until(known.until)
	switch {
	case left <= 0:
		return nil
	case known.hopeless || known.until.After(giveUp):
		return fmt.Errorf("%w until %s", ErrThrottled, known.until.Format(time.TimeOnly))
	case p.waiting != nil:
		p.waiting(endpoint, left)
	}
	select {
	case <-time.After(left):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// retryTime reads both forms of Retry-After (RFC 9110 §10.2.3) and allows at least a second.
func retryTime(header string) time.Time {
	var delay time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		delay = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		delay = time.Until(date)
	}
	return time.Now().Add(max(delay, time.Second))
}

func rewound(req *http.Request) (*http.Request, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return req, nil
	}
	if req.GetBody == nil {
		return nil, ErrThrottled
	}
	again := req.Clone(req.Context())
	var err error
	again.Body, err = req.GetBody()
	return again, err
}
