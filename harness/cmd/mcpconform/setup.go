package main

import (
	"github.com/spf13/cobra"

	"example.com/mcpconform/harness/browser"
)

func setupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "setup",
		Short: "Install the Playwright driver and Chromium, where they are missing or broken",
		Long: `Install what the browser scenarios, the walkthrough and --login form need.

The Playwright driver goes into your cache folder, or PLAYWRIGHT_DRIVER_PATH.
Chromium is the one that MCPCONFORM_CHROMIUM names, else the one on PATH. Where
there is none, root on Debian gets Debian's package, and everybody else
Playwright's own download.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return browser.Setup(cmd.Context(), cmd.OutOrStdout()) },
	}
}
