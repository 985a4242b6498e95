package project

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// Draft is a first project file.
type Draft struct {
	// Secrets are kept out of what the server's answers add to the file.
	Secrets *wire.Secrets
	// Cases counts the tools that worked, and LeftOut the others.
	Cases, LeftOut int

	settings, cases, notes strings.Builder
}

// Set adds a key with a string, or with a list of them. References to variables stay as they are.
func (d *Draft) Set(key string, list bool, values ...string) {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	value := strings.Join(quoted, ", ")
	if list {
		value = "[" + value + "]"
	}
	fmt.Fprintf(&d.settings, "%s = %s\n", key, value)
}

// Literal keeps a text from being read as a reference to a variable.
func Literal(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string { return "$" + match })
}

// AddCases calls up to most read-only tools, and adds a case for each that works.
func (d *Draft) AddCases(ctx context.Context, client *mcp.Client, most int) error {
	if client.Server.Capabilities["tools"].Kind() != '{' {
		return nil
	}
	tools, err := client.ListTools(ctx)
	if err != nil {
		return err
	}
	seen, called := map[string]bool{}, 0
	for _, tool := range tools {
		switch {
		case seen[tool.Name]:
		case !tool.Annotations.ReadOnlyHint:
			d.leaveOut(tool.Name, "not marked read-only, so it was not called")
		case called == most:
			d.leaveOut(tool.Name, "beyond --max-tools")
		default:
			called++
			d.try(ctx, client, tool)
		}
		seen[tool.Name] = true
	}
	return ctx.Err()
}

func (d *Draft) try(ctx context.Context, client *mcp.Client, tool mcp.Tool) {
	made := toolschema.Arguments(tool.InputSchema)
	result, err := client.CallTool(ctx, tool.Name, made)
	arguments, _ := json.Marshal(made, json.Deterministic(true)) // It has just been sent as JSON.
	switch {
	case err != nil:
		d.leaveOut(tool.Name, err.Error())
		return
	case result.IsError:
		d.leaveOut(tool.Name, "made-up arguments got "+result.Text())
		return
	case result.Content == nil && result.StructuredContent == nil:
		d.leaveOut(tool.Name, "its result has no content")
		return
	}
	d.Cases++
	fmt.Fprintf(&d.cases, "\n[[case]]\nname = %s\ntool = %s\n", quote(tool.Name+" works"), quote(tool.Name))
	if table, possible := inline(arguments); !possible {
		fmt.Fprintf(&d.cases, "arguments = %s\n", quote(Literal(string(arguments))))
	} else if len(made) > 0 {
		fmt.Fprintf(&d.cases, "arguments = %s\n", table)
	}
	if len(result.Content) > 0 {
		d.suggest(result.Content[0].Text)
	}
}

// suggest adds an expectation only as a comment: the text may hold a date, or something else that changes.
func (d *Draft) suggest(text string) {
	line, _, _ := strings.Cut(strings.TrimSpace(d.Secrets.Redact(text)), "\n")
	sample := strings.TrimSpace(strings.TrimSuffix(wire.Excerpt(line, 60), "…"))
	if len(sample) > 1 && strings.Contains(text, sample) {
		fmt.Fprintf(&d.cases, "# contains = %s\n", quote(sample))
	}
}

func (d *Draft) leaveOut(tool, reason string) {
	const shown = 20
	if d.LeftOut++; d.LeftOut <= shown {
		fmt.Fprintf(&d.notes, "#   %s\n", wire.Excerpt(d.Secrets.Redact(tool+": "+reason), 160))
	}
}

// String returns the text of the file.
func (d *Draft) String() string {
	text := "# `mcpconform run` reads this file. Each of its flags can be a key here, above the first case.\n" +
		"# Take secrets from variables: token-env = \"NAME\", or ${NAME} within a value.\n" +
		d.settings.String() +
		"\n# To catch breaking changes, enable this line and run `mcpconform snapshot`.\n" +
		"# snapshot = \"mcpconform.snapshot.json\"\n" +
		"\n# A case passes if its call succeeds. Expect more with text, contains, structured or error.\n" +
		d.cases.String()
	if d.LeftOut > 0 {
		text += fmt.Sprintf("\n# Tools without a case (%d):\n%s", d.LeftOut, d.notes.String())
	}
	return text
}

// quote spells a TOML string, which is one of JSON without its raw DEL.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, strings.ToValidUTF8(text, "\uFFFD"))
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007F`)
}

var (
	bareKey = regexp.MustCompile(`^[\w-]+$`)
	// smallNumber is what TOML holds without loss.
	smallNumber = regexp.MustCompile(`^-?\d{1,15}(\.\d+)?$`)
)

// inline spells JSON as a TOML value. That is not possible for null.
func inline(value jsontext.Value) (text string, possible bool) {
	var parts []string
	possible = true
	add := func(prefix string, part jsontext.Value) {
		text, ok := inline(part)
		parts, possible = append(parts, prefix+text), possible && ok
	}
	switch value.Kind() {
	case '{':
		for name, member := range shape.Members(value) {
			if !bareKey.MatchString(name) {
				name = quote(name)
			}
			add(name+" = ", member)
		}
		return "{ " + strings.Join(parts, ", ") + " }", possible
	case '[':
		for _, item := range shape.Items(value) {
			add("", item)
		}
		return "[" + strings.Join(parts, ", ") + "]", possible
	case '"':
		return quote(Literal(shape.Text(value))), true
	case '0':
		return string(value), smallNumber.Match(value)
	default:
		return string(value), value.Kind() != 'n'
	}
}
