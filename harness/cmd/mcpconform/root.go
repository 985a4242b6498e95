package main

import "github.com/spf13/cobra"

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "mcpconform",
		Short:         "Check MCP servers and clients against the standards",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range []*cobra.Command{
		runCommand(), initCommand(), snapshotCommand(), diffCommand(),
		clientCommand(), sandboxCommand(), listCommand(), explainCommand(),
		walkthroughCommand(), selftestCommand(), configCommand(), setupCommand(),
	} {
		if command != nil {
			root.AddCommand(command)
		}
	}
	return root
}
