package protocol

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

func elicitationForms(s *suite) {
	s.watch("mcp.elicit.request", "sends well-formed elicitation requests", elicitationRequests, callWithCapabilities)
	s.watch("mcp.elicit.schema", "asks for flat forms", formSchemas, callWithCapabilities)
	s.watch("mcp.elicit.no-secrets", "asks for no secret in a form", formSecrets, callWithCapabilities)
	s.watch("mcp.elicit.no-links", "puts no link into a form", formLinks, callWithCapabilities)
	s.watch("mcp.elicit.mode", "uses only the modes that the client declared", elicitationModes, callWithoutCapabilities)
}

// The faults of an elicitation request that a more specific rule reports.
var (
	faultOfSchema = regexp.MustCompile(`^params\.requestedSchema\.`)
	faultOfURL    = regexp.MustCompile(`^params\.(url|elicitationId) `)
)

func (t traffic) forms() []inputRequest {
	return slices.DeleteFunc(t.inputRequests(elicitMethod), func(r inputRequest) bool {
		return isURLMode(r.Params) || r.Param("requestedSchema").Kind() != '{'
	})
}

func formFields(form mcp.Message) jsontext.Value { return form.Param("requestedSchema", "properties") }

func elicitationRequests(p *probe, log traffic) int {
	var found findings
	requests := log.inputRequests(elicitMethod)
	for _, request := range requests {
		faults := slices.DeleteFunc(shape.Params(p.revision, elicitMethod, request.Params), func(fault string) bool {
			return faultOfSchema.MatchString(fault) || faultOfURL.MatchString(fault)
		})
		found.breach(request.event.Record, prefixed(request.origin(), faults)...)
	}
	found.report(p, "a message, and either a requestedSchema or the mode url")
	return len(requests)
}

func formSchemas(p *probe, log traffic) int {
	var found findings
	forms := log.forms()
	for _, form := range forms {
		// A form of a later revision is understood by the clients in use.
		laterForm := p.revision < mcp.Rev20251125 && shape.Params(mcp.Rev20251125, elicitMethod, form.Params) == nil
		for _, fault := range shape.Params(p.revision, elicitMethod, form.Params) {
			got := form.origin() + ": " + strings.TrimPrefix(fault, "params.")
			switch {
			case !faultOfSchema.MatchString(fault):
			case laterForm:
				found.doubt(form.event.Record, got+"; that needs 2025-11-25")
			case strings.Contains(fault, ".default"):
				found.doubt(form.event.Record, got)
			default:
				found.breach(form.event.Record, got)
			}
		}
		found.doubt(form.event.Record, prefixed(form.origin(), unfitDefaults(form.Message))...)
	}
	found.report(p, "a flat object of strings, numbers, booleans and enums")
	return len(forms)
}

func unfitDefaults(form mcp.Message) (faults []string) {
	for name, field := range shape.Members(formFields(form)) {
		value := shape.Member(field, "default")
		if value == nil || toolschema.Check(field) != nil {
			continue
		}
		if err := toolschema.Validate(field, value); err != nil && !errors.Is(err, toolschema.ErrUndecided) {
			faults = append(faults, fmt.Sprintf("the default of %s does not fit that field", quoted(name)))
		}
	}
	return faults
}

var (
	wordBreak = regexp.MustCompile(`[^A-Za-z0-9]+|([a-z])([A-Z])`)
	// The secret must be the last word: a "password hint" or a "secret name" is none.
	secretName = regexp.MustCompile(`\b(password|passwd|passphrase|(api|secret|private) ?key|(client|api) secret|` +
		`(access|refresh|api|auth|bearer) token|(credit ?card|credit card number|card number)|cvv|cvc)$`)
)

func namesSecret(label string) bool {
	return secretName.MatchString(strings.ToLower(strings.TrimSpace(wordBreak.ReplaceAllString(label, "$1 $2"))))
}

func formSecrets(p *probe, log traffic) int {
	var found findings
	forms := log.forms()
	for _, form := range forms {
		for name, field := range shape.Members(formFields(form.Message)) {
			typedIn := shape.Text(field, "type") == "string" && shape.Member(field, "enum") == nil && shape.Member(field, "oneOf") == nil
			if typedIn && (namesSecret(name) || namesSecret(shape.Text(field, "title"))) {
				found.breach(form.event.Record, form.origin()+": the field "+quoted(name))
			}
		}
	}
	found.report(p, "no password, key, token or card number in a form")
	return len(forms)
}

// invitation matches a link that the reader is told to follow. An address that a form is merely about is none.
var invitation = regexp.MustCompile(`(?i)\b(click|visit|go to|(sign|log) in (at|on))\b[^.!?\n]{0,40}https?://|\]\(https?://|<a\s+href=`)

func formLinks(p *probe, log traffic) int {
	var found findings
	forms := log.forms()
	for _, form := range forms {
		if invitation.MatchString(shape.Text(form.Params, "message")) {
			found.breach(form.event.Record, form.origin()+": a link in the message")
		}
		for name, field := range shape.Members(formFields(form.Message)) {
			if invitation.MatchString(shape.Text(field, "title") + "\n" + shape.Text(field, "description")) {
				found.breach(form.event.Record, form.origin()+": a link in the field "+quoted(name))
			}
		}
	}
	found.report(p, "URL mode for a page that the user is to open")
	return len(forms)
}

func elicitationModes(p *probe, _ traffic) int {
	p.skipIfIgnored(elicitMethod)
	inMode := func(url bool) func(mcp.Message) bool {
		return func(m mcp.Message) bool { return m.Method == elicitMethod && isURLMode(m.Params) == url }
	}
	p.callAgainDeclaring("forms only", "elicitation", mcp.Object{}, inMode(true))
	p.callAgainDeclaring("URLs only", "elicitation", mcp.Object{"url": mcp.Object{}}, inMode(false))
	var found findings
	requests := p.traffic().inputRequests(elicitMethod)
	for _, request := range requests {
		takesURLs := request.declared("url") != nil
		takesForms := request.declared("form") != nil || !takesURLs
		switch url := isURLMode(request.Params); {
		case request.declared() == nil:
		case url && !takesURLs:
			found.breach(request.event.Record, request.origin()+": a URL, to a client that takes only forms")
		case !url && !takesForms:
			found.breach(request.event.Record, request.origin()+": a form, to a client that takes only URLs")
		}
	}
	found.report(p, "only the modes that the client declared")
	return len(requests)
}
