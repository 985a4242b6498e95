package errand

import (
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

// cache keeps lists and resources for their ttlMs. Any change notification and any new token empty it.
type cache struct {
	mu      sync.Mutex
	entries map[string]cached
}

type cached struct {
	result jsontext.Value
	stale  time.Time
}

// lookup returns a fresh result or nil, and the way to store a new one.
func (c *cache) lookup(method string, params mcp.Object) (jsontext.Value, func(jsontext.Value, time.Duration)) {
	encoded, err := json.Marshal(params, json.Deterministic(true))
	if err != nil || method != "resources/read" && !strings.HasSuffix(method, "/list") {
		return nil, func(jsontext.Value, time.Duration) {}
	}
	key := method + string(encoded)
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[key]; time.Now().Before(entry.stale) {
		return entry.result, nil
	}
	if c.entries == nil {
		c.entries = map[string]cached{}
	}
	// If the cache is emptied while the request runs, its result goes into the map that was dropped.
	entries := c.entries
	return nil, func(result jsontext.Value, ttl time.Duration) {
		c.mu.Lock()
		defer c.mu.Unlock()
		entries[key] = cached{result, time.Now().Add(ttl)}
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
