package protocol

import (
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

func contentBlocks(s *suite) {
	s.watch("mcp.content.base64", "encodes binary data in Base64", eachObject("Base64 as in RFC 4648 §4", encodedData), useFeatures)
	s.watch("mcp.content.mime", "names the media type of images and audio", eachObject("the media type of the data", mediaTypes), useFeatures)
	s.watch("mcp.content.embedded", "embeds whole resources", eachObject("a valid uri, a mimeType, and text or blob", embeddedResource), useFeatures)

	s.watch("mcp.content.embedded-capability", "declares resources if its tools embed them", eachObject("the capability resources",
		func(p *probe, o sentObject, found *findings) bool {
			embeds := o.method == "tools/call" && o.blockType() == "resource"
			if embeds && p.lacksResources() {
				found.breach(o.event.Record, o.at("resource")+" is embedded without it")
			}
			return embeds
		}), useFeatures)

	s.watch("mcp.content.modified", "writes lastModified as an ISO 8601 time", eachObject("a time such as 2025-01-12T15:00:58Z",
		func(_ *probe, o sentObject, found *findings) bool {
			modified := shape.Member(o.raw, "annotations", "lastModified")
			if text := shape.Text(modified); modified.Kind() == '"' {
				found.syntax(o.event.Record, o.at("annotations.lastModified ")+quoted(text), syntax.Time(text))
			}
			return modified.Kind() == '"'
		}), useFeatures)

	s.each("mcp.content.link", "serves the resources that it links to", resourceLinks)
}

// eachObject applies a rule to single objects. The rule reports whether the object is a subject of it.
func eachObject(want string, rule func(*probe, sentObject, *findings) bool) judge {
	return func(p *probe, log traffic) (seen int) {
		var found findings
		for object := range log.objects() {
			if rule(p, object, &found) {
				seen++
			}
		}
		found.report(p, want)
		return seen
	}
}

func (o sentObject) isMedia() bool { return o.blockType() == "image" || o.blockType() == "audio" }

func encodedData(_ *probe, o sentObject, found *findings) bool {
	member := "blob"
	if o.isMedia() {
		member = "data"
	} else if o.member != "contents" && o.member != "resource" {
		return false
	}
	encoded := shape.Member(o.raw, member)
	if encoded.Kind() != '"' {
		return false
	}
	_, fault := syntax.Base64(shape.Text(encoded))
	if fault.Problem != "" && o.echoes(shape.Text(encoded)) {
		return false
	}
	found.syntax(o.event.Record, o.at(member), fault)
	return true
}

func mediaTypes(_ *probe, o sentObject, found *findings) bool {
	if !o.isMedia() || shape.Member(o.raw, "mimeType").Kind() != '"' {
		return false
	}
	stated := shape.Text(o.raw, "mimeType")
	subject := o.at("mimeType ") + quoted(stated)
	data, _ := syntax.Base64(shape.Text(o.raw, "data"))
	if o.echoes(stated) {
		return false
	}
	if syntax.MediaType(stated) == "" {
		// Only the page on prompts has the keyword.
		found.syntax(o.event.Record, subject, syntax.Fault{Problem: "is no media type", Tolerated: o.method != "prompts/get"})
	} else if actual := syntax.Contradicts(data, syntax.MediaType(stated)); actual != "" {
		found.doubt(o.event.Record, subject+" stands for data that is "+actual)
	}
	return true
}

func embeddedResource(p *probe, o sentObject, found *findings) bool {
	if o.blockType() != "resource" {
		return false
	}
	faults := slices.DeleteFunc(shape.Definition(p.revision, "EmbeddedResource", o.path, o.raw), func(fault string) bool {
		return !strings.HasPrefix(fault, o.path+".resource")
	})
	if found.breach(o.event.Record, prefixed(o.method, faults)...); len(faults) > 0 {
		return true
	}
	// A listed URI is the subject of mcp.resources.uri.
	uri := shape.Text(o.raw, "resource", "uri")
	if fault := syntax.URI(uri); fault.Problem != "" && !o.echoes(uri) && !slices.Contains(p.listing(resourcesList).keys(), uri) {
		found.syntax(o.event.Record, o.at("resource.uri ")+quoted(uri), fault)
	}
	if shape.Member(o.raw, "resource", "mimeType") == nil {
		// The page asks for it, and the schema does not.
		found.doubt(o.event.Record, o.at("resource.mimeType is missing"))
	}
	return true
}

// resourceLinks reads only the links that came on the shared connection, since a resource may belong to its session.
func resourceLinks(p *probe) {
	p.allSteps()
	client := p.door.Shared(p.ctx, p.revision)
	var found findings
	var questions []question
	linked := map[string]bool{}
	for o := range p.traffic().where(func(e *mcp.Event) bool { return e.Connection == client.Connection() }).objects() {
		uri := shape.Text(o.raw, "uri")
		if o.blockType() != "resource_link" || uri == "" || linked[uri] || o.echoes(uri) {
			continue
		}
		linked[uri] = true
		fault := syntax.URI(uri)
		found.syntax(o.event.Record, o.at("uri ")+quoted(uri), fault)
		switch {
		case fault.Problem != "" || onTheWeb(uri):
		case p.lacksResources():
			found.breach(o.event.Record, o.at("uri ")+quoted(uri)+" cannot be read, since the server does not declare resources")
		case !slices.Contains(p.listing(resourcesList).keys(), uri) && len(questions) < sampleSize:
			// What is listed is the subject of mcp.resources.readable.
			questions = append(questions, readOf(uri))
		}
	}
	if len(linked) == 0 {
		harness.Skipf("the server sent no resource_link that is independent of the arguments")
	}
	for _, read := range p.sample(client, "resources/read", questions) {
		if read.failed() {
			found.breach(read.Record, read.subject+": "+read.String())
		}
	}
	found.report(p, "links with a valid URI that resources/read serves")
}
