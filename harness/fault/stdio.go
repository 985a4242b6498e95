package fault

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"

	"example.com/mcpconform/harness/internal/proxy"
)

// Filter runs server, a correct stdio server, behind faults until input ends. Faults see each line
// as a POST to the MCP endpoint, and the end of input as a DELETE.
func Filter(ctx context.Context, server *exec.Cmd, input io.Reader, output io.Writer, faults ...Fault) error {
	stdin, err := server.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return fmt.Errorf("starting the server: %w", err)
	}
	child := &pipe{stdin: stdin, stdout: bufio.NewReader(stdout)}
	serve := proxy.Chain(child.exchange, faults)
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, proxy.MaxBody)
	for child.err == nil && lines.Scan() {
		if answer := serve(lineRequest(ctx, http.MethodPost, lines.Bytes())).Body; len(answer) > 0 {
			_, err := fmt.Fprintf(output, "%s\n", answer)
			child.err = errors.Join(child.err, err)
		}
	}
	serve(lineRequest(ctx, http.MethodDelete, nil))
	return errors.Join(lines.Err(), child.err, stdin.Close(), server.Wait())
}

func lineRequest(ctx context.Context, method string, line []byte) *Request {
	request, _ := http.NewRequestWithContext(ctx, method, proxy.MCPPath, nil) // constants that parse
	return &Request{Request: request, Body: bytes.Clone(line), Stdio: true}
}

// pipe puts one line at a time to a server, and keeps the first error.
type pipe struct {
	stdin  io.Writer
	stdout *bufio.Reader
	err    error
}

func (p *pipe) exchange(r *Request) *Response {
	if len(bytes.TrimSpace(r.Body)) == 0 {
		return proxy.Bare(http.StatusAccepted)
	}
	if _, p.err = fmt.Fprintf(p.stdin, "%s\n", r.Body); p.err != nil || !proxy.ExpectsAnswer(r.Body) {
		return proxy.Bare(http.StatusAccepted)
	}
	var line []byte
	if line, p.err = p.stdout.ReadBytes('\n'); p.err != nil {
		p.err = fmt.Errorf("reading the server's answer: %w", p.err)
	}
	return proxy.JSONResponse(http.StatusOK, bytes.TrimSpace(line))
}
