// Package fault stands in front of the reference server and breaks it, or makes it awkward, in
// named ways. Faults compose, can be switched while the server runs, and work on HTTP and stdio.
package fault

import (
	"fmt"
	"slices"
)

// Server answers one request.
type Server func(*Request) *Response

// Fault is one departure from the behaviour of the server behind it.
type Fault struct {
	Name string
	// Summary completes "The server …".
	Summary string
	// Breaks is the id of the requirement that the fault violates. It is empty for a variation:
	// behaviour that the standards allow, and that clients and checks must accept.
	Breaks string
	// Wrap is called each time the fault is switched on, so what it remembers starts afresh.
	Wrap func(next Server) Server
}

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

// chain puts the first fault next to the server, and the last next to the client.
func chain(server Server, faults []Fault) Server {
	for _, fault := range faults {
		server = fault.Wrap(server)
	}
	return server
}
