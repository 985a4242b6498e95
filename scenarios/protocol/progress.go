package protocol

import (
	"fmt"
	"strconv"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const progressMethod = "notifications/progress"

func progressReports(s *suite) {
	s.watch("mcp.progress.token", "reports progress only under the token of a request", progressTokens, holdStreams, varyTokens)
	s.watch("mcp.progress.increases", "raises the progress with every report", progressIncreases, holdStreams, callSlowTool)
	s.watch("mcp.progress.stops", "reports no progress after the response", progressStops, holdStreams, callSlowTool)
}

func isProgress(e *mcp.Event) bool { return e.Method == progressMethod }

func withoutToken(request *mcp.Request) *mcp.Request {
	delete(request.Meta(), "progressToken")
	if len(request.Meta()) == 0 {
		delete(request.Params, "_meta")
	}
	return request
}

// withTokenZero uses the token that a test for a missing one gets wrong.
func withTokenZero(request *mcp.Request) *mcp.Request {
	request.Meta()["progressToken"] = 0
	return request
}

// varyTokens calls a tool that reports progress with the token 0, and with none. The calls of a slow tool do that anyway.
func varyTokens(p *probe) {
	callSlowTool(p)
	if p.overHTTP() {
		p.awaitTwins(p.twinCalls())
	}
	memo(p, "varied tokens", func() bool {
		c, found := p.quickestWith(isProgress)
		if found && c.took < slowEnough {
			client := p.door.Shared(p.ctx, p.revision)
			harness.Must(client.Send(p.ctx, withTokenZero(p.toolRequest(client, c.tool, c.arguments))))
			harness.Must(client.Send(p.ctx, withoutToken(p.toolRequest(client, c.tool, c.arguments))))
		}
		return true
	})
}

// progressReport is a notification, and the latest request that had its token. That is nil if none had.
type progressReport struct {
	*mcp.Event
	owner *mcp.Event
}

// progress leaves out what was replayed on request, and so comes twice.
func (t traffic) progress() (reports []progressReport) {
	owners := map[scoped]*mcp.Event{}
	for _, event := range t {
		switch {
		case event.From == mcp.FromClient && event.IsRequest():
			if token := event.Param("_meta", "progressToken"); token != nil {
				owners[scoped{event.Connection, typed(token)}] = event
			}
		case event.From == mcp.FromServer && isProgress(event) && !event.Cut && !isReplay(event):
			reports = append(reports, progressReport{event, owners[scoped{event.Connection, typed(event.Param("progressToken"))}]})
		}
	}
	return reports
}

func isReplay(e *mcp.Event) bool { return e.Stream != nil && e.Stream.LastEventID != "" && e.Probe }

// progressLog returns the log in which the rules on progress find their subject, or ends the scenario.
func (p *probe) progressLog(log traffic) traffic {
	if run := p.slowCalls(); len(log.progress()) == 0 && run != nil && run.revision != p.revision {
		run.note(p)
		log = p.door.Traffic().Events(run.revision)
	}
	if len(log.progress()) == 0 {
		harness.Untested(nameASlowTool, "the server reported no progress")
	}
	return log
}

func progressTokens(p *probe, log traffic) int {
	reports := p.progressLog(log).progress()
	for _, report := range reports {
		if report.owner != nil || (report.Request != nil && report.Request.Cut) {
			continue
		}
		got := "the token " + string(report.Param("progressToken")) + ", which no request had"
		switch sent := report.Request; {
		case report.Param("progressToken") == nil:
			got = "progress without a token"
		case sent != nil && sent.Param("_meta", "progressToken") != nil:
			got = fmt.Sprintf("the token %s for %s", report.Param("progressToken"), sent.Param("_meta", "progressToken"))
		}
		p.brokenAt(report.Event, "the token of the request, with its type", got)
	}
	return len(reports)
}

func progressIncreases(p *probe, log traffic) (pairs int) {
	// The order of two streams is unknown, so each is judged by itself.
	type series struct {
		owner  *mcp.Event
		stream *mcp.Stream
	}
	latest, beyond := map[series]float64{}, false
	for _, report := range p.progressLog(log).progress() {
		value, err := strconv.ParseFloat(string(report.Param("progress")), 64)
		if err != nil || report.owner == nil {
			continue
		}
		key := series{report.owner, report.Stream}
		if before, known := latest[key]; known {
			if pairs++; value <= before {
				p.brokenAt(report.Event, "progress that rises", fmt.Sprintf("%v, then %v", before, value))
			}
		}
		latest[key] = value
		total, err := strconv.ParseFloat(string(report.Param("total")), 64)
		beyond = beyond || (err == nil && total > 0 && value > total)
	}
	if pairs == 0 {
		harness.Untested(nameASlowTool, "no request got two progress reports")
	}
	if beyond {
		harness.Note("a progress value is above its total")
	}
	return pairs
}

func progressStops(p *probe, log traffic) (seen int) {
	const want = "no progress after the response"
	log = p.progressLog(log)
	responses := log.responses()
	for _, report := range log.progress() {
		if response := responses[report.owner]; response != nil {
			p.silenceUntil(response.Time.Add(briefly))
		}
	}
	log = p.door.Traffic().Events(log[0].Revision)
	var doubt *mcp.Event
	for _, report := range log.progress() {
		response := responses[report.owner]
		if response == nil || becameTask(response) {
			continue
		}
		switch seen++; {
		case report.Number < response.Number:
		case report.Stream == response.Stream:
			p.brokenAt(report.Event, want, string(report.Params))
		case report.Time.Sub(response.Time) > briefly/2:
			doubt = report.Event
		}
	}
	if doubt != nil {
		p.warnAt(doubt, want, "on another stream, where the order is not certain: "+string(doubt.Params))
	}
	return seen
}

// becameTask reports whether the work goes on after this response.
func becameTask(response *mcp.Event) bool {
	return response.Request.Param("task") != nil || shape.Text(response.Result, "resultType") == "task"
}
