package helper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// detachedFlag marks the second process of the browser, which does the loading.
const detachedFlag = "--detached"

// listenerPatience is how long a client may take to listen for its redirect.
const listenerPatience = 30 * time.Second

// browserMain returns at once, as a real browser's launcher does: some clients wait for it to
// exit before they listen for the redirect.
func (k *Kit) browserMain(ctx context.Context) error {
	args := os.Args[1:]
	if len(args) == 2 && args[0] == detachedFlag {
		return Browse(ctx, args[1])
	}
	if len(args) == 0 {
		return errors.New("the browser wants an address")
	}
	address := args[len(args)-1]
	if err := k.record(Event{Kind: opened, Detail: address}); err != nil {
		return err
	}
	if err := checkLoopback(address); err != nil {
		return err
	}
	return exec.CommandContext(ctx, os.Args[0], detachedFlag, address).Start()
}

// Browse loads an authorization address, and then the client's redirect. Both must be on this machine.
func Browse(ctx context.Context, address string) error {
	if err := checkLoopback(address); err != nil {
		return err
	}
	web := wire.NewClient(wire.Options{})
	answer, err := oauth.Send(ctx, web, http.MethodGet, address, nil, "")
	if err != nil {
		return err
	}
	next := answer.Redirect()
	if next == nil || checkLoopback(next.String()) != nil {
		return fmt.Errorf("the authorization endpoint answered %d, with no redirect to this machine", answer.Status)
	}
	ctx, cancel := context.WithTimeout(ctx, listenerPatience)
	defer cancel()
	for {
		_, err = oauth.Send(ctx, web, http.MethodGet, next.String(), nil, "")
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != "dial" {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func checkLoopback(address string) error {
	if !strings.HasPrefix(address, "http") || !oauth.IsLoopback(address) {
		return fmt.Errorf("want an HTTP address on this machine, got %q", address)
	}
	return nil
}
