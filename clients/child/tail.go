// Package child helps to run other people's programs, and to end them.
package child

import (
	"bytes"
	"cmp"
	"sync"
)

// Tail keeps a program's last lines, which usually say why it died.
type Tail struct {
	// Size is how many bytes are kept. Zero means 1,000.
	Size int

	mu   sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	kept := cmp.Or(t.Size, 1000)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > kept {
		// Drop the cut word too: half a secret would escape redaction.
		_, t.data, _ = bytes.Cut(t.data[len(t.data)-kept:], []byte(" "))
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(bytes.TrimSpace(t.data))
}
