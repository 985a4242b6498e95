package protocol

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
	"example.com/mcpconform/scenarios/internal/expect"
)

// maxCaseRounds bounds how often a server can ask for more input before it answers a case.
const maxCaseRounds = 10

// turnedAway holds the statuses of a request that never reached the code which a case is about.
var turnedAway = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}

// caseAnswer is what became of one of the user's cases.
type caseAnswer struct {
	method string
	tool   mcp.Tool
	// missing says what the server lacks, so that the request was not sent.
	missing string
	// replies has one for each round, and the answer last.
	replies []*mcp.Reply
	asked   atomic.Bool
	err     error
}

// caseConnection serves all cases of a revision, so that each finds what the earlier ones left.
type caseConnection struct {
	client *mcp.Client
	// elicit answers for the case that is running.
	elicit atomic.Pointer[func() mcp.Object]
}

// revisionOf returns the one revision in which a case is run. It may change things, so it is run once.
func (p *probe) revisionOf(c harness.Case) mcp.Revision {
	preferred := p.target.Project.Preferred()
	spoken := slices.IndexFunc(preferred, func(revision mcp.Revision) bool { return c.Revision == "" && p.door.Speaks(p.ctx, revision) })
	return cmp.Or(c.Revision, preferred[max(spoken, 0)])
}

func (p *probe) caseConnection() *caseConnection {
	connection := memo(p, "case connection", func() *caseConnection { return &caseConnection{} })
	if connection.client != nil && !exited(connection.client) {
		return connection
	}
	var capabilities mcp.Object
	if slices.ContainsFunc(p.target.Project.Cases, func(c harness.Case) bool { return c.Answer != nil }) && p.revision != mcp.Rev20250326 {
		capabilities = mcp.Object{"elicitation": mcp.Object{}}
	}
	handler := func(_ context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
		if elicit := connection.elicit.Load(); elicit != nil && capabilities != nil && asked.Method == elicitMethod {
			return (*elicit)(), nil
		}
		return nil, nil
	}
	if p.revision.Modern() {
		connection.client = p.door.Shared(p.ctx, p.revision).With(capabilities, handler)
		return connection
	}
	client := p.door.DialKept(p.ctx, p.revision)
	client.Capabilities, client.Handler = capabilities, handler
	harness.Try(client.Handshake(p.ctx))
	if capabilities != nil && client.SessionID != "" && p.mayListen() {
		holdGET(client)
	}
	connection.client = client
	return connection
}

// caseAnswer runs a case, unless it has been run.
func (p *probe) caseAnswer(index int) *caseAnswer {
	return memo(p, fmt.Sprint("case ", index), func() *caseAnswer {
		c, answer := p.target.Project.Cases[index], &caseAnswer{}
		connection := p.caseConnection()
		connection.elicit.Store(new(func() mcp.Object {
			answer.asked.Store(true)
			if c.Answer == nil {
				return mcp.Object{"action": "decline"}
			}
			return toolschema.Object(c.Answer)
		}))
		if build := p.caseRequest(connection.client, c, answer); answer.missing == "" {
			answer.err = answer.gather(p.ctx, connection.client, build)
			p.recordCase(c, answer)
		}
		return answer
	})
}

// caseRequest notes what is missing, since a case that expects an error must not pass on a mistyped name.
func (p *probe) caseRequest(client *mcp.Client, c harness.Case, answer *caseAnswer) func() *mcp.Request {
	arguments := mcp.Object{}
	for name, value := range shape.Members(c.Arguments) {
		arguments[name] = value
	}
	if c.Tool != "" {
		answer.method = "tools/call"
		// The cases' own connection may be offered tools that need elicitation.
		tools := toolsOn(p.pages(client))
		if at := slices.IndexFunc(tools, func(tool listedTool) bool { return tool.Name == c.Tool }); at >= 0 {
			answer.tool = tools[at].Tool
		} else {
			answer.missing = "a tool named " + c.Tool
		}
		return func() *mcp.Request { return p.toolRequest(client, answer.tool, arguments) }
	}
	capability, params := "resources", mcp.Object{"uri": c.Resource}
	if answer.method = "resources/read"; c.Prompt != "" {
		answer.method, capability, params = "prompts/get", "prompts", mcp.Object{"name": c.Prompt, "arguments": arguments}
	}
	if !p.declares(capability) {
		answer.missing = "the capability " + capability
	} else if c.Prompt != "" && c.Fails && !p.listsPrompt(client, c.Prompt) {
		answer.missing = "a prompt named " + c.Prompt
	}
	return func() *mcp.Request { return client.Request(answer.method, maps.Clone(params)) }
}

func (p *probe) listsPrompt(client *mcp.Client, name string) bool {
	pages, err := client.Pages(p.ctx, "prompts/list")
	undecidedIf(err)
	for _, page := range pages {
		for _, prompt := range shape.Items(shape.Member(page.Result, "prompts")) {
			if shape.Text(prompt, "name") == name {
				return true
			}
		}
	}
	return false
}

// gather sends the request, and again as long as the server wants input with it.
func (a *caseAnswer) gather(ctx context.Context, client *mcp.Client, build func() *mcp.Request) error {
	request := build()
	for range maxCaseRounds {
		reply, err := client.Send(ctx, request)
		if err != nil {
			return err
		}
		if reply.Raw == nil || slices.Contains(turnedAway, reply.Status) || gatewayError(reply) {
			reply.Record.Cite(ctx)
			return fmt.Errorf("the request was not served: %s", reply)
		}
		a.replies = append(a.replies, reply)
		result := toolResult(reply.Result)
		if result.ResultType != mcp.InputRequired {
			return nil
		}
		responses, err := client.InputResponses(ctx, result.InputRequests)
		if err != nil {
			return err
		}
		if request = build(); len(responses) > 0 {
			request.Params["inputResponses"] = responses
		}
		if result.RequestState != nil {
			request.Params["requestState"] = *result.RequestState
		}
	}
	return fmt.Errorf("the server still wanted input after %d rounds", maxCaseRounds)
}

func (a *caseAnswer) answered() bool { return a.err == nil && a.missing == "" }

func (a *caseAnswer) call(c harness.Case) call {
	reply := a.replies[len(a.replies)-1]
	return call{tool: a.tool, arguments: toolschema.Object(c.Arguments), reply: reply, result: toolResult(reply.Result)}
}

func (p *probe) recordCase(c harness.Case, answer *caseAnswer) {
	switch {
	case c.Tool == "":
	case answer.err != nil:
		p.target.RecordTool(report.ToolUse{Name: c.Tool, Outcome: report.ToolErred, Reason: answer.err.Error()})
	default:
		p.record(answer.call(c), false, nil)
	}
}

// mismatch returns the first expectation of the case that the answer does not meet, or empty strings.
func (a *caseAnswer) mismatch(c harness.Case) (want, got string) {
	if a.missing != "" {
		return a.missing, "none"
	}
	last := a.call(c)
	switch {
	case c.ErrorCode != nil && !hasCode(last.reply, *c.ErrorCode):
		return fmt.Sprint("error ", *c.ErrorCode), last.reply.String()
	case c.Fails && last.reply.Error == nil && !last.result.IsError:
		return "an error", last.reply.String()
	case c.Fails && c.ErrorCode == nil && refusedUnread(last.reply):
		return "an error, and not a refusal of the request as such (to expect that, give its code)", last.reply.String()
	case !c.Fails && !last.succeeded():
		return "success", last.String()
	case !c.Fails && last.result.StructuredContent == nil && shape.Member(last.reply.Result, resultLists[a.method]).Kind() != '[':
		return "a result with " + resultLists[a.method], last.reply.String()
	case c.Answer != nil && !a.asked.Load():
		return "an elicitation to answer", "a result without one"
	}
	text := textOf(last.reply)
	if c.Text != nil && *c.Text != text {
		return "the text of the case", manyLines(expect.Lines(*c.Text, text))
	}
	for _, part := range c.Contains {
		if !strings.Contains(text, part) {
			return "a text that contains " + expect.Quote(part), expect.Quote(text)
		}
	}
	if c.Structured != nil {
		if differences := expect.Subset(c.Structured, last.result.StructuredContent); differences != nil {
			return "the structured content of the case", manyLines(differences)
		}
	}
	return "", ""
}

// resultLists names the member that holds each method's answer.
var resultLists = map[string]string{"tools/call": "content", "resources/read": "contents", "prompts/get": "messages"}

// refusedUnread reports an error that the tool, resource or prompt had no part in, such as a lost
// session or an unknown method. Some servers send the subject's own errors with a 4xx status too.
func refusedUnread(reply *mcp.Reply) bool {
	ofSubject := hasCode(reply, mcp.CodeInvalidParams, mcp.CodeMissingCapability, codeResourceNotFound)
	return hasCode(reply, mcp.CodeMethodNotFound) || (clientError(reply) && !ofSubject)
}

// textOf returns an error's message, or joins the texts of a tool's result, a resource or a prompt.
func textOf(reply *mcp.Reply) string {
	if reply.Error != nil {
		return reply.Error.Message
	}
	var texts []string
	for _, list := range []string{"content", "contents", "messages"} {
		for _, block := range shape.Items(shape.Member(reply.Result, list)) {
			if list == "messages" {
				block = shape.Member(block, "content")
			}
			if embedded := shape.Member(block, "resource"); embedded != nil {
				block = embedded
			}
			if shape.Member(block, "text").Kind() == '"' {
				texts = append(texts, shape.Text(block, "text"))
			}
		}
	}
	return strings.Join(texts, "\n")
}

// answeredCases runs the cases of this revision for the rules that look at their traffic, also when those run alone.
func (p *probe) answeredCases(use func(harness.Case, *caseAnswer)) {
	for i, c := range p.target.Project.Cases {
		if p.revisionOf(c) != p.revision {
			continue
		}
		if answer := p.caseAnswer(i); answer.answered() {
			use(c, answer)
		}
	}
}

func (p *probe) caseSteps() (steps []step) {
	p.answeredCases(func(_ harness.Case, answer *caseAnswer) {
		for _, reply := range answer.replies {
			steps = append(steps, step{method: answer.method, reply: reply})
		}
	})
	return steps
}

func (p *probe) caseCalls() (calls []call) {
	p.answeredCases(func(c harness.Case, answer *caseAnswer) {
		if c.Tool != "" {
			calls = append(calls, answer.call(c))
		}
	})
	return calls
}

// orOfCase returns the given arguments, or else those with which a case expects the tool to work unasked.
func (p *probe) orOfCase(given jsontext.Value, tool string) jsontext.Value {
	for _, c := range p.target.Project.Cases {
		if given == nil && c.Tool == tool && !c.Fails && c.Answer == nil {
			return c.Arguments
		}
	}
	return given
}
