package protocol

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const (
	logMethod    = "notifications/message"
	unknownLevel = "mcpconform-no-such-level"
	highestLevel = "emergency"
	nameALogger  = "name a tool that logs with --tool"
)

// logLevels are those of RFC 5424, the lowest first.
var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", highestLevel}

func logging(s *suite) {
	s.each("mcp.log.set-level", "takes every log level", setLevels)
	s.each("mcp.log.bad-level", "refuses an unknown log level", badLevel)
	s.each("mcp.log.threshold", "sends no log below the chosen level", logThreshold)
	s.each("mcp.log.opt-in", "sends no log unless the request asks", logOptIn)
	s.watch("mcp.log.secrets", "keeps credentials out of its logs", logSecrets, holdStreams)
	if s.servesHTTP() {
		s.watch("mcp.log.stream", "sends logs with their request, and on no subscription", logStream, holdStreams)
	}

	s.watch("mcp.log.capability", "declares logging if it sends logs", func(p *probe, log traffic) int {
		logs := p.logs(log)
		for _, event := range logs.oneForEachConnection() {
			if shape.Member(p.declaredTo(log, event), "logging").Kind() != '{' {
				p.brokenAt(event, "the logging capability", "a log message without it: "+string(event.Params))
			}
		}
		return len(logs)
	}, holdStreams)

	s.watch("mcp.log.message", "gives each log message a level and data", func(p *probe, log traffic) int {
		logs := p.logs(log)
		for _, event := range logs {
			if faults := shape.Params(p.revision, logMethod, event.Params); faults != nil {
				p.brokenAt(event, "one of the eight levels, and data", faults...)
			}
		}
		return len(logs)
	}, holdStreams)
}

func (p *probe) needLogging() {
	if !p.declares("logging") {
		harness.Undeclared("logging")
	}
}

// logs returns the server's log messages, and ends the scenario if there are none.
func (p *probe) logs(log traffic) traffic {
	logs := log.fromServer(logMethod)
	if len(logs) == 0 {
		p.needLogging()
		harness.Untested(nameALogger, "the server sent no log message")
	}
	return logs
}

func (p *probe) setLevel(client *mcp.Client, level string) *mcp.Reply {
	request := client.Request("logging/setLevel", mcp.Object{"level": level})
	return p.try(client, request, patiently)
}

func setLevels(p *probe) {
	p.needLogging()
	client := p.shared()
	// Downwards, so that the connection is left at debug.
	for _, level := range slices.Backward(logLevels) {
		reply := p.setLevel(client, level)
		if served(reply) && reply.Result.Kind() != '{' {
			harness.Untested("", "the result of logging/setLevel is no object; see mcp.rpc.schema")
		}
		p.require(served(reply) && isEmptyResult(reply), "an empty result for the level "+level, reply)
	}
}

func isEmptyResult(reply *mcp.Reply) bool {
	for name := range shape.Members(reply.Result) {
		if name != "_meta" && name != "resultType" {
			return false
		}
	}
	return reply.Result.Kind() == '{'
}

func badLevel(p *probe) {
	p.needLogging()
	client := p.door.Shared(p.ctx, p.revision)
	ask := func(level string) *mcp.Reply {
		if !p.revision.Modern() {
			return p.setLevel(client, level)
		}
		request := p.ordinary(client)
		request.Meta()[mcp.MetaLogLevel], request.Probe = level, level == unknownLevel
		return p.send(client, request)
	}
	if control := ask("debug"); !served(control) {
		harness.Untested("", "the server takes no level at all: debug got %s", control)
	}
	wire.MarkControl(p.ctx)
	reply := ask(unknownLevel)
	if served(reply) && !p.revision.Modern() {
		ask("debug")
	}
	p.require(hasCode(reply, mcp.CodeInvalidParams), "error -32602 for an unknown level", reply)
}

// quickestWith returns the quickest successful call during which the server sent a message that suits.
func (p *probe) quickestWith(suits func(*mcp.Event) bool) (quickest call, found bool) {
	p.listening()
	calls := p.calls()
	log := p.traffic()
	for _, c := range calls {
		if c.succeeded() && !bulky(c.reply) && (!found || c.took < quickest.took) && log.during(c.reply).first(suits) != nil {
			quickest, found = c, true
		}
	}
	return quickest, found
}

func isLog(e *mcp.Event) bool { return e.Method == logMethod }

func isMinorLog(e *mcp.Event) bool {
	level := shape.Text(e.Params, "level")
	return isLog(e) && level != highestLevel && slices.Contains(logLevels, level)
}

// loggingCall returns a call that was seen to log, which becomes the control.
func (p *probe) loggingCall(suits func(*mcp.Event) bool) call {
	c, found := p.quickestWith(suits)
	if !found {
		p.needLogging()
		harness.Untested(nameALogger, "no tool that was called sent a log message")
	}
	c.reply.Record.Cite(p.ctx)
	wire.MarkControl(p.ctx)
	return c
}

// logsAgain repeats a call with a change, and returns the first unwanted log. It makes sure
// with a second call, since a log without a stream of its own may come from other work.
func (p *probe) logsAgain(c call, unwanted func(*mcp.Event) bool, change func(*mcp.Request)) (found *mcp.Event) {
	client := p.door.Shared(p.ctx, p.revision)
	for range 2 {
		request := p.toolRequest(client, c.tool, c.arguments)
		change(request)
		reply := harness.Must(client.Send(p.ctx, request))
		if !served(reply) {
			harness.Inconclusive("another call of %s got %s", c.tool.Name, reply)
		}
		if found = p.traffic().during(reply).first(unwanted); found == nil || found.Request != nil {
			break
		}
	}
	return found
}

func logThreshold(p *probe) {
	p.needLogging()
	if !p.revision.Modern() && p.overHTTP() && p.door.Shared(p.ctx, p.revision).SessionID == "" {
		harness.Skipf("without a session, the server cannot tell whose level was set")
	}
	c := p.loggingCall(isMinorLog)
	find := func() *mcp.Event { return p.logBelowLevel(c) }
	var event *mcp.Event
	if c.took < slowEnough {
		event = find()
	} else {
		event = oncePerEra(p, "log below the level", find)
	}
	if event != nil {
		p.brokenAt(event, "no log below the level "+highestLevel, string(event.Params))
	}
}

func (p *probe) logBelowLevel(c call) *mcp.Event {
	if p.revision.Modern() {
		return p.logsAgain(c, isMinorLog, func(request *mcp.Request) { request.Meta()[mcp.MetaLogLevel] = highestLevel })
	}
	client := p.door.Shared(p.ctx, p.revision)
	if reply := p.setLevel(client, highestLevel); !served(reply) {
		harness.Untested("", "the level could not be set: %s", reply)
	}
	defer func() {
		_, _ = client.Call(wire.WithLog(p.ctx, &wire.Log{}), "logging/setLevel", mcp.Object{"level": "debug"})
	}()
	return p.logsAgain(c, isMinorLog, func(*mcp.Request) {})
}

func logOptIn(p *probe) {
	c := p.loggingCall(isLog)
	if event := p.logsAgain(c, isLog, func(request *mcp.Request) { delete(request.Meta(), mcp.MetaLogLevel) }); event != nil {
		p.brokenAt(event, "no log for a request without "+mcp.MetaLogLevel, string(event.Params))
	}
}

func logStream(p *probe, log traffic) int {
	logs := p.logs(log)
	log = p.settled(log, logs)
	responses := log.responses()
	for _, event := range log.fromServer(logMethod) {
		switch response := responses[event.Request]; {
		case isSubscription(event.Request):
			p.brokenAt(event, "no log on a subscription", string(event.Params))
		case response != nil && response.Number < event.Number:
			p.brokenAt(event, "no log after the response", string(event.Params))
		}
	}
	return len(logs)
}
