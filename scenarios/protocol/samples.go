package protocol

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

const (
	// sampleSize is how many resources, prompts or arguments are asked for in one revision.
	sampleSize = 20
	// largestRead is the listed size above which a resource is left alone.
	largestRead = 1 << 20
)

// question is the params of an ordinary request, and a name for what they ask for.
type question struct {
	subject string
	params  mcp.Object
}

func readOf(uri string) question { return question{uri, mcp.Object{"uri": uri}} }

// sample asks some of the questions, spread over all of them. It stops at one that gets no reply, or when much has been sent.
func (p *probe) sample(client *mcp.Client, method string, questions []question) []answer {
	// What has met a limit is not waited for again in another revision.
	givenUp := memo(&probe{suite: p.suite}, "given up on "+method, func() map[string]answer { return map[string]answer{} })
	var answers []answer
	size, count := 0, min(len(questions), sampleSize)
	for i := 0; i < count && size < keptSize; i++ {
		q := questions[i*len(questions)/count]
		if a, known := givenUp[q.subject]; known {
			return append(answers, a)
		}
		reply, err := client.Call(p.ctx, method, q.params)
		if err != nil {
			a := p.unanswered(method, q, err)
			if a.beyondLimits() {
				givenUp[q.subject] = a
			}
			return append(answers, a)
		}
		size += len(reply.Raw)
		answers = append(answers, p.keep(method, q.subject, q.params, reply))
	}
	return answers
}

// onTheWeb reports whether a client is meant to fetch the URI itself. The harness never asks for one.
func onTheWeb(uri string) bool { return slices.Contains([]string{"http", "https"}, syntax.Scheme(uri)) }

// reads returns the answers for listed resources, and then for expanded templates.
func (p *probe) reads() []answer { return slices.Concat(p.listedReads(), p.templateReads()) }

func (p *probe) listedReads() []answer {
	return memo(p, "reads", func() []answer {
		var questions []question
		for _, entry := range p.listing(resourcesList).entries {
			size, _ := strconv.ParseFloat(string(shape.Member(entry.raw, "size")), 64)
			if entry.key != "" && !onTheWeb(entry.key) && size <= largestRead {
				questions = append(questions, readOf(entry.key))
			}
		}
		return p.sample(p.door.Shared(p.ctx, p.revision), "resources/read", questions)
	})
}

// templateReads expands only the templates for whose every variable the server has suggested a value.
func (p *probe) templateReads() []answer {
	return memo(p, "template reads", func() []answer {
		var questions []question
		for _, entry := range p.listing(templatesList).entries {
			template, err := parseTemplate(entry.key)
			if err != nil {
				continue
			}
			values := uritemplate.Values{}
			for _, name := range template.Varnames() {
				if value := p.suggested(entry.key, name); value != "" {
					values.Set(name, uritemplate.String(value))
				}
			}
			uri, err := template.Expand(values)
			if err == nil && len(values) == len(template.Varnames()) && uri != "" && !onTheWeb(uri) {
				questions = append(questions, readOf(uri))
			}
		}
		return p.sample(p.door.Shared(p.ctx, p.revision), "resources/read", questions)
	})
}

// parseTemplate admits the apostrophe, which an erratum of RFC 6570 adds to the literals.
func parseTemplate(template string) (*uritemplate.Template, error) {
	return uritemplate.New(strings.ReplaceAll(template, "'", "%27"))
}

// promptArguments returns the names of a listed prompt's arguments: all, and those that are required.
func promptArguments(prompt listEntry) (all, required []string) {
	for i, argument := range shape.Items(shape.Member(prompt.raw, "arguments")) {
		name := shape.Text(argument, "name")
		if i == keptEntries {
			break
		}
		if name == "" {
			continue
		}
		if all = append(all, name); shape.Member(argument, "required").Kind() == 't' {
			required = append(required, name)
		}
	}
	return all, required
}

// gottenPrompts fills each required argument with a value that the server suggests, or else makes one up.
func (p *probe) gottenPrompts() []answer {
	return memo(p, "prompts", func() []answer {
		var questions []question
		for _, prompt := range p.listing(promptsList).entries {
			_, required := promptArguments(prompt)
			arguments := mcp.Object{}
			for _, name := range required {
				if arguments[name] = p.suggested(prompt.key, name); arguments[name] == "" {
					// A digit does for an argument that the server reads as a number, too.
					arguments[name] = "1"
				}
			}
			if prompt.key != "" {
				questions = append(questions, question{prompt.key, mcp.Object{"name": prompt.key, "arguments": arguments}})
			}
		}
		return p.sample(p.door.Shared(p.ctx, p.revision), "prompts/get", questions)
	})
}

func promptRef(name string) mcp.Object  { return mcp.Object{"type": "ref/prompt", "name": name} }
func templateRef(uri string) mcp.Object { return mcp.Object{"type": "ref/resource", "uri": uri} }

func completionOf(ref mcp.Object, owner, argument string) question {
	return question{argument + " of " + owner, mcp.Object{"ref": ref, "argument": mcp.Object{"name": argument, "value": ""}}}
}

// completable returns a question for each listed prompt argument and template variable.
func (p *probe) completable() []question {
	var questions []question
	for _, prompt := range p.listing(promptsList).entries {
		all, _ := promptArguments(prompt)
		for _, name := range all[:min(len(all), sampleSize)] {
			questions = append(questions, completionOf(promptRef(prompt.key), prompt.key, name))
		}
	}
	for _, entry := range p.listing(templatesList).entries {
		if template, err := parseTemplate(entry.key); err == nil {
			for _, name := range template.Varnames()[:min(len(template.Varnames()), sampleSize)] {
				questions = append(questions, completionOf(templateRef(entry.key), entry.key, name))
			}
		}
	}
	return questions
}

// completions is empty if the server does not declare them.
func (p *probe) completions() []answer {
	return memo(p, "completions", func() []answer {
		if !p.declares("completions") {
			return nil
		}
		return p.sample(p.door.Shared(p.ctx, p.revision), "completion/complete", p.completable())
	})
}

// suggested returns the first value that completion gave for an argument of a prompt or template, or nothing.
func (p *probe) suggested(owner, argument string) string {
	subject := completionOf(nil, owner, argument).subject
	for _, a := range p.completions() {
		if a.subject == subject {
			return firstSuggestion(a.Reply)
		}
	}
	return ""
}

func firstSuggestion(reply *mcp.Reply) string {
	for _, value := range shape.Items(shape.Member(reply.Result, "completion", "values")) {
		if text := shape.Text(value); text != "" {
			return text
		}
	}
	return ""
}
