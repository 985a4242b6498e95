package planted

import (
	"slices"

	"example.com/mcpconform/harness/internal/testserver"
)

const completeMethod = "completion/complete"

var onPrompts = beside("mcp.prompts", "mcp.completion", "mcp.content")

var promptFaults = []Fault{
	{
		Name: "undeclared-prompts", Breaks: "mcp.prompts.capability", Only: onPrompts,
		Summary: "lists prompts without the capability",
		Apply:   undeclared("prompts"),
	},
	{
		Name: "required-as-text", Breaks: "mcp.prompts.list", Only: onPrompts,
		Summary: `writes a prompt argument's required as "true" or "false"`,
		Apply: entries("prompts/list", "prompts", func(prompt object) {
			for _, argument := range prompt.Objects("arguments") {
				argument["required"] = testserver.Encode(argument["required"])
			}
		}),
	},
	{
		Name: "prompt-listed-twice", Breaks: "mcp.prompts.unique", Only: onPrompts,
		Summary: "lists a prompt twice",
		Apply:   func(c *config) { c.Prompts = append(c.Prompts[:1:1], c.Prompts...) },
	},
	{
		Name: "system-role", Breaks: "mcp.prompts.get", Only: onPrompts, Over: both,
		Summary: "gives the messages of its prompts the role system",
		Apply:   entries("prompts/get", "messages", func(message object) { message["role"] = "system" }),
	},
	{
		Name: "blocks-in-one-message", Breaks: "mcp.prompts.get", Only: onPrompts,
		Summary: "puts the content of a prompt's message into an array",
		Apply:   entries("prompts/get", "messages", func(message object) { message["content"] = []any{message["content"]} }),
	},
	{
		Name: "prompts-only-listed", Breaks: "mcp.prompts.available", Only: onPrompts,
		Summary: "lists prompts, and lacks prompts/get",
		Apply:   unimplemented("prompts/get"),
	},
	{
		Name: "prompt-that-throws", Breaks: "mcp.prompts.available", Only: onPrompts,
		Summary: "answers a listed prompt without arguments with an internal error",
		Apply:   failingPrompt("nil has no messages"),
	},
	{
		Name: "prompt-for-capable-clients", Only: onPrompts,
		Summary: "refuses a prompt to a client that cannot be asked",
		Apply:   failingPrompt("this prompt needs elicitation"),
	},
	{
		Name: "unknown-prompt-crashes", Breaks: "mcp.prompts.unknown", Only: onPrompts,
		Summary: "answers an unknown prompt with an internal error",
		Apply: testserver.Method("prompts/get", func(c *call, next handler) (object, error) {
			if c.Server.Catalogue().Prompt(c.Params.Text("name")) == nil {
				return nil, testserver.Errorf(testserver.InternalError, "nil has no messages")
			}
			return next(c)
		}),
	},
	{
		Name: "prompt-without-argument", Breaks: "mcp.prompts.missing-argument", Only: onPrompts,
		Summary: "fills in a prompt whose required argument is missing",
		Apply: testserver.Method("prompts/get", func(c *call, next handler) (object, error) {
			if !c.Arguments().Has("language") {
				c.Params.Set("undefined", "arguments", "language")
			}
			return next(c)
		}),
	},
	{
		Name: "object-as-prompt-argument", Breaks: "mcp.prompts.bad-argument", Only: onPrompts,
		Summary: "turns an object into text where a prompt wants a string",
		Apply: testserver.Method("prompts/get", func(c *call, next handler) (object, error) {
			for name := range c.Arguments() {
				c.Arguments()[name] = "[object Object]"
			}
			return next(c)
		}),
	},
	{
		Name: "prompts-by-connection", Breaks: "mcp.prompts.stable", Only: beside("mcp.prompts"), Revisions: modern, Over: stdio,
		Summary: "drops a prompt from a connection that has got one",
		Apply:   afterUse("prompts/get", func(c *testserver.Catalogue) { c.Prompts = c.Prompts[:len(c.Prompts)-1] }),
	},

	{
		Name: "undeclared-completion", Breaks: "mcp.completion.capability", Only: onPrompts,
		Summary: "suggests values without the capability",
		Apply:   undeclared("completions"),
	},
	{
		Name: "completion-crashes", Breaks: "mcp.completion.unsupported", Given: []string{"no-completion"}, Only: onPrompts,
		Summary: "answers completion/complete, which it lacks, with an internal error",
		Apply:   recoded(completeMethod, testserver.InternalError),
	},
	{
		Name: "too-many-completions", Breaks: "mcp.completion.result", Only: onPrompts,
		Summary: "suggests 101 values",
		Apply:   completing(object{"values": slices.Repeat([]string{"French"}, 101)}),
	},
	{
		Name: "total-of-zero", Breaks: "mcp.completion.counts", Only: onPrompts,
		Summary: "says that there are no values in all, beside those it suggests",
		Apply:   completing(object{"values": []string{"French"}, "total": 0}),
	},
	{
		Name: "completes-any-prompt", Breaks: "mcp.completion.bad-ref", Only: onPrompts,
		Summary: "completes the arguments of a prompt that does not exist",
		Apply: testserver.Method(completeMethod, func(c *call, next handler) (object, error) {
			if c.Params.Has("ref", "name") {
				c.Params.Set("translate", "ref", "name")
			}
			return next(c)
		}),
	},
	{
		Name: "completes-without-argument", Breaks: "mcp.completion.bad-input", Only: onPrompts,
		Summary: "completes although the request names no argument",
		Apply: testserver.Method(completeMethod, func(c *call, next handler) (object, error) {
			if !c.Params.Has("argument") {
				c.Params.Set("language", "argument", "name")
			}
			return next(c)
		}),
	},

	{Name: "no-completion", Only: onPrompts, Summary: "has prompts and templates, and no completion", Apply: testserver.Without("completions")},
	{
		Name: "bare-completions", Only: onPrompts,
		Summary: "suggests nothing, and gives no total",
		Apply:   completing(object{"values": []string{}}),
	},
	{
		Name: "unusual-prompts", Only: onPrompts,
		Summary: "has a prompt without messages, one that refuses made-up values, and one that embeds the URI it is given",
		Apply: testserver.All(
			prompting(),
			testserver.AddPrompt(testserver.Prompt{
				Name: "choosy", Arguments: []testserver.Argument{{Name: "ticket", Required: true}},
				Get: func(*call) (object, error) {
					return nil, testserver.Errorf(testserver.InvalidParams, "there is no such ticket")
				},
			}),
			testserver.AddPrompt(testserver.Prompt{
				Name: "żółć review", Arguments: []testserver.Argument{{Name: "uri", Required: true}},
				Get: func(c *call) (object, error) {
					return testserver.Messages(embedded(object{"uri": c.Arguments().Text("uri"), "mimeType": "text/plain", "text": ""})), nil
				},
			}),
		),
	},
}

// completing replaces every completion that the server would give.
func completing(completion object) testserver.Option {
	return testserver.Results(func(_ *call, result object) { result["completion"] = completion }, completeMethod)
}

// failingPrompt adds a prompt without arguments that gets an internal error.
func failingPrompt(why string) testserver.Option {
	return testserver.AddPrompt(testserver.Prompt{
		Name: "extra", Get: func(*call) (object, error) { return nil, testserver.Errorf(testserver.InternalError, "%s", why) },
	})
}
