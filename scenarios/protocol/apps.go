package protocol

import (
	"bytes"
	"errors"
	"mime"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
	"example.com/mcpconform/scenarios/internal/syntax"
)

const (
	appsExtension = officialPrefix + "ui"
	appMediaType  = "text/html;profile=mcp-app"
	flatAppKey    = "ui/resourceUri"
)

func apps(s *suite) {
	s.once("ext.ui.link", "serves the interface that a tool names", appLinks)
	s.once("ext.ui.content", "serves each interface as an HTML document", appContents)
	s.once("ext.ui.meta", "describes its interfaces with the right types", appMetadata)
	s.once("ext.ui.csp", "declares the origins that an interface loads from", appOrigins)
	s.once("ext.ui.fallback", "returns content from a tool that has an interface", appFallback)
}

// appsClient returns a connection that declares MCP Apps, since a server may hide its interfaces from any other.
// It is nil if the server refuses that handshake, as some do with any capability that they do not know.
func (p *probe) appsClient() *mcp.Client {
	capabilities := mcp.Object{"extensions": mcp.Object{appsExtension: mcp.Object{"mimeTypes": []string{appMediaType}}}}
	shared := p.door.Shared(p.ctx, p.revision)
	if p.revision.Modern() {
		return shared.With(capabilities, nil)
	}
	client := memo(p, "apps client", func() *mcp.Client {
		client := p.door.DialKept(p.ctx, p.revision)
		client.Capabilities = capabilities
		err := client.Handshake(p.ctx)
		if _, refused := errors.AsType[*mcp.RefusedError](err); refused {
			return nil
		}
		return harness.Must(client, err)
	})
	if client != nil {
		client.Token = shared.Token
	}
	return client
}

// interfaces is what a client with MCP Apps finds: the tools with _meta.ui, the listed ui:// resources, and their contents.
type interfaces struct {
	tools, resources []listEntry
	reads            []answer
}

func hasAppMeta(tool listEntry) bool {
	return shape.Member(tool.raw, "_meta", "ui") != nil || shape.Member(tool.raw, "_meta", flatAppKey) != nil
}

func isAppResource(resource listEntry) bool { return strings.HasPrefix(resource.key, "ui://") }

// appLink returns the URI of a tool's interface, or nil.
func appLink(tool listEntry) jsontext.Value {
	if link := shape.Member(tool.raw, "_meta", "ui", "resourceUri"); link != nil {
		return link
	}
	return shape.Member(tool.raw, "_meta", flatAppKey)
}

// interfaces ends the scenario if the server has none.
func (p *probe) interfaces() interfaces {
	found := memo(p, "interfaces", func() (found interfaces) {
		hinted := p.extension(appsExtension) != nil ||
			slices.ContainsFunc(p.listing(toolsList).entries, hasAppMeta) || slices.ContainsFunc(p.listing(resourcesList).entries, isAppResource)
		// Another process only to look for hidden interfaces would slow every run on stdio.
		if !p.declares("tools") || (!hinted && !p.overHTTP() && !p.revision.Modern()) {
			return found
		}
		var tools listing
		client := p.appsClient()
		if client != nil {
			tools = p.relist(client, toolsList)
		}
		if hinted && !tools.served() {
			harness.Inconclusive("the server lists no tools to a client that declares MCP Apps")
		}
		found.tools = slices.DeleteFunc(tools.entries, func(tool listEntry) bool { return !hasAppMeta(tool) })
		if !hinted && len(found.tools) == 0 {
			return found
		}
		found.resources = slices.DeleteFunc(p.relist(client, resourcesList).entries, func(r listEntry) bool { return !isAppResource(r) })
		var questions []question
		for _, uri := range found.uris() {
			questions = append(questions, readOf(uri))
		}
		found.reads = p.sample(client, "resources/read", questions)
		return found
	})
	if len(found.tools)+len(found.resources) == 0 {
		harness.Undeclared("MCP Apps")
	}
	p.completedOf(found.reads) // To cite them.
	return found
}

// uris leaves out a listed ui:// resource of another media type, which may belong to another kind of host.
func (i interfaces) uris() []string {
	var uris []string
	for _, tool := range i.tools {
		if uri := shape.Text(appLink(tool)); strings.HasPrefix(uri, "ui://") {
			uris = append(uris, uri)
		}
	}
	for _, resource := range i.resources {
		if isAppType(shape.Text(resource.raw, "mimeType")) {
			uris = append(uris, resource.key)
		}
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

func isAppType(text string) bool {
	mediaType, parameters, _ := mime.ParseMediaType(text)
	return mediaType == "text/html" && parameters["profile"] == "mcp-app"
}

// appPages ends the scenario if no interface could be read.
func (p *probe) appPages() []answer {
	pages := p.completedOf(p.interfaces().reads)
	if len(pages) == 0 {
		harness.Skipf("no interface could be read")
	}
	return pages
}

func appLinks(p *probe) {
	all := p.interfaces()
	var found findings
	linked := map[string]string{}
	for _, tool := range all.tools {
		link := appLink(tool)
		switch linked[shape.Text(link)] = tool.key; {
		case link == nil:
		case !strings.HasPrefix(shape.Text(link), "ui://"):
			found.breach(tool.record, tool.key+": its resourceUri is "+string(link))
		case shape.Member(tool.raw, "_meta", "ui", "resourceUri") == nil:
			found.doubt(tool.record, tool.key+": only the deprecated key "+flatAppKey)
		}
	}
	tried := false
	for _, read := range all.reads {
		if tool := linked[read.subject]; tool != "" && !denied(read.Reply) && !read.beyondLimits() {
			if tried = true; !served(read.Reply) {
				found.breach(read.Record, tool+": "+read.subject+" got "+read.String())
			}
		}
	}
	found.report(p, "_meta.ui.resourceUri with a ui:// URI that can be read")
	if !tried {
		harness.Skipf("no tool names an interface that this caller may read")
	}
}

func markup(item jsontext.Value) []byte {
	if text := shape.Text(item, "text"); text != "" {
		return []byte(text)
	}
	data, _ := syntax.Base64(shape.Text(item, "blob"))
	return data
}

var doctype = regexp.MustCompile(`(?is)^(\x{FEFF}|\s|<!--.*?-->)*<!doctype\s+html`)

func appContents(p *probe) {
	var found findings
	for _, read := range p.appPages() {
		var page jsontext.Value
		for _, item := range contentsOf([]answer{read}) {
			if page == nil || isAppType(shape.Text(item, "mimeType")) {
				page = item
			}
		}
		switch mediaType := shape.Text(page, "mimeType"); {
		case read.faults == nil && shape.Member(read.Result, "contents") == nil:
			harness.Note("%s is too large to be looked at", quoted(read.subject))
		case len(bytes.TrimSpace(markup(page))) == 0:
			found.breach(read.Record, read.subject+": no document in text or blob")
		case !isAppType(mediaType):
			found.breach(read.Record, read.subject+": the mimeType is "+quoted(mediaType))
		case !doctype.Match(markup(page)):
			found.doubt(read.Record, read.subject+": it does not begin with <!DOCTYPE html>")
		}
	}
	found.report(p, "an HTML5 document of the type "+appMediaType)
}

func appFallback(p *probe) {
	var found findings
	all, called, linked := p.interfaces(), 0, false
	client := p.appsClient()
	for _, entry := range all.tools {
		var tool mcp.Tool
		_ = wire.Decode(entry.raw, &tool) // mcp.rpc.schema judges its shape.
		linked = linked || appLink(entry) != nil
		if appLink(entry) == nil || called == sampleSize {
			continue
		}
		arguments := toolschema.Arguments(tool.InputSchema)
		var plain, rich *mcp.Reply
		if i := slices.IndexFunc(p.calls(), func(c call) bool { return c.tool.Name == tool.Name }); i >= 0 {
			plain, arguments = p.calls()[i].reply, p.calls()[i].arguments
		}
		// A tool that only this client is shown has not been called, and may be one that the user wants left alone.
		if plain != nil && plain.Raw != nil && tool.Annotations.ReadOnlyHint {
			rich = p.send(client, p.toolRequest(client, tool, arguments))
		}
		called += judgeFallback(tool.Name, plain, rich, &found)
	}
	found.report(p, "content for the model, and for clients without MCP Apps")
	if !linked {
		harness.Skipf("no tool has an interface")
	}
	if called == 0 {
		harness.Untested("name one with --tool", "no tool with an interface could be called")
	}
}

// judgeFallback takes the answers to a client without MCP Apps and with it, or nil. It returns 1 if either is a success.
func judgeFallback(tool string, plain, rich *mcp.Reply, found *findings) (worked int) {
	for _, reply := range []*mcp.Reply{plain, rich} {
		if reply == nil || !toolSucceeded(reply) {
			continue
		}
		worked = 1
		if content := shape.Member(reply.Result, "content"); content.Kind() == '[' && len(bytes.Trim(content, "[] \t\r\n")) == 0 {
			found.breach(reply.Record, tool+": content is empty")
		}
	}
	if rich != nil && toolSucceeded(rich) && !toolSucceeded(plain) {
		found.doubt(plain.Record, tool+" works only for a client with MCP Apps; another gets "+plain.String())
	}
	return worked
}
