package clientcheck

import (
	"bufio"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"example.com/mcpconform/harness/internal/helper"
)

var _ = define(Check{
	ID:         "client.stdio.shutdown",
	Situations: []*Situation{plainStdio},
	Judge:      shutdownOrder,
	Flaws: []Flaw{{
		Name: "signals-at-once", Summary: "ends a stdio server with SIGTERM, and leaves its input open",
		Client: afterStdioErrand(listAndSignal),
	}},
})

const (
	// shortestWait is less than any client that waits for a process gives it.
	shortestWait = 50 * time.Millisecond
	// soonAfter bounds how late after its last message a server may notice a signal that was sent at once.
	// Any later, the client may have waited while the server was kept from running.
	soonAfter = 400 * time.Millisecond
)

// shutdownOrder leaves aside a process that was started only for a probe.
func shutdownOrder(j *judge) {
	const want = "the end of the input, and time to exit before any signal"
	for _, list := range j.exchanges.calling("tools/list").where((*exchange).stdio) {
		process, list := list.session(), list.in(j.Revision)
		closed, signalled := j.processEvent(process, helper.InputClosed), j.processEvent(process, helper.Signalled)
		abrupt := signalled != nil && (closed == nil || signalled.Time.Sub(closed.Time) < shortestWait)
		latest := j.log.last(func(m *message) bool { return m.exchange.session() == process })
		switch {
		case !j.Whole:
		case abrupt && signalled.Time.Sub(latest.at) < soonAfter:
			j.broken(want, "a signal at once ("+signalled.Detail+")", list)
		case abrupt:
			j.skip(inconclusive("the server noticed a signal too late to tell whether the client had waited"), list)
		case closed != nil && j.processEvent(process, helper.Exited) != nil:
			j.pass(list)
		default:
			j.skip(inconclusive("the server was killed, either by the client or because the client had exited without waiting for it"), list)
		}
	}
}

// processEvent is the first event of a kind in the life of a stdio server, or nil.
func (h *history) processEvent(process string, kind helper.EventKind) *helper.Event {
	at := slices.IndexFunc(h.Processes, func(event helper.Event) bool { return event.Process == process && event.Kind == kind })
	if at < 0 {
		return nil
	}
	return &h.Processes[at]
}

func listAndSignal(server *exec.Cmd) error {
	input, inputErr := server.StdinPipe()
	output, outputErr := server.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, server.Start()); err != nil {
		return err
	}
	fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	_, err := bufio.NewReader(output).ReadString('\n')
	return errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait())
}
