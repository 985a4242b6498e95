//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	revision = "2025-11-25"
	// firstID has digits enough to occur nowhere else in a reply.
	firstID int64 = 7_000_000_000_000

	// These are requests without their frame.
	initialize = `"method":"initialize","params":{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"bench","version":"0"}}`
	listTools  = `"method":"tools/list"`

	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

func appendRequest(out []byte, id int64, request string) []byte {
	return fmt.Appendf(out, `{"jsonrpc":"2.0","id":%d,%s}`, id, request)
}

// client is one connection, written to directly: http.Client would take more of the shared
// cores than the servers do.
type client struct {
	conn           net.Conn
	in             *bufio.Reader
	token, session string
	id             int64
	out            []byte
	reply          bytes.Buffer

	// The last reply that passed its check, before and after its id, and what it answered.
	before, after []byte
	answered      string
}

func dial(ctx context.Context, p *process, token string) (*client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.addr)
	return &client{conn: conn, in: bufio.NewReaderSize(conn, 64<<10), token: token, id: firstID}, err
}

func (c *client) write(method string, body []byte) error {
	c.out = fmt.Appendf(c.out[:0], "%s /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n"+
		"Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n", method, c.token, len(body))
	if c.session != "" {
		c.out = fmt.Appendf(c.out, "Mcp-Session-Id: %s\r\nMcp-Protocol-Version: %s\r\n", c.session, revision)
	}
	c.out = append(append(c.out, "\r\n"...), body...)
	if err := c.conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	_, err := c.conn.Write(c.out)
	return err
}

// send leaves the answer's body in c.reply.
func (c *client) send(method string, body []byte) (status int, err error) {
	if err := c.write(method, body); err != nil {
		return 0, err
	}
	answer, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	if c.session == "" {
		c.session = answer.Header.Get("Mcp-Session-Id")
	}
	c.reply.Reset()
	_, err = c.reply.ReadFrom(answer.Body)
	return answer.StatusCode, err
}

func (c *client) succeed(method string, body []byte) error {
	status, err := c.send(method, body)
	if err == nil && status >= http.StatusMultipleChoices {
		err = fmt.Errorf("status %d: %.200s", status, c.reply.Bytes())
	}
	return err
}

// ask checks every reply: with check, unless it repeats one that passed, byte for byte but for the id.
func (c *client) ask(request string, check checker) error {
	c.id++
	if err := c.succeed(http.MethodPost, appendRequest(nil, c.id, request)); err != nil {
		return err
	}
	before, after, found := bytes.Cut(c.reply.Bytes(), strconv.AppendInt(nil, c.id, 10))
	if found && request == c.answered && bytes.Equal(before, c.before) && bytes.Equal(after, c.after) {
		return nil
	}
	if err := check(c.reply.Bytes(), c.id); err != nil {
		return fmt.Errorf("%w, in %.300s", err, c.reply.Bytes())
	}
	c.before, c.after, c.answered = bytes.Clone(before), bytes.Clone(after), request
	return nil
}

// open begins a session, and abandons any earlier one.
func (c *client) open() error {
	c.session = ""
	if err := c.ask(initialize, checkResult); err != nil {
		return err
	}
	return c.succeed(http.MethodPost, []byte(initialized))
}
