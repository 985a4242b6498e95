package mcp

import (
	"context"
	"errors"
	"fmt"

	"example.com/mcpconform/clients/wire"
)

// MaxPages bounds the pages of one list. Together they may have wire.DefaultMaxBody bytes.
const MaxPages = 1000

// The ways in which following cursors can fail to end.
var (
	ErrCursorCycle  = errors.New("leads to itself")
	ErrTooManyPages = fmt.Errorf("no end after %d pages", MaxPages)
)

// Pages returns the reply for each page of a list, up to the first that is not a
// result. Beside an error, it returns the pages that came before it.
func (c *Client) Pages(ctx context.Context, method string) ([]*Reply, error) {
	var pages []*Reply
	var params Object
	followed, size := map[string]bool{}, 0
	for range MaxPages {
		reply, err := c.Call(ctx, method, params)
		if err != nil {
			return pages, fmt.Errorf("%s: %w", method, err)
		}
		if size += len(reply.Result); size > wire.DefaultMaxBody {
			return pages, fmt.Errorf("%s: %w of %d bytes for all pages", method, wire.ErrTooLarge, wire.DefaultMaxBody)
		}
		pages = append(pages, reply)
		cursor, more := c.nextCursor(reply)
		switch {
		case !more:
			return pages, nil
		case followed[cursor]:
			return pages, fmt.Errorf("%s: the cursor %q %w", method, wire.Excerpt(cursor, 80), ErrCursorCycle)
		}
		followed[cursor], params = true, Object{"cursor": cursor}
	}
	return pages, fmt.Errorf("%s: %w", method, ErrTooManyPages)
}

// nextCursor finds none on a page that cannot be read, which the caller judges.
func (c *Client) nextCursor(page *Reply) (cursor string, more bool) {
	next := member(page.Result, "nextCursor")
	if page.Err() != nil || next.Kind() != '"' || wire.Decode(next, &cursor) != nil {
		return "", false
	}
	// Since 2026-07-28 an empty string is a cursor like any other.
	return cursor, cursor != "" || c.Revision.Modern()
}
