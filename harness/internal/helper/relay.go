package helper

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// HeaderStdio marks a request that stands for one line to a stdio server. Its value names the process.
const HeaderStdio = "Mcpconform-Stdio"

const (
	// headStart keeps the lines in order: the next is posted once a request's answer has begun, or after this time.
	headStart = 100 * time.Millisecond
	// lastAnswers is how long answers are awaited after the end of the input.
	lastAnswers = 250 * time.Millisecond
)

// relay posts each line to the situation's server, where it is recorded and scripted like any
// request, and writes the messages of each answer as lines.
type relay struct {
	endpoint, process string
	web               *http.Client
	running           sync.WaitGroup

	mu     sync.Mutex
	output io.Writer
}

// Relay is a stdio server in front of an endpoint on this machine.
func Relay(ctx context.Context, endpoint string, input io.Reader, output io.Writer) error {
	if err := checkLoopback(endpoint); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	r := newRelay(endpoint, output)
	err := r.copy(ctx, input, func([]byte) bool { return false })
	r.drain()
	cancel()
	r.running.Wait()
	return err
}

func newRelay(endpoint string, output io.Writer) *relay {
	return &relay{endpoint: endpoint, process: rand.Text(), web: wire.NewClient(wire.Options{Timeout: time.Hour}), output: output}
}

// copy relays lines until the input ends, or until one is fatal.
func (r *relay) copy(ctx context.Context, input io.Reader, fatal func(line []byte) bool) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, wire.DefaultMaxBody)
	for lines.Scan() {
		line := bytes.Clone(lines.Bytes())
		if fatal(line) {
			return errScriptedExit
		}
		begun := make(chan struct{})
		r.running.Go(func() {
			if err := r.post(ctx, line, begun); err != nil && ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, "mcpconform: relaying a line:", err)
			}
		})
		// Only the answer to a request may be held back. A nil channel never delivers.
		var overtake <-chan time.Time
		if isRequest(line) {
			overtake = time.After(headStart)
		}
		select {
		case <-begun:
		case <-overtake:
		}
	}
	return lines.Err()
}

func isRequest(line []byte) bool {
	var message struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	// A batch may hold one.
	return wire.Decode(line, &message) != nil || message.ID != nil && message.Method != ""
}

func (r *relay) drain() {
	done := make(chan struct{})
	go func() {
		r.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(lastAnswers):
	}
}

func (r *relay) post(ctx context.Context, line []byte, begun chan<- struct{}) error {
	const mediaEvents = "text/event-stream"
	header := http.Header{HeaderStdio: {r.process}, "Content-Type": {mcp.MediaJSON}, "Accept": {mcp.MediaJSON + ", " + mediaEvents}}
	answer, err := wire.Open(ctx, r.web, wire.Request{Method: http.MethodPost, URL: r.endpoint, Header: header, Body: line})
	close(begun)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if strings.HasPrefix(answer.Header.Get("Content-Type"), mediaEvents) {
		return r.writeEvents(answer.Body)
	}
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		return err
	}
	return r.write(body)
}

// writeEvents joins the data lines of an event with nothing, since a message takes one line.
func (r *relay) writeEvents(stream io.Reader) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, wire.DefaultMaxBody)
	var message []byte
	for lines.Scan() {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			message = append(message, data...)
		} else if len(lines.Bytes()) == 0 {
			if err := r.write(message); err != nil {
				return err
			}
			message = nil
		}
	}
	return lines.Err()
}

func (r *relay) write(message []byte) error {
	if message = bytes.TrimSpace(message); len(message) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := r.output.Write(append(message, '\n'))
	return err
}
