package clientcheck

import (
	"net/http"
	"strings"

	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.stdio.framing",
	Situations: []*Situation{plainStdio},
	Judge:      oneMessageALine,
	Flaws: []Flaw{{
		Name: "logs-to-stdin", Summary: "writes a line of its log to the server's input",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			answer := next(r.Copy())
			if r.RPCMethod() == "tools/call" && r.Header.Get(helper.HeaderStdio) != "" {
				next(r.Another(http.MethodPost, proxy.MCPPath, proxy.Body("calling the tool")))
			}
			return answer
		}),
	}},
})

func oneMessageALine(j *judge) {
	const want = "one whole message on each line"
	for _, line := range j.all(rpc).where((*exchange).stdio) {
		switch line = line.in(j.Revision); {
		case len(line.messages) > 0:
			j.pass(line)
		case strings.TrimSpace(line.RequestBody) == "":
			j.warn(want, "an empty line", line)
		case !line.cut():
			j.broken(want, line.RequestBody, line)
		}
	}
}
