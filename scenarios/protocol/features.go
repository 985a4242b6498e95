package protocol

import (
	"net/http"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// featureTopics are the checks on resources, prompts, completion, content and metadata.
func featureTopics() []func(*suite) {
	return []func(*suite){
		resources, prompts, completion, paging, caching, toolSchemas, toolErrors, headerValues,
		contentBlocks, metaKeys, extensions, apps, schemas,
	}
}

// needs ends the scenario unless the server declares the capability.
func (p *probe) needs(capability string) {
	if !p.declares(capability) {
		harness.Undeclared(capability)
	}
}

// featureAnswers returns the answers to the lists, reads, prompts and completions that the server declares.
func (p *probe) featureAnswers() []answer {
	return slices.Concat(p.listing(resourcesList).pages, p.listing(templatesList).pages, p.listing(promptsList).pages,
		p.completions(), p.reads(), p.gottenPrompts())
}

// useFeatures is a source for the rules that watch.
func useFeatures(p *probe) { p.featureAnswers() }

// after names an earlier answer as the control of the next probe, and returns the shared connection.
func (p *probe) after(control *mcp.Reply) *mcp.Client {
	control.Record.Cite(p.ctx)
	wire.MarkControl(p.ctx)
	return p.door.Shared(p.ctx, p.revision)
}

// sendWrong sends a request whose params are wrong on purpose.
func (p *probe) sendWrong(client *mcp.Client, method string, params mcp.Object) *mcp.Reply {
	return p.try(client, wrongRequest(client, method, params), patiently)
}

// sendUndeclared asks for a feature that the server does not declare, and so may ignore.
func (p *probe) sendUndeclared(method string, params mcp.Object) *mcp.Reply {
	client := p.door.Shared(p.ctx, p.revision)
	return p.try(client, wrongRequest(client, method, params), briefly)
}

func wrongRequest(client *mcp.Client, method string, params mcp.Object) *mcp.Request {
	request := client.Request(method, params)
	request.Probe = true
	return request
}

// refusal is sendWrong for a scenario that judges the answer, and so cannot do with silence or a denial of access.
func (p *probe) refusal(client *mcp.Client, method string, params mcp.Object) *mcp.Reply {
	reply := p.sendWrong(client, method, params)
	if reply.Raw == nil && exited(client) {
		p.broken(reply, "an error", "the server exited")
	}
	return conclusive(method, reply)
}

func conclusive(method string, reply *mcp.Reply) *mcp.Reply {
	if denied(reply) || (reply.Status == 0 && reply.Raw == nil) {
		harness.Inconclusive("%s got %s", method, reply)
	}
	return reply
}

// denied reports whether the answer is about the caller's rights, and not about the request.
func denied(reply *mcp.Reply) bool {
	return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden || hasCode(reply, mcp.CodeMissingCapability)
}

// refused reports whether the answer is an orderly no, with any code.
func refused(reply *mcp.Reply) bool { return reply.Error != nil || clientError(reply) }
