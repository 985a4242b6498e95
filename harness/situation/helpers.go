package situation

import (
	"context"
	"fmt"
	"io"

	"example.com/mcpconform/harness/internal/helper"
)

// Help is the body of the two programs that a client may start: "relay URL" is a stdio server, and
// "browse URL" is a browser.
//
// Deprecated: A program that imports this package is its own helper, and need not call this.
func Help(ctx context.Context, args []string, input io.Reader, output io.Writer) error {
	if len(args) >= 2 {
		switch args[0] {
		case "relay":
			return helper.Relay(ctx, args[1], input, output)
		case "browse":
			return helper.Browse(ctx, args[1])
		}
	}
	return fmt.Errorf("want relay or browse and an address on this machine, got %q", args)
}
