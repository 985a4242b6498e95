package clientcheck

import (
	"net/http"
	"strconv"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.stdio.restart",
	Situations: []*Situation{stdioCrash},
	Judge:      restarts,
	Flaws: []Flaw{{
		Name: "never-restarts", Summary: "does not start a stdio server again after it has died",
		Wrap: proxy.Remembering(func(processes *proxy.Memory[string]) proxy.Wrapper {
			return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				process := r.Header.Get(helper.HeaderStdio)
				if only, known := processes.Get("only"); known && only != process {
					return proxy.JSONResponse(http.StatusOK, unreadable(r))
				}
				processes.Put("only", process)
				return next(r)
			})
		}),
	}},
})

const crashTool = "crash"

// stdioCrash has a second call, for a client that starts a new process only when it needs one.
var stdioCrash = crashing("stdio-crash", "is a stdio server that dies in a call, and then gets another",
	contract.Call(crashTool, nil), contract.Call(ErrandTool, nil))

// crashing is a stdio server that dies at the first call of crashTool. The first step does nothing, and
// shows that a client which then dies too has taken the steps on.
func crashing(name, summary string, steps ...contract.Step) *Situation {
	return &Situation{
		Name: name, Summary: summary, Steps: append([]contract.Step{contract.Wait(0)}, steps...),
		Stdio: true, Process: helper.Behaviour{ExitAt: strconv.Quote(crashTool)},
		TestServer: testserver.AddTool(plainTool(crashTool, callDone)),
	}
}

func restarts(j *judge) {
	switch call, later := j.afterCrash(); {
	case len(later) > 0:
		j.pass(call, later[0])
	case call != nil && j.Whole:
		j.broken("a new process, at the latest for the next call", "none", call)
	}
}

// afterCrash returns the errand's call if the process that served it has died, and what other processes got after that.
func (h *history) afterCrash() (call *exchange, later exchanges) {
	errand := h.answeredCall()
	if errand == nil {
		return nil, nil
	}
	process := errand.exchange.session()
	if h.processEvent(process, helper.Exited) == nil ||
		h.processEvent(process, helper.InputClosed) != nil || h.processEvent(process, helper.Signalled) != nil {
		return nil, nil
	}
	return errand.exchange, h.all(rpc).after(errand.exchange).where(func(e *exchange) bool { return e.session() != process })
}
