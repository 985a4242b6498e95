package fault

import (
	"slices"
	"time"

	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/proxy"
)

const (
	// ErrandTool is the tool that a graded client is asked to call. Its result lists under "next"
	// the calls to make afterwards.
	ErrandTool = clientcheck.ErrandTool
	// PreregisteredID is the client that the script "preregistered" knows, with any redirect address.
	PreregisteredID = clientcheck.PreregisteredID
)

// Quirks are ways of putting any client to the test. Each can be switched on alone, also in the
// middle of a conversation. They combine in this order.
func Quirks() []Fault { return clientcheck.Quirks() }

// ClientFlaws go between a correct client and the recording of what it does, so that the two
// together are a client with one flaw. Their summaries complete "The client …".
func ClientFlaws() []Fault {
	var faults []Fault
	for _, check := range clientcheck.All() {
		for i, flaw := range slices.Concat(check.Flaws, check.Variations) {
			breaks := check.ID
			if i >= len(check.Flaws) {
				breaks = ""
			}
			// A proxy cannot change the client itself.
			if flaw.Client == nil {
				faults = append(faults, flaw.Fault(breaks))
			}
		}
	}
	return faults
}

// Stage is what scripts need to know of the server behind them.
//
// Deprecated: Package situation plays whole situations.
type Stage struct {
	// Token is a credential that the server accepts.
	Token string
	// Advance moves the server's clock.
	Advance func(time.Duration)
}

// Scripts looks up quirks and scripts by name. A script shapes one run of a client from start to
// end, and most of them build on the one named "errand".
func (s Stage) Scripts(names ...string) ([]Fault, error) {
	scripts, stage := Quirks(), clientcheck.Stage{Token: s.Token, Advance: s.Advance}
	for name, script := range clientcheck.NamedScripts() {
		scripts = append(scripts, Fault{Name: name, Wrap: proxy.Join(script, stage.Under)})
	}
	return pick(scripts, names)
}
