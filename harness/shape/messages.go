package shape

import (
	"math"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// Envelope returns the ways in which a message is not JSON-RPC 2.0. An
// error may lack an id: whether it should have one depends on the request.
func Envelope(raw jsontext.Value) []string {
	if !utf8.Valid(raw) {
		return []string{"the message is not UTF-8"}
	}
	fields, _ := decode(raw).(map[string]any)
	_, hasMethod := fields["method"]
	_, hasResult := fields["result"]
	_, hasError := fields["error"]
	id := either(text, integer)
	want := members{"id!": id, "result!": anything}
	switch {
	case hasMethod:
		want = members{"id": id, "method!": text, "params": anyObject}
	case hasResult && hasError:
		return []string{"the message has both result and error"}
	case hasError:
		want = members{"error!": object(members{"code!": integer, "message!": text})}
	}
	return object(members{"jsonrpc!": oneOf("2.0")}, want)("message", fields)
}

// Result returns the faults in the result of a method. Of a method that it
// does not know, it checks only what all results share.
func Result(revision mcp.Revision, method string, raw jsontext.Value) []string {
	s, value := schema(revision), decode(raw)
	var own members
	switch fields, _ := value.(map[string]any); {
	case method == "initialize":
		own = members{"protocolVersion!": text, "capabilities!": s.capabilities(), "serverInfo!": s.implementation(), "instructions": text}
	case method == "server/discover":
		own = members{"supportedVersions!": listOf(text), "capabilities!": s.capabilities(), "instructions": text}
	case method == "tools/list":
		own = members{"tools!": listOf(s.tool()), "nextCursor": text}
	case method != "tools/call":
	case !revision.Modern() || fields["resultType"] == nil || fields["resultType"] == "complete":
		own = s.toolResult()
	case fields["resultType"] == mcp.InputRequired:
		own = members{"inputRequests": mapOf(anyObject), "requestState": text}
	}
	var cache members
	if method == "server/discover" || method == "tools/list" {
		cache = s.since(mcp.Rev20260728, cacheMembers())
	}
	return object(members{"_meta": anyObject}, own, cache, s.since(mcp.Rev20260728, members{
		"resultType!": text, "_meta": object(members{mcp.MetaServerInfo: s.implementation()}),
	}))("result", value)
}

// Cache returns the faults in the caching hints of a result.
func Cache(raw jsontext.Value) []string { return object(cacheMembers())("result", decode(raw)) }

func cacheMembers() members {
	return members{
		"ttlMs!":      number("an integer of 0 or more", func(n float64) bool { return n >= 0 && n == math.Trunc(n) }),
		"cacheScope!": oneOf("public", "private"),
	}
}

// decode gives nil for what is not JSON, which fits no shape.
func decode(raw jsontext.Value) any {
	var value any
	_ = wire.Decode(raw, &value)
	return value
}

// schema builds the shapes of one revision.
type schema mcp.Revision

func (s schema) since(revision mcp.Revision, set members) members {
	if mcp.Revision(s) < revision {
		return nil
	}
	return set
}

func (s schema) only(revision mcp.Revision, set members) members {
	if mcp.Revision(s) != revision {
		return nil
	}
	return set
}

func (s schema) meta() members  { return s.since(mcp.Rev20250618, members{"_meta": anyObject}) }
func (s schema) title() members { return s.since(mcp.Rev20250618, members{"title": text}) }

func (s schema) icons() members {
	icon := object(members{"src!": text, "mimeType": text, "sizes": listOf(text), "theme": oneOf("light", "dark")})
	return s.since(mcp.Rev20251125, members{"icons": listOf(icon)})
}

func (s schema) implementation() shape {
	return object(members{"name!": text, "version!": text}, s.title(), s.icons(),
		s.since(mcp.Rev20251125, members{"description": text, "websiteUrl": text}))
}

func (s schema) capabilities() shape {
	changing := members{"listChanged": boolean}
	tasks := object(members{
		"cancel": anyObject, "list": anyObject, "requests": object(members{"tools": object(members{"call": anyObject})}),
	})
	return object(members{
		"completions": anyObject, "logging": anyObject, "experimental": mapOf(anyObject),
		"prompts": object(changing), "tools": object(changing), "resources": object(changing, members{"subscribe": boolean}),
	}, s.only(mcp.Rev20251125, members{"tasks": tasks}), s.since(mcp.Rev20260728, members{"extensions": mapOf(anyObject)}))
}

func (s schema) tool() shape {
	dialect, root := s.since(mcp.Rev20251125, members{"$schema": text}), members{"type!": oneOf("object")}
	input := object(dialect, root, members{"properties": mapOf(anyObject), "required": listOf(text)})
	output := input
	if mcp.Revision(s).Modern() {
		input, output = object(dialect, root), object(dialect)
	}
	annotations := object(members{
		"title": text, "readOnlyHint": boolean, "destructiveHint": boolean, "idempotentHint": boolean, "openWorldHint": boolean,
	})
	return object(members{"name!": text, "description": text, "inputSchema!": input, "annotations": annotations},
		s.meta(), s.title(), s.icons(), s.since(mcp.Rev20250618, members{"outputSchema": output}),
		s.only(mcp.Rev20251125, members{"execution": object(members{"taskSupport": oneOf("forbidden", "optional", "required")})}))
}

func (s schema) toolResult() members {
	result := members{"content!": listOf(s.content()), "isError": boolean}
	if revision := mcp.Revision(s); revision >= mcp.Rev20250618 && !revision.Modern() {
		result["structuredContent"] = anyObject
	}
	return result
}

func (s schema) content() shape {
	annotated := members{"annotations": object(members{
		"audience": listOf(oneOf("user", "assistant")),
		"priority": number("between 0 and 1", func(n float64) bool { return n >= 0 && n <= 1 }),
	}, s.since(mcp.Rev20250618, members{"lastModified": text}))}
	located := members{"uri!": text, "mimeType": text}
	resource := either(object(located, s.meta(), members{"text!": text}), object(located, s.meta(), members{"blob!": text}))
	media := object(annotated, s.meta(), members{"data!": text, "mimeType!": text})
	blocks := map[string]shape{
		"text": object(annotated, s.meta(), members{"text!": text}), "image": media, "audio": media,
		"resource": object(annotated, s.meta(), members{"resource!": resource}),
	}
	if mcp.Revision(s) >= mcp.Rev20250618 {
		blocks["resource_link"] = object(annotated, located, s.meta(), s.title(), s.icons(),
			members{"name!": text, "description": text, "size": integer})
	}
	return byType(blocks)
}
