package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"example.com/mcpconform/clients/wire"
)

const clearLine = "\r\x1b[K"

// progressEvery is the time between two lines of progress in a log. Tests shorten it.
var progressEvery = 10 * time.Second

// progress says what a run is doing: on a terminal in one line that is redrawn, and
// elsewhere in a new line now and then.
type progress struct {
	out      io.Writer
	secrets  *wire.Secrets
	terminal bool

	mu       sync.Mutex
	doing    string
	lastWait time.Time
}

func newProgress(out io.Writer, secrets *wire.Secrets) *progress {
	return &progress{out: out, secrets: secrets, terminal: isTerminal(out)}
}

// start shows progress until the function that it returns is called.
func (p *progress) start() (stop func()) {
	if p.terminal {
		return func() { p.show("") }
	}
	started, ticker, stopped := time.Now(), time.NewTicker(progressEvery), make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				p.mu.Lock()
				fmt.Fprintf(p.out, "mcpconform: after %s, at %s\n", time.Since(started).Round(time.Second), p.doing)
				p.mu.Unlock()
			}
		}
	})
	return func() {
		close(stopped)
		ticking.Wait()
	}
}

func (p *progress) show(doing string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.doing = doing; p.terminal {
		fmt.Fprintf(p.out, "%s%s\r", clearLine, doing)
	}
}

func (p *progress) scenario(done, total int, id string) {
	p.show(fmt.Sprintf("%d/%d %s", done+1, total, id))
}

// waiting tells of a wait on a 429. A series of short waits gets a line only now and then.
func (p *progress) waiting(endpoint string, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.lastWait) < progressEvery && wait < progressEvery {
		return
	}
	if p.lastWait = time.Now(); p.terminal {
		fmt.Fprint(p.out, clearLine)
	}
	endpoint = wire.Excerpt(p.secrets.Redact(endpoint), 300)
	fmt.Fprintf(p.out, "mcpconform: %s is rate limiting (429); waiting %s\n", endpoint, wait.Round(time.Second))
}
