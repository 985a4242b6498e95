// Package fault stands in front of the reference server and breaks it, or makes it awkward, in
// named ways. Faults compose, can be switched while the server runs, and work on HTTP and stdio.
package fault

import (
	"fmt"
	"slices"

	"example.com/mcpconform/harness/internal/proxy"
)

type (
	// Fault is one departure from the behaviour of the server behind it.
	Fault = proxy.Fault
	// Proxy owns a server's public URL. The zero value has no fault switched on.
	Proxy = proxy.Proxy
	// Server answers one request.
	Server = proxy.Server
	// Request is a request that has been read to its end. A fault may change it before passing it on.
	Request = proxy.Request
	// Response is an answer: a whole Body, or else Events.
	Response = proxy.Response
	// Body is the text of a request or answer.
	Body = proxy.Body
)

// All returns every fault and variation.
func All() []Fault {
	return slices.Concat(
		messageFaults, transportFaults, sessionFaults, toolFaults, modernFaults, headerFaults,
		oauthFaults, mcpVariations, oauthVariations,
	)
}

// Named looks faults up, in the order given.
func Named(names ...string) ([]Fault, error) { return pick(All(), names) }

func pick(all []Fault, names []string) ([]Fault, error) {
	faults := make([]Fault, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(f Fault) bool { return f.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no fault named %q: `mcpconform selftest --list` shows them", name)
		}
		faults[i] = all[at]
	}
	return faults, nil
}
