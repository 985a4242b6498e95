package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/mcpconform/clients/wire"
)

// switchboard hands each line of a server's stdout to the call that it belongs to. A line that names no
// running call goes to the latest Send or Exchange, or waits for the next one.
type switchboard struct {
	mu    sync.Mutex
	calls []*Call
	named map[requestName]*Call
	// latest is the client that last wrote. It answers the server's requests.
	latest      *Client
	waiting     []line
	waitingSize int
	// ended is why no more lines will come.
	ended error
}

type line struct {
	data     []byte
	messages []Message
}

func (l line) size() int { return len(l.data) + messageOverhead*max(1, len(l.messages)) }

// readLines is the one reader of stdout.
func (p *Process) readLines() {
	reader := bufio.NewReaderSize(p.stdout, 64<<10)
	var err error
	for err == nil {
		var data []byte
		if data, err = readLine(reader); err == nil || len(data) > 0 {
			kept, messages := readMessages(data)
			p.receive(line{kept, messages})
		}
	}
	if !errors.Is(err, wire.ErrTooLarge) {
		err = p.exitError()
	}
	p.board.mu.Lock()
	p.board.ended = err
	calls, client := slices.Clone(p.board.calls), p.board.latest
	p.board.mu.Unlock()
	client.shared().traffic.Add(Event{Kind: KindClosed, From: FromServer, Connection: client.Connection(), Revision: client.Revision})
	for _, call := range calls {
		call.fail(err)
	}
	_, _ = io.Copy(io.Discard, reader) // Unread output must not keep the server from leaving.
}

func readLine(reader *bufio.Reader) ([]byte, error) {
	var pieces [][]byte
	for size := 0; size <= wire.DefaultMaxBody; {
		piece, err := reader.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			data := bytes.Join(append(pieces, piece), nil)
			return bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r")), err
		}
		pieces, size = append(pieces, bytes.Clone(piece)), size+len(piece)
	}
	return nil, wire.ErrTooLarge
}

func (p *Process) receive(received line) {
	client := p.board.deliver(received)
	for _, message := range received.messages {
		if answer := client.react(context.Background(), message); answer != nil {
			go func() { _ = answer() }()
		}
	}
}

// deliver logs a line and passes it on. It returns the client that is to react to it.
func (b *switchboard) deliver(received line) *Client {
	b.mu.Lock()
	defer b.mu.Unlock()
	takers, taken := b.takers(received.messages)
	event := Event{From: FromServer, Connection: b.latest.Connection(), Revision: b.latest.Revision}
	if taken {
		event.Record = takers[0].record()
	} else {
		event.Record = wire.Record(context.Background(), wire.Exchange{Method: wire.Stdio})
		event.Record.Receive(received.data)
		b.keep(received)
	}
	b.latest.shared().traffic.addAll(event, received.data, received.messages)
	for _, call := range takers {
		call.receiveLine(received)
	}
	return b.latest
}

// takers returns the calls that get a line, and whether the first of them is the one that it is for.
func (b *switchboard) takers(messages []Message) (calls []*Call, taken bool) {
	for _, message := range messages {
		name, names := requestName{}.namedBy(message)
		if call := b.named[name]; names && call != nil && !call.isOver() && !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	if calls != nil {
		return calls, true
	}
	unasked := len(messages) == 1 && messages[0].Method != ""
	for _, call := range slices.Backward(b.calls) {
		switch {
		case call.isOver():
		case !call.held && !taken:
			calls, taken = slices.Insert(calls, 0, call), true
		case call.held && unasked && !call.lasting():
			calls = append(calls, call)
		}
	}
	return calls, taken
}

// keep holds a line for the next Send or Exchange, and forgets the oldest beyond the size limit.
func (b *switchboard) keep(received line) {
	b.waiting, b.waitingSize = append(b.waiting, received), b.waitingSize+received.size()
	for b.waitingSize > wire.DefaultMaxBody && len(b.waiting) > 1 {
		b.shift()
	}
}

func (b *switchboard) shift() line {
	first := b.waiting[0]
	b.waiting[0] = line{}
	b.waiting, b.waitingSize = b.waiting[1:], b.waitingSize-first.size()
	return first
}

// join makes a call get its lines from now on.
func (b *switchboard) join(call *Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls = append(b.calls, call)
	for _, message := range call.messages {
		if message.IsRequest() {
			for _, name := range (requestName{}).of(message) {
				b.named[name] = call
			}
		}
	}
	for !call.held && len(b.waiting) > 0 && !call.isOver() {
		call.receiveLine(b.shift())
	}
}

func (b *switchboard) leave(call *Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls = slices.DeleteFunc(b.calls, func(other *Call) bool { return other == call })
	for name, other := range b.named {
		if other == call {
			delete(b.named, name)
		}
	}
}

// wrote notes the client that writes, and returns why nothing more will be read, if so.
func (b *switchboard) wrote(client *Client) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.latest = client
	return b.ended
}

func (c *Call) record() *wire.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reply.Record
}

func (c *Call) receiveLine(received line) {
	c.record().Receive(received.data)
	c.record().Receive([]byte("\n"))
	c.receive(received.data, received.messages)
}

// fail ends a call on stdio. To an Exchange, silence and an exit are outcomes like any other.
func (c *Call) fail(err error) {
	c.update(func() {
		if c.enough == nil && !errors.Is(err, wire.ErrHungUp) {
			c.reply.Record.Fail(err)
		}
		c.end(err)
	})
}

// start writes one line. The call waits for the requests in it, and so is over at once for anything else.
func (p *Process) start(call *Call) {
	listens := len(call.awaited) > 0
	if err := p.open(call, listens); err != nil || !listens {
		call.finish(err)
		call.hangUp(wire.ErrHungUp)
		return
	}
	go func() {
		ctx := call.ctx
		if !call.lasting() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("%w of %s", wire.ErrTimeout, p.timeout))
			defer cancel()
		}
		if _, err := call.Wait(ctx); err != nil {
			call.fail(err)
		}
		call.hangUp(wire.ErrHungUp)
	}()
}

// open writes the call's line, if it has one. A call that listens gets lines until it is hung up.
func (p *Process) open(call *Call, listens bool) error {
	entry := wire.Record(call.ctx, wire.Exchange{Method: wire.Stdio, RequestBody: string(call.body)})
	call.update(func() { call.reply = &Reply{Record: entry} })
	call.logSent()
	if listens {
		p.board.join(call)
		context.AfterFunc(call.ctx, func() { p.board.leave(call) })
	}
	ended := p.board.wrote(call.client)
	if len(call.body) > 0 || call.enough == nil {
		if err := p.write(call.ctx, call.body); err != nil {
			entry.Fail(err)
			return err
		}
	}
	if listens && ended != nil {
		call.fail(ended)
	}
	return nil
}

// Exchange writes text, unless it is empty, as a line, and gathers the output until enough
// accepts it, the server exits, or wait has passed. Silence is no error, and
// the caller picks the response from Messages.
func (p *Process) Exchange(ctx context.Context, text string, wait time.Duration, enough func(*Reply) bool) (*Reply, error) {
	call, err := p.client.newCall(ctx, &Request{Body: []byte(text), HTTPMethod: http.MethodPost})
	if err != nil {
		return nil, err
	}
	call.enough = enough
	defer call.hangUp(wire.ErrHungUp)
	defer call.finish(nil)
	if err := p.open(call, true); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_, _ = call.Wait(waiting)
	// Once the call is over, later lines wait for the next one.
	p.board.mu.Lock()
	call.finish(nil)
	p.board.mu.Unlock()
	reply, err := call.Wait(ctx)
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return nil, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return reply, nil
}
