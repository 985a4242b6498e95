package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

const sandboxBanner = `The sandbox is running. Watch it, and get in the client's way, at

  %s

Connect a client:

  URL        %s
  User       %s
  Password   %s
  Token      %s

Ctrl-C stops it and prints the verdicts.
`

// sandboxFlagNames rewords the server's complaints, which name its own settings.
var sandboxFlagNames = strings.NewReplacer(
	"OBOP_MCP_REVISIONS", "--revision", "OBOP_ALLOWED_ORIGINS", "--allow-origin", "OBOP_EXTRA_REDIRECT_URIS", "--redirect-uri",
)

func sandboxCommand() *cobra.Command {
	var options sandbox.Options
	var quirks []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run a server to point any client at, with a live page of its conversation and verdicts",
		Long: `Runs the reference server on localhost with sample records, and prints its URL, a
sign-in and a token. A live page shows each request of the client and the verdicts
so far. Its buttons expire tokens, drop sessions, advance the clock, approve plans
and switch quirks. Nothing is kept after Ctrl-C.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runSandbox(cmd, options, quirks, asJSON) },
	}
	flags := cmd.Flags()
	flags.Uint16Var(&options.Port, "port", 0, "listen on this `port`, so that a client's configuration need not change (default: a free one)")
	flags.BoolVar(&asJSON, "json", false, "print the addresses and credentials as one line of JSON, and all else on standard error")
	flags.BoolVar(&options.AutoConsent, "auto-consent", false, "allow every authorization request at once, showing no page")
	flags.StringSliceVar(&quirks, "quirk", nil, "start with the quirk of this `name` switched on (repeatable)")
	flags.StringSliceVar(&options.Revisions, "revision", nil, "serve only this protocol revision, a `date` such as 2025-11-25 (repeatable)")
	flags.StringSliceVar(&options.Origins, "allow-origin", nil, "let a client in a web page of this `origin` call the server (repeatable)")
	flags.StringArrayVar(&options.RedirectURIs, "redirect-uri", nil, "accept this redirect `URI`, although it is neither https nor loopback (repeatable)")
	return cmd
}

func runSandbox(cmd *cobra.Command, options sandbox.Options, quirks []string, asJSON bool) (err error) {
	started, out := time.Now(), cmd.OutOrStdout()
	box, err := sandbox.Start(cmd.Context(), options)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("--port: %d is in use", options.Port)
	}
	if err != nil {
		return errors.New(sandboxFlagNames.Replace(err.Error()))
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	if len(quirks) > 0 {
		if err := box.SetQuirks(quirks...); err != nil {
			return fmt.Errorf("--quirk: %w", err)
		}
	}
	if asJSON {
		line, _ := json.Marshal(box.Access()) // five strings of our own
		fmt.Fprintf(out, "%s\n", line)
		out = cmd.ErrOrStderr()
	} else {
		fmt.Fprintf(out, sandboxBanner, box.PageURL, box.URL, box.User, box.Password, box.Token())
	}
	<-cmd.Context().Done()
	console := report.Console{Colour: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
	return console.Write(out, &report.Report{Results: box.Results(), Seconds: time.Since(started).Seconds()})
}
