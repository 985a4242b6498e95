// Package proxy stands between a client and a server, and changes what passes. The faults of
// servers, the situations of clients and the flaws of clients are all written with it.
package proxy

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

// Chain puts the first fault next to the server, and the last next to the client.
func Chain(server Server, faults []Fault) Server {
	for _, fault := range faults {
		server = fault.Wrap(server)
	}
	return server
}
