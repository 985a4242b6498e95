package mcp

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"time"
)

// streamEvent is one event of a text/event-stream.
type streamEvent struct {
	name, id, retry string
	hasID           bool
	data            []byte
}

func (e streamEvent) carriesMessage() bool {
	return (e.name == "" || e.name == "message") && len(bytes.TrimSpace(e.data)) > 0
}

func (e streamEvent) pause() (time.Duration, bool) {
	ms, err := strconv.ParseUint(e.retry, 10, 31)
	return time.Duration(ms) * time.Millisecond, err == nil
}

// eventScanner reads an event stream. Its source must limit the size.
type eventScanner struct{ *bufio.Scanner }

func newEventScanner(source io.Reader) eventScanner {
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, math.MaxInt)
	lines.Split(scanEventLines())
	return eventScanner{lines}
}

// all yields the events. Of one that the stream leaves unfinished, it yields only the id and the retry time.
func (s eventScanner) all(yield func(streamEvent) bool) {
	var event streamEvent
	hasData := false
	for s.Scan() {
		line := bytes.TrimPrefix(s.Bytes(), []byte("\uFEFF"))
		if len(line) == 0 {
			if !yield(event) {
				return
			}
			event, hasData = streamEvent{}, false
			continue
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(name) {
		case "data":
			if hasData {
				event.data = append(event.data, '\n')
			}
			event.data, hasData = append(event.data, value...), true
		case "event":
			event.name = string(value)
		case "id":
			event.id, event.hasID = string(value), true
		case "retry":
			event.retry = string(value)
		}
	}
	event.data = nil
	yield(event)
}

// scanEventLines splits at CR, LF or CRLF, as event streams may.
func scanEventLines() bufio.SplitFunc {
	afterCR := false
	// searched spares a long line from being searched again after every read.
	searched := 0
	return func(data []byte, _ bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		length := bytes.IndexAny(data[from:], "\r\n")
		if length < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := from + length
		afterCR, searched = data[end] == '\r', 0
		return end + 1, data[start:end], nil
	}
}
