package errand

import (
	"context"
	"io"
)

// Follow does all that the variables of the contract ask for, and writes its report to output.
func Follow(ctx context.Context, getenv func(string) string, _ io.Writer) error {
	return Run(ctx, getenv("MCPCONFORM_URL"), getenv("MCPCONFORM_TOOL"), getenv("MCPCONFORM_CLIENT_ID"))
}
