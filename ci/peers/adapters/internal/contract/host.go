package contract

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Accept is the action of a person who agrees.
const Accept = "accept"

// Host stands for the application and the person behind the client.
type Host struct {
	steps         []step
	notifications atomic.Int64
	acknowledged  chan struct{}

	mu     sync.Mutex
	action string
	delay  time.Duration
	roots  []string
}

func newHost() *Host {
	return &Host{acknowledged: make(chan struct{}, 64), action: Accept, roots: []string{"file:///project"}}
}

// Offers reports whether to declare a capability, such as "roots" or "roots.listChanged".
func Offers(capability string) bool {
	withheld := strings.Fields(os.Getenv("MCPCONFORM_WITHHOLD"))
	whole, _, _ := strings.Cut(capability, ".")
	return !slices.Contains(withheld, capability) && !slices.Contains(withheld, whole)
}

// Decide returns the person's action, once they have taken their time.
func (h *Host) Decide(ctx context.Context) (string, error) {
	h.mu.Lock()
	action, delay := h.action, h.delay
	h.mu.Unlock()
	select {
	case <-time.After(delay):
		return action, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (h *Host) setAnswer(action string, delay time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.action, h.delay = action, delay
}

// Roots are their URIs.
func (h *Host) Roots() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.roots)
}

func (h *Host) addRoot(uri string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roots = append(h.roots, uri)
}

// Filters are those of all the steps, for an SDK that has to know them before it connects.
func (h *Host) Filters() []Filter {
	var filters []Filter
	for _, step := range h.steps {
		filters = append(filters, step.Notifications)
	}
	return filters
}

// Notified takes any notification, and reports those of a change. A list has no uri.
func (h *Host) Notified(method, uri string) {
	switch {
	case method == "notifications/subscriptions/acknowledged":
		h.acknowledged <- struct{}{}
	case method == "notifications/resources/updated", strings.HasSuffix(method, "/list_changed"):
		reportLine{Notification: method, URI: uri}.print()
		h.notifications.Add(1)
	}
}

// Acknowledged waits until Notified has heard the server acknowledge one more subscription.
func (h *Host) Acknowledged(ctx context.Context) error {
	select {
	case <-h.acknowledged:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (h *Host) wait(count int, limit time.Duration) {
	end := time.Now().Add(limit)
	for time.Now().Before(end) && (count == 0 || h.notifications.Load() < int64(count)) {
		time.Sleep(5 * time.Millisecond)
	}
}
