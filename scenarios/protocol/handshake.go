package protocol

import (
	"fmt"
	"net/http"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// pastRevision and futureRevision are well formed, and belong to no specification.
const (
	pastRevision   = "1999-01-01"
	futureRevision = "2099-01-01"
)

func handshake(s *suite) {
	s.each("mcp.init.result", "answers initialize with its version, capabilities and name", initializeResult)
	s.each("mcp.discover", "answers server/discover with its versions and capabilities", discover)
	s.once("mcp.init.early-request", "receives a request before initialize", earlyRequest)
	s.once("mcp.init.version", "offers a version of its own for one it does not know", counterOffer)

	s.each("mcp.ping", "answers ping with an empty result", func(p *probe) {
		client := p.shared()
		reply := p.send(client, client.Request("ping", nil))
		p.require(served(reply) && reply.Result.Kind() == '{', "an empty result", reply)
		for name := range shape.Members(reply.Result) {
			// Servers that also speak 2026-07-28 may put resultType on every result.
			p.require(name == "_meta" || name == "resultType", "an empty result", reply)
		}
	})

	s.each("mcp.version.unsupported", "names its versions when asked for an unknown one", func(p *probe) {
		client := p.shared()
		request := setHeader(p.ordinary(client), mcp.HeaderVersion, futureRevision)
		request.Meta()[mcp.MetaVersion] = futureRevision
		reply := p.send(client, request)
		p.requireError(reply, "an unknown version", http.StatusBadRequest, mcp.CodeUnsupportedVersion)
		data := toolschema.Object(reply.Error.Data)
		if supported, _ := data["supported"].([]any); !slices.Contains(supported, any(string(p.revision))) || data["requested"] != futureRevision {
			p.broken(reply, "data.supported with the server's versions, and data.requested", "data "+string(reply.Error.Data))
		}
	})
}

// offered returns the version in a result of initialize, or nothing.
func offered(reply *mcp.Reply) mcp.Revision {
	return mcp.Revision(shape.Text(reply.Result, "protocolVersion"))
}

func initializeResult(p *probe) {
	greeting := p.door.Greeting(p.ctx, p.revision)
	// A result without a version is a broken answer, not the offer of another revision.
	if !served(greeting) || (offered(greeting) != p.revision && offered(greeting) != "") {
		p.door.Shared(p.ctx, p.revision)
	}
	if faults := p.schemaFaults("initialize", greeting.Result); faults != nil {
		p.broken(greeting, "protocolVersion, capabilities and serverInfo", faults...)
	}
	p.require(offered(greeting) != "", "a protocolVersion", greeting)
}

func counterOffer(p *probe) {
	p.door.Shared(p.ctx, p.revision)
	reply, err := p.door.DialUngreeted(p.ctx, p.revision).Initialize(p.ctx, pastRevision)
	if !p.overHTTP() && (err != nil || !served(reply) || offered(reply) < p.revision) {
		// The earlier probes of that process may be to blame, so any finding comes from a new one.
		reply, err = p.door.Dial(p.ctx, p.revision).Initialize(p.ctx, pastRevision)
	}
	if !served(p.meant(harness.Must(reply, err))) {
		p.own()
		reply.Record.Cite(p.ctx)
	}
	want, version := "a result that offers a supported version", offered(reply)
	if hasCode(reply, mcp.CodeInvalidParams) {
		p.warn(reply, want, reply.String())
		return
	}
	p.require(served(reply) && version != "" && version != pastRevision, want, reply)
	if slices.Contains(legacyRevisions(), version) && !p.door.Speaks(p.ctx, version) {
		p.require(false, fmt.Sprintf("%s echoed, since the server offers it", version), p.door.Greeting(p.ctx, version))
	}
	if version < p.revision {
		p.warn(reply, fmt.Sprintf("the newest version offered, %s", p.revision), string(version))
	}
}

func earlyRequest(p *probe) {
	p.shared()
	client := p.door.DialUngreeted(p.ctx, p.revision)
	request := p.ordinary(client)
	if p.overHTTP() {
		harness.Note("%s", outcome(p.send(client, request)))
		return
	}
	reply := harness.Must(client.Process.Exchange(p.ctx, string(harness.Must(request.Encode())), patiently, hasResponse))
	if i := slices.IndexFunc(reply.Messages, mcp.Message.IsResponse); i >= 0 {
		reply.Message = reply.Messages[i]
		p.door.KeepUngreeted(client)
	}
	harness.Note("%s", outcome(reply))
}

func hasResponse(reply *mcp.Reply) bool {
	return slices.ContainsFunc(reply.Messages, mcp.Message.IsResponse)
}

func discover(p *probe) {
	greeting := p.door.Greeting(p.ctx, p.revision)
	if p.door.Speaks(p.ctx, p.revision) {
		if faults := p.schemaFaults("server/discover", greeting.Result); faults != nil {
			p.broken(greeting, "supportedVersions and capabilities", faults...)
		}
		return
	}
	// Only a server of this revision both marks its results and wants no handshake.
	if greeting != nil {
		client := p.door.DialUngreeted(p.ctx, p.revision)
		if list, err := client.Send(p.ctx, client.Request("tools/list", nil)); err == nil {
			p.door.KeepUngreeted(client)
			modern := served(list) && shape.Member(list.Result, "resultType") != nil
			p.require(!modern, "a result whose supportedVersions has 2026-07-28, since tools/list is served in it", greeting)
		}
	}
	p.door.Shared(p.ctx, p.revision)
}
