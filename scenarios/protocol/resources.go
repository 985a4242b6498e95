package protocol

import (
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

// codeResourceNotFound was retired in 2026-07-28.
const codeResourceNotFound = -32002

func resources(s *suite) {
	s.each("mcp.resources.capability", "declares the resources capability and lists its resources", func(p *probe) {
		p.listCapability(resourcesList)
	})

	s.each("mcp.resources.list", "lists resources that fit the schema", func(p *probe) {
		shapeFindings(p.answered(resourcesList).pages).report(p, "resources that fit the schema")
	})

	s.each("mcp.resources.uri", "gives its resources valid URIs", resourceURIs)

	s.each("mcp.resources.unique", "lists each resource once", func(p *probe) {
		p.entries(resourcesList)
		var found findings
		for _, entry := range p.listing(resourcesList).repeats(true) {
			found.breach(entry.record, quoted(entry.key)+" is listed twice")
		}
		found.report(p, "each URI once")
	})

	s.each("mcp.resources.templates", "lists valid URI templates", resourceTemplates)
	s.late("mcp.resources.read", "returns contents that fit the schema", resourceContents)
	s.each("mcp.resources.readable", "serves the resources that it lists", readableResources)
	s.each("mcp.resources.text", "sends binary data as a blob", binaryAsText)

	s.each("mcp.resources.template-read", "receives a URI made from one of its templates", func(p *probe) {
		p.entries(templatesList)
		reads := p.templateReads()
		if reads == nil {
			harness.Skipf("completion suggests no values for a template")
		}
		reads[0].Record.Cite(p.ctx)
		harness.Note("%s is %s", quoted(reads[0].subject), outcome(reads[0].Reply))
	})

	s.each("mcp.resources.not-found", "refuses a resource that does not exist", func(p *probe) {
		if reply := p.unknownResource(); hasCode(reply, mcp.CodeInvalidParams) {
			harness.Note("error -32602, which 2026-07-28 asks for, in place of -32002")
		} else {
			p.require(hasCode(reply, codeResourceNotFound), "error -32002 for an unknown URI", reply)
		}
	})

	s.each("mcp.resources.missing", "refuses a resource that does not exist", func(p *probe) {
		reply := p.unknownResource()
		p.require(hasCode(reply, mcp.CodeInvalidParams), "error -32602 for an unknown URI", reply)
	})

	s.each("mcp.resources.bad-uri", "refuses to read what is no URI", badURI)
	s.each("mcp.resources.stable", "lists the same resources on every connection", func(p *probe) { p.listStable(resourcesList) })
}

// contentsOf yields each item of contents in the answers to resources/read.
func contentsOf(reads []answer) iter.Seq2[answer, jsontext.Value] {
	return func(yield func(answer, jsontext.Value) bool) {
		for _, read := range reads {
			for i, item := range shape.Items(shape.Member(read.Result, "contents")) {
				if i == keptEntries {
					break
				}
				if !yield(read, item) {
					return
				}
			}
		}
	}
}

// successfulReads ends the scenario if nothing could be read.
func (p *probe) successfulReads() []answer {
	p.needs("resources")
	reads := p.completedOf(p.reads())
	switch {
	case len(p.reads()) == 0:
		harness.Skipf("the server lists nothing to read, or only what is large or on the web")
	case len(reads) == 0:
		harness.Inconclusive("no resource could be read: %s got %s", quoted(p.reads()[0].subject), p.reads()[0])
	}
	return reads
}

func resourceURIs(p *probe) {
	var found findings
	judge := func(a answer, uri jsontext.Value) {
		fault := syntax.URI(shape.Text(uri))
		// 2025-03-26 says so only through a format in its schema.
		fault.Tolerated = fault.Tolerated || p.revision == mcp.Rev20250326
		if uri.Kind() == '"' {
			found.syntax(a.Record, quoted(shape.Text(uri)), fault)
		}
	}
	for _, entry := range p.entries(resourcesList) {
		judge(p.listing(resourcesList).pages[entry.page], shape.Member(entry.raw, "uri"))
	}
	for read, item := range contentsOf(p.listedReads()) {
		judge(read, shape.Member(item, "uri"))
	}
	found.report(p, "absolute URIs as in RFC 3986")
}

func resourceTemplates(p *probe) {
	p.answered(resourcesList)
	templates := p.listing(templatesList)
	if first := conclusive(templatesList.method, templates.pages[0].Reply); !served(first) {
		// The text does not say whether a server without templates may lack the method.
		p.warn(first, "a list of templates, if only an empty one", first.String())
		return
	}
	found := shapeFindings(p.completedOf(templates.pages))
	for _, entry := range templates.entries {
		if _, err := parseTemplate(entry.key); err != nil {
			found.breach(entry.record, quoted(entry.key)+" is no template: "+err.Error())
		}
	}
	found.report(p, "templates that fit the schema and RFC 6570")
}

// resourceContents runs late, to judge also what other checks have read, such as links and interfaces.
func resourceContents(p *probe) {
	p.needs("resources")
	reads := p.completedOf(p.reads())
	for _, event := range p.traffic().results("resources/read") {
		uri, reply := shape.Text(event.Request.Param("uri")), &mcp.Reply{Message: event.Message, Record: event.Record}
		if completed(reply) && !slices.ContainsFunc(reads, func(read answer) bool { return read.subject == uri }) {
			reads = append(reads, p.keep("resources/read", uri, nil, reply))
		}
	}
	if len(reads) == 0 {
		p.successfulReads()
	}
	found := shapeFindings(reads)
	for read, item := range contentsOf(reads) {
		if shape.Member(item, "text").Kind() == '"' && shape.Member(item, "blob").Kind() == '"' {
			found.doubt(read.Record, read.subject+": both text and blob")
		}
	}
	found.report(p, "contents with a uri and either text or blob")
	harness.Note("resources read: %d", len(reads))
}

func readableResources(p *probe) {
	listedTypes := map[string]string{}
	for _, entry := range p.entries(resourcesList) {
		listedTypes[entry.key] = syntax.MediaType(shape.Text(entry.raw, "mimeType"))
	}
	var found findings
	for _, read := range p.listedReads() {
		// A URI that is not valid has its own rule.
		if read.failed() && syntax.URI(read.subject).Problem == "" {
			found.breach(read.Record, read.subject+": "+read.String())
		}
	}
	for read, item := range contentsOf(p.listedReads()) {
		listed, sent := listedTypes[read.subject], syntax.MediaType(shape.Text(item, "mimeType"))
		if onlyItem(read) && listed != "" && sent != "" && listed != sent {
			found.breach(read.Record, read.subject+": listed as "+listed+", read as "+sent)
		}
	}
	found.report(p, "each listed resource, in its listed media type")
	p.successfulReads()
	requireWithinLimits(p.listedReads())
}

// onlyItem reports whether the contents are the resource itself, and not the parts of a folder or several forms of it.
func onlyItem(read answer) bool {
	for i, item := range shape.Items(shape.Member(read.Result, "contents")) {
		if i > 0 || shape.Text(item, "uri") != read.subject {
			return false
		}
	}
	return true
}

func binaryAsText(p *probe) {
	var found findings
	texts := 0
	for read, item := range contentsOf(p.successfulReads()) {
		text, mediaType := shape.Text(item, "text"), syntax.MediaType(shape.Text(item, "mimeType"))
		switch {
		case text == "":
			continue
		case strings.Contains(text, "\x00"):
			found.breach(read.Record, read.subject+": the text holds NUL")
		case strings.Contains(text, "\uFFFD\uFFFD") && mediaType != "" && !strings.HasPrefix(mediaType, "text/"):
			found.breach(read.Record, read.subject+": "+mediaType+" as text, with bytes replaced by U+FFFD")
		}
		texts++
	}
	found.report(p, "binary data in blob")
	if texts == 0 {
		harness.Skipf("no resource was read as text")
	}
}

// unknownRead is what became of reading a URI that does not exist. It has no reply if a template matches any URI.
type unknownRead struct {
	reply  *mcp.Reply
	exited bool
}

// readUnknown reads a URI that no template matches. It has a scheme of the server's own,
// but never one under which the server might look into a file system or the network.
func (p *probe) readUnknown() unknownRead {
	return memo(p, "unknown resource", func() unknownRead {
		var uris []string
		listed := p.listing(resourcesList).entries
		for _, entry := range listed[:min(len(listed), sampleSize)] {
			if scheme := syntax.Scheme(entry.key); scheme != "" && !slices.Contains(reachingSchemes, scheme) {
				uris = append(uris, scheme+"://mcpconform-no-such-resource.invalid")
			}
		}
		uris = slices.DeleteFunc(append(uris, "mcpconform://no-such-resource"), p.fitsTemplate)
		if len(uris) == 0 {
			return unknownRead{}
		}
		client := p.door.Shared(p.ctx, p.revision)
		reply := p.sendWrong(client, "resources/read", mcp.Object{"uri": uris[0]})
		return unknownRead{reply, reply.Raw == nil && exited(client)}
	})
}

// unknownResource is readUnknown for a scenario that judges the answer.
func (p *probe) unknownResource() *mcp.Reply {
	listed := p.answered(resourcesList)
	skipIfUnimplemented(p.listedReads(), "mcp.resources.readable")
	p.after(listed.pages[0].Reply)
	read := p.readUnknown()
	if read.reply == nil {
		harness.Inconclusive("a template of the server matches any URI")
	}
	if read.reply.Record.Cite(p.ctx); read.exited {
		p.broken(read.reply, "an error for an unknown URI", "the server exited")
	}
	return conclusive("resources/read", read.reply)
}

var reachingSchemes = []string{"file", "http", "https", "ftp", "git", "ssh", "s3", "gs", "ws", "wss"}

// fitsTemplate is generous, since servers match templates more loosely than RFC 6570 expands them.
func (p *probe) fitsTemplate(uri string) bool {
	return slices.ContainsFunc(p.listing(templatesList).entries, func(template listEntry) bool {
		start, _, _ := strings.Cut(template.key, "{")
		return template.key != "" && strings.HasPrefix(uri, start)
	})
}

func badURI(p *probe) {
	p.answered(resourcesList)
	type attempt struct {
		what   string
		params mcp.Object
	}
	attempts := []attempt{{"no uri", mcp.Object{}}, {"a number as uri", mcp.Object{"uri": 7}}}
	// A server that does not refuse unknown URIs treats this one alike for the same reason.
	if unknown := p.readUnknown().reply; !p.fitsTemplate("") && unknown != nil && refused(unknown) {
		attempts = append(attempts, attempt{"text that is no URI", mcp.Object{"uri": "mcpconform no such resource"}})
	}
	client := p.scratch()
	for _, a := range attempts {
		reply := p.refusal(client, "resources/read", a.params)
		p.require(refused(reply), "an error for "+a.what, reply)
	}
}
