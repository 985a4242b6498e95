package protocol

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

const officialPrefix = "io.modelcontextprotocol/"

// officialKeys are those of all revisions, since a server of several may send a later one's key in an earlier.
var officialKeys = []string{
	mcp.MetaVersion, mcp.MetaCapabilities, mcp.MetaClientInfo, mcp.MetaServerInfo, mcp.MetaLogLevel, mcp.MetaSubscription,
	officialPrefix + "related-task", officialPrefix + "model-immediate-response",
}

func metaKeys(s *suite) {
	s.watch("mcp.meta.keys", "forms its _meta keys well", eachMetaKey("keys such as com.example/name",
		func(_ *probe, key string, _ jsontext.Value) (syntax.Fault, bool) { return syntax.MetaKey(key), true }), useFeatures)

	s.watch("mcp.meta.reserved", "invents no _meta key under a reserved prefix", eachMetaKey("a prefix of the server's own",
		func(p *probe, key string, _ jsontext.Value) (syntax.Fault, bool) {
			if p.reservedKey(key) && !slices.Contains(officialKeys, key) && !p.ofExtension(key) {
				return syntax.Fault{Problem: "has a prefix that MCP reserves"}, true
			}
			return syntax.Fault{}, true
		}), useFeatures)

	s.watch("mcp.meta.trace", "writes trace context as W3C defines it", eachMetaKey("the W3C syntax",
		func(_ *probe, key string, value jsontext.Value) (syntax.Fault, bool) {
			switch {
			case key != "traceparent" && key != "tracestate" && key != "baggage":
				return syntax.Fault{}, false
			case value.Kind() != '"':
				return syntax.Fault{Problem: "is not a string"}, true
			}
			return syntax.Trace(key, shape.Text(value)), true
		}), useFeatures)

	s.watch("mcp.icons.source", "serves its icons by https: or data:", eachObject("icons from https: or data:, since clients drop any other",
		func(_ *probe, o sentObject, found *findings) bool {
			if o.member != "icons" || shape.Member(o.raw, "src").Kind() != '"' {
				return false
			}
			if source := shape.Text(o.raw, "src"); syntax.Scheme(source) != "https" && syntax.Scheme(source) != "data" {
				found.breach(o.event.Record, o.at("src is ")+quoted(source))
			}
			return true
		}), useFeatures)

	s.each("mcp.meta.identity-neutral", "treats clients alike whatever their name", identityNeutral)
}

// eachMetaKey applies a rule to single members of _meta. A finding names each key once, wherever it stands.
func eachMetaKey(want string, rule func(*probe, string, jsontext.Value) (fault syntax.Fault, subject bool)) judge {
	return eachObject(want, func(p *probe, o sentObject, found *findings) (seen bool) {
		for key, value := range shape.Members(shape.Member(o.raw, "_meta")) {
			fault, subject := rule(p, key, value)
			found.syntax(o.event.Record, o.method+": the _meta key "+quoted(key), fault)
			seen = seen || subject
		}
		return seen
	})
}

// reservedKey looks at the second label of the prefix, or in 2025-06-18 at the last but one.
func (p *probe) reservedKey(key string) bool {
	prefix, _, prefixed := strings.Cut(key, "/")
	labels := strings.Split(prefix, ".")
	if !prefixed || len(labels) < 2 {
		return false
	}
	label := labels[1]
	if p.revision == mcp.Rev20250618 {
		label = labels[len(labels)-2]
	}
	return label == "mcp" || label == "modelcontextprotocol"
}

// ofExtension reports whether the key may be defined by an extension that the server declares.
func (p *probe) ofExtension(key string) bool {
	for id := range shape.Members(p.declaredExtensions()) {
		if strings.HasPrefix(key, id) {
			return true
		}
	}
	return false
}

func identityNeutral(p *probe) {
	kinds := slices.DeleteFunc(slices.Clone(allLists), func(kind listKind) bool { return !p.listing(kind).served() })
	if len(kinds) == 0 {
		harness.Skipf("the server lists nothing")
	}
	client := p.door.Shared(p.ctx, p.revision)
	for _, kind := range kinds {
		firstPage := func(name string) listing {
			request := client.Request(kind.method, nil)
			request.Meta()[mcp.MetaClientInfo] = mcp.Object{"name": name, "version": "1"}
			return p.listingOf(kind, []*mcp.Reply{p.send(client, request)})
		}
		known := p.listingOf(kind, []*mcp.Reply{p.listing(kind).pages[0].Reply})
		if other := firstPage("another-client"); other.served() && sameSet(known.keys(), other.keys()) {
			continue
		}
		// The list may have changed since it was first read, or may change all the time.
		before, other, after := firstPage("mcpconform"), firstPage("another-client"), firstPage("mcpconform")
		want := "the same " + kind.member + " for a client of another name"
		switch {
		case !before.served() || !after.served() || !sameSet(before.keys(), after.keys()):
			harness.Inconclusive("the %s change from one request to the next", kind.member)
		case !other.served():
			p.broken(other.pages[0].Reply, want, other.pages[0].String())
		case !sameSet(before.keys(), other.keys()):
			p.broken(other.pages[0].Reply, want, difference(before.keys(), other.keys())...)
		}
	}
}
