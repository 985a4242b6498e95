package protocol

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

func appMetadata(p *probe) {
	all := p.interfaces()
	var found findings
	for _, entry := range slices.Concat(all.tools, all.resources) {
		found.breach(entry.record, prefixed(entry.key, appMetaFaults(entry.raw))...)
	}
	for read, item := range contentsOf(all.reads) {
		found.breach(read.Record, prefixed(read.subject, appMetaFaults(item))...)
	}
	found.report(p, "_meta.ui as MCP Apps defines it")
}

// appMetaFaults judges the _meta.ui of a tool, a resource or its contents.
func appMetaFaults(owner jsontext.Value) (faults []string) {
	ui := shape.Member(owner, "_meta", "ui")
	is := func(path string, value jsontext.Value, want string, holds bool) {
		if value != nil && !holds && len(faults) < sampleSize {
			faults = append(faults, "_meta.ui"+path+" is "+wire.Excerpt(string(value), 80)+", not "+want)
		}
	}
	isObject := func(path string, value jsontext.Value) { is(path, value, "an object", value.Kind() == '{') }
	isList := func(path string, list jsontext.Value, want string, holds func(string) bool) {
		is(path, list, "an array", list.Kind() == '[')
		for _, item := range shape.Items(list) {
			is(path+"[]", item, want, holds(shape.Text(item)))
		}
	}
	isObject("", ui)
	for name, value := range shape.Members(ui) {
		switch path := "." + name; name {
		case "visibility":
			isList(path, value, `"model" or "app"`, func(who string) bool { return who == "model" || who == "app" })
		case "csp":
			isObject(path, value)
			for _, list := range []string{"connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"} {
				isList(path+"."+list, shape.Member(value, list), "an origin", syntax.IsSource)
			}
		case "permissions":
			isObject(path, value)
			for _, permission := range []string{"camera", "microphone", "geolocation", "clipboardWrite"} {
				isObject(path+"."+permission, shape.Member(value, permission))
			}
		case "domain":
			is(path, value, "a string", value.Kind() == '"')
		case "prefersBorder":
			is(path, value, "a boolean", value.Kind() == 't' || value.Kind() == 'f')
		}
	}
	return faults
}

// appOrigins takes the policy from the contents, or else from the resource's entry in the list.
func appOrigins(p *probe) {
	listed := map[string]jsontext.Value{}
	for _, resource := range p.interfaces().resources {
		listed[resource.key] = shape.Member(resource.raw, "_meta", "ui", "csp")
	}
	var found findings
	for read, item := range contentsOf(p.appPages()) {
		policy := shape.Member(item, "_meta", "ui", "csp")
		if policy == nil {
			policy = listed[read.subject]
		}
		for _, load := range syntax.Loads(markup(item)) {
			list := "resourceDomains"
			if load.Element == "iframe" {
				list = "frameDomains"
			}
			if !admitted(shape.Member(policy, list), load) {
				found.breach(read.Record, read.subject+": <"+load.Element+"> loads from "+load.Address.Host+", which csp."+list+" lacks")
			}
		}
	}
	found.report(p, "each origin in _meta.ui.csp, since hosts block the others")
}

func admitted(sources jsontext.Value, load syntax.Load) bool {
	for _, source := range shape.Items(sources) {
		if syntax.Admits(shape.Text(source), load.Address) {
			return true
		}
	}
	return false
}
