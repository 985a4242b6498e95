package situation

import "example.com/mcpconform/harness/internal/contract"

// Errand is all that a client is told.
type Errand = contract.Errand

// Client does an errand, and returns soon after ctx ends. Its error tells how it failed.
type Client = contract.Client

// Program returns a command as a Client. It replaces {url} and {tool} in the arguments.
func Program(argv []string) (Client, error) { return contract.Program(argv) }
