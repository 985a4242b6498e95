// Command example is a client that passes every check of `mcpconform client`.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"example.com/mcpconform/clients/errand"
)

func main() {
	// The arguments {url} and {tool} are optional, since the environment has both.
	given := map[string]string{}
	if len(os.Args) == 3 {
		given["MCPCONFORM_URL"], given["MCPCONFORM_TOOL"] = os.Args[1], os.Args[2]
	}
	getenv := func(name string) string { return cmp.Or(given[name], os.Getenv(name)) }
	if getenv("MCPCONFORM_URL") == "" || len(os.Args) > 1 && len(given) == 0 {
		fmt.Fprintln(os.Stderr, "usage: mcpconform client -- example [{url} {tool}]")
		os.Exit(2)
	}
	if err := errand.Follow(context.Background(), getenv, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
