package protocol

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

const (
	// exitLimit is generous, since "promptly" has no number and the machine may be busy.
	exitLimit = 5 * time.Second
	// startLimit also allows for a launcher such as npx.
	startLimit = 20 * time.Second
	// longLine is well above the 64 KiB at which Go's default scanner stops.
	longLine = 256 << 10
)

func stdio(s *suite) {
	s.each("mcp.stdio.framing", "writes nothing but messages to stdout, one a line", framing)
	s.once("compat.stdio.pipe", "answers all it has read before it exits", oneShotPipe)

	s.once("compat.stdio.long-line", "reads a long line", func(p *probe) {
		client := p.scratch()
		request := p.ordinary(client)
		request.Body = bytes.Replace(harness.Must(request.Encode()), []byte(","), []byte(","+strings.Repeat(" ", longLine)), 1)
		reply := p.send(client, request)
		p.require(served(reply), "a result for a line of 256 KiB", reply)
	})

	s.each("mcp.stdio.eof", "exits when its stdin closes", func(p *probe) {
		process := p.scratch().Process
		process.CloseInput()
		if !process.ExitsWithin(exitLimit) {
			harness.Broken("an exit", fmt.Sprint("still running after ", exitLimit))
		}
	})
}

func framing(p *probe) {
	if !p.speaksLegacy() && !p.door.Speaks(p.ctx, mcp.Rev20260728) {
		// Wrong framing may be the very reason that no handshake completes.
		client := harness.Dial(mcp.Config{Command: p.target.Command})
		greeting := string(harness.Must(client.InitializeRequest(p.revision).Encode()))
		if reply, err := client.Process.Exchange(p.ctx, greeting, patiently, func(r *mcp.Reply) bool { return r.Junk != nil }); err == nil {
			p.checkFraming(reply)
		}
	}
	for _, s := range p.steps() {
		p.checkFraming(s.reply)
	}
}

func (p *probe) checkFraming(reply *mcp.Reply) {
	const want = "only JSON-RPC messages on stdout, one a line"
	lines := slices.DeleteFunc(slices.Clone(reply.Junk), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) < len(reply.Junk) {
		p.warn(reply, want, "an empty line")
	}
	for _, message := range reply.Messages {
		if message.Method == "" && !message.IsResponse() {
			lines = append(lines, string(message.Raw))
		}
	}
	if len(lines) > 0 {
		p.broken(reply, want, lines...)
	}
}

func oneShotPipe(p *probe) {
	p.shared()
	client := p.door.Dial(p.ctx, p.revision)
	var requests []*mcp.Request
	if !p.revision.Modern() {
		requests = append(requests, client.InitializeRequest(p.revision), client.Notification("notifications/initialized", nil))
	}
	last := p.ordinary(client)
	var lines [][]byte
	for _, request := range append(requests, last) {
		lines = append(lines, harness.Must(request.Encode()))
	}
	answered := func(reply *mcp.Reply) bool {
		return slices.ContainsFunc(reply.Messages, func(m mcp.Message) bool { return m.Answers(last.ID) })
	}
	reply := harness.Must(client.Process.Exchange(p.ctx, string(bytes.Join(lines, []byte("\n"))), 0, answered))
	client.Process.CloseInput()
	if !answered(reply) {
		reply = harness.Must(client.Process.Exchange(p.ctx, "", startLimit, answered))
	}
	if !answered(reply) {
		p.broken(reply, "an answer to each request piped in", "none to "+last.Method)
	}
}
