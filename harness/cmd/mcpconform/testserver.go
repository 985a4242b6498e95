package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"example.com/mcpconform/harness/internal/planted"
	"example.com/mcpconform/harness/internal/testserver"
)

// testServerCommand serves the test server to the selftest's stdio trials, and to other people's clients.
func testServerCommand() *cobra.Command {
	var overHTTP, twoUsers bool
	var port int
	cmd := &cobra.Command{
		Use:    "serve [FAULT…]",
		Short:  "Serve the test server on stdio or HTTP, with the named faults",
		Hidden: true,
		RunE: func(cmd *cobra.Command, names []string) error {
			options, err := planted.Options(names...)
			if err != nil {
				return err
			}
			if twoUsers {
				options = append([]testserver.Option{testserver.TwoUsers}, options...)
			}
			server := testserver.New(options...)
			defer server.Close()
			if overHTTP {
				return serveOnLoopback(cmd, port, server.Handler())
			}
			done := make(chan error, 1)
			go func() { done <- server.ServeStdio(cmd.InOrStdin(), cmd.OutOrStdout()) }()
			select {
			case err = <-done:
			case <-cmd.Context().Done():
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&overHTTP, "http", false, "serve HTTP on loopback, and print the endpoint")
	cmd.Flags().IntVar(&port, "port", 0, "the port for --http; by default a free one")
	cmd.Flags().BoolVar(&twoUsers, "two-users", false, "demand the Bearer token "+testserver.FirstToken+" or "+testserver.SecondToken)
	return cmd
}

func serveOnLoopback(cmd *cobra.Command, port int, endpoint http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: testserver.AtPath(endpoint), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(cmd.Context(), func() { _ = server.Close() })()
	fmt.Fprintf(cmd.OutOrStdout(), "http://%s%s\n", listener.Addr(), testserver.Path)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
