package clientcheck

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/testserver"
)

// stdioBridge feeds the lines that a helper relays to the test server's own stdio transport. All
// that the server writes to a process is the answer to that process's first line, which keeps the order.
type stdioBridge struct {
	server *testserver.Server

	mu     sync.Mutex
	inputs map[string]*io.PipeWriter
}

func (b *stdioBridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	line, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	input, output := b.process(r.Context(), r.Header.Get(helper.HeaderStdio))
	_, _ = input.Write(append(line, '\n')) // a process that has ended reads no more
	if output == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", mcp.MediaStream)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, wire.DefaultMaxBody)
	for http.NewResponseController(w).Flush() == nil && lines.Scan() {
		fmt.Fprintf(w, "data: %s\n\n", lines.Bytes())
	}
}

// process returns the input of a process. A new one lasts as long as ctx, and its output is returned too.
func (b *stdioBridge) process(ctx context.Context, name string) (io.Writer, io.Reader) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if input := b.inputs[name]; input != nil {
		return input, nil
	}
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	if b.inputs == nil {
		b.inputs = map[string]*io.PipeWriter{}
	}
	b.inputs[name] = input
	context.AfterFunc(ctx, func() {
		_ = input.Close()
		_ = output.Close()
	})
	go func() {
		_ = stdin.CloseWithError(b.server.ServeStdio(stdin, stdout))
		_ = stdout.Close()
	}()
	return input, output
}
