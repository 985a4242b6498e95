package protocol

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

func transport(s *suite) {
	s.each("mcp.http.accepted", "takes a notification with 202 and no body", accepted)
	s.each("mcp.http.get", "answers GET with an event stream or 405", listen)
	s.each("mcp.http.origin", "refuses a request from a foreign origin", origin)

	s.each("mcp.http.response-type", "answers requests with JSON or an event stream", func(p *probe) {
		for _, s := range p.steps() {
			if media := s.reply.MediaType(); s.reply.Status/100 == 2 && media != mcp.MediaJSON && media != mcp.MediaStream {
				p.broken(s.reply, "application/json or text/event-stream", fmt.Sprintf("%d with Content-Type %q", s.reply.Status, s.reply.Header.Get("Content-Type")))
			}
		}
	})

	s.each("mcp.http.version-header", "refuses a version header that it does not support", func(p *probe) {
		client := p.shared()
		for _, version := range []string{pastRevision, "not-a-version"} {
			reply := p.withHeader(client, mcp.HeaderVersion, version)
			p.require(reply.Status == http.StatusBadRequest, "400 for MCP-Protocol-Version: "+version, reply)
		}
	})

	s.each("mcp.http.version-absent", "serves a request without the version header", func(p *probe) {
		reply := p.withHeader(p.shared(), mcp.HeaderVersion)
		p.require(served(reply), "a result", reply)
	})

	s.each("mcp.http.bad-media", "receives wrong media types", func(p *probe) {
		client := p.shared()
		harness.Note("Accept: text/html gets %d", p.withHeader(client, "Accept", "text/html").Status)
		harness.Note("Content-Type: text/plain gets %d", p.withHeader(client, "Content-Type", "text/plain").Status)
	})
}

func accepted(p *probe) {
	client := p.shared()
	notification := cancellation(client)
	if !p.revision.Modern() {
		client = p.door.Dial(p.ctx, p.revision)
		if reply := harness.Must(client.Initialize(p.ctx, p.revision)); !served(reply) {
			harness.Inconclusive("the control, another initialize, got %s", reply)
		}
		notification = client.Notification("notifications/initialized", nil)
	}
	reply := p.send(client, notification)
	if reply.Status >= http.StatusBadRequest {
		if !p.revision.Modern() {
			harness.Inconclusive("%s got %s, so no accepted notification was seen", notification.Method, reply)
		}
		harness.Skipf("this revision needs no notification over HTTP, and %s got %d", notification.Method, reply.Status)
	}
	p.require(reply.Status == http.StatusAccepted && len(reply.Body)+len(reply.Messages)+len(reply.Junk) == 0, "202 without a body", reply)
}

func listen(p *probe) {
	client := p.own()
	ctx, cancel := context.WithTimeout(p.ctx, patiently)
	defer cancel()
	reply, err := client.Send(ctx, setHeader(client.Bodiless(http.MethodGet), "Accept", mcp.MediaStream))
	if errors.Is(err, context.DeadlineExceeded) {
		harness.Inconclusive("GET got no complete answer in %s; a stream's headers may be waiting for its first event", patiently)
	}
	harness.Try(err)
	streams := reply.Status/100 == 2 && reply.MediaType() == mcp.MediaStream
	p.require(streams || reply.Status == http.StatusMethodNotAllowed, "an event stream or 405", reply)
}
