package protocol

import (
	"context"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// shared returns the connection that scenarios share, after its control.
func (p *probe) shared() *mcp.Client { return p.controlled(p.door.Shared(p.ctx, p.revision)) }

// own returns a new connection, after its control, for a probe that could harm one.
func (p *probe) own() *mcp.Client { return p.controlled(p.door.Connect(p.ctx, p.revision)) }

// scratch is own for a probe that leaves nothing running. On stdio, where a start is slow, such probes
// share a process for as long as it passes the control.
func (p *probe) scratch() *mcp.Client {
	if p.overHTTP() {
		return p.own()
	}
	kept := p.scratchProcess()
	if *kept == nil || !p.healthy(*kept) {
		*kept = p.another()
	}
	return p.controlled(*kept)
}

func (p *probe) scratchProcess() **mcp.Client {
	return memo(p, "scratch", func() **mcp.Client { return new(*mcp.Client) })
}

func (p *probe) healthy(client *mcp.Client) bool {
	ctx, cancel := context.WithTimeout(wire.WithLog(p.ctx, &wire.Log{}), patiently)
	defer cancel()
	reply, err := client.Call(ctx, p.ordinaryMethod(), nil)
	return err == nil && served(reply)
}

// controlled makes sure that the ordinary request works, so that a refusal of the probe means something.
func (p *probe) controlled(client *mcp.Client) *mcp.Client {
	reply := harness.Must(client.Call(p.ctx, p.ordinaryMethod(), nil))
	if unavailable(reply); !served(reply) {
		harness.Inconclusive("the control, a plain %s, got %s", p.ordinaryMethod(), reply)
	}
	wire.MarkControl(p.ctx)
	return client
}

// unavailable ends the scenario as an error if an ordinary request did not get past the door of the server.
func unavailable(reply *mcp.Reply) { harness.Serving(reply) }

func gatewayError(reply *mcp.Reply) bool {
	return reply.Status >= http.StatusBadGateway && reply.Status <= http.StatusGatewayTimeout
}

// stillServing repeats the control after a refusal, which counts only if the control is still
// accepted. The exchange becomes evidence only if it is not.
func (p *probe) stillServing() {
	client := p.door.Shared(p.ctx, p.revision)
	reply := harness.Must(client.Call(wire.WithLog(p.ctx, &wire.Log{}), p.ordinaryMethod(), nil))
	if !served(reply) {
		reply.Record.Cite(p.ctx)
		unavailable(reply)
		harness.Inconclusive("after the probe, a plain %s got %s", p.ordinaryMethod(), reply)
	}
}

// meant returns the answer to a probe over HTTP, unless it is a refusal that is not about the probe.
func (p *probe) meant(reply *mcp.Reply) *mcp.Reply {
	if reply.Status >= http.StatusBadRequest {
		p.stillServing()
	}
	if gatewayError(reply) {
		harness.Inconclusive("the probe got %s", reply)
	}
	return reply
}

func (p *probe) ordinaryMethod() string {
	return harness.OrdinaryMethod(p.door.Shared(p.ctx, p.revision))
}

// ordinary builds the request of the control, for a probe to change.
func (p *probe) ordinary(client *mcp.Client) *mcp.Request {
	return client.Request(p.ordinaryMethod(), nil)
}
