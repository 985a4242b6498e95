package testserver

import (
	"maps"
	"slices"
	"strings"
)

// Prompt is a prompt and its messages.
type Prompt struct {
	Name, Description string
	Arguments         []Argument
	// Extra holds further members of its entry in the list.
	Extra Object
	// Get gets arguments that are strings, the required ones among them.
	Get Handler
}

// Argument is an argument of a prompt.
type Argument struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
	// Values are what completion offers.
	Values []string `json:"-"`
}

// Messages returns a prompt's result, with a message of the user for each block.
func Messages(blocks ...Object) Object {
	messages := make([]Object, len(blocks))
	for i, block := range blocks {
		messages[i] = Object{"role": "user", "content": block}
	}
	return Object{"messages": messages}
}

func listPrompts(c *Call) (Object, error) {
	return page(c, "prompts", c.Server.config.PageSize, c.Server.Catalogue().Prompts, func(prompt Prompt) Object {
		members := Object{"name": prompt.Name, "description": prompt.Description}
		if prompt.Arguments != nil {
			members["arguments"] = prompt.Arguments
		}
		return entry(members, prompt.Extra)
	})
}

func getPrompt(c *Call) (Object, error) {
	prompt := c.Server.Catalogue().Prompt(c.Params.Text("name"))
	if prompt == nil {
		return nil, Errorf(InvalidParams, "there is no prompt %q", c.Params.Text("name"))
	}
	for name, value := range c.Arguments() {
		if _, isText := value.(string); !isText {
			return nil, Errorf(InvalidParams, "the argument %q must be a string", name)
		}
	}
	for _, argument := range prompt.Arguments {
		if argument.Required && !c.Arguments().Has(argument.Name) {
			return nil, Errorf(InvalidParams, "the argument %q is missing", argument.Name)
		}
	}
	return prompt.Get(c)
}

const maxCompletions = 100

func complete(c *Call) (Object, error) {
	name := c.Params.Text("argument", "name")
	candidates, known := c.Server.Catalogue().candidates(c.Params.Object("ref"), name)
	if !known || name == "" {
		return nil, Errorf(InvalidParams, "ref must name a prompt or template, and argument one of its arguments")
	}
	values := []string{}
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, c.Params.Text("argument", "value")) {
			values = append(values, candidate)
		}
	}
	total := len(values)
	return Object{"completion": Object{
		"values": values[:min(total, maxCompletions)], "total": total, "hasMore": total > maxCompletions,
	}}, nil
}

func (c Catalogue) candidates(ref Object, argument string) (_ []string, known bool) {
	if prompt := c.Prompt(ref.Text("name")); prompt != nil && ref.Text("type") == "ref/prompt" {
		if found := find(prompt.Arguments, func(a Argument) bool { return a.Name == argument }); found != nil {
			return found.Values, true
		}
		return nil, true
	}
	template := find(c.Templates, func(t Template) bool { return t.URITemplate == ref.Text("uri") })
	if template == nil || ref.Text("type") != "ref/resource" {
		return nil, false
	}
	return slices.Sorted(maps.Keys(template.Texts)), true
}
