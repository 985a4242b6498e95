package helper

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// init takes over a process that was started under a helper's name.
func init() { //nolint:gochecknoinits // So every program that grades clients is its own helper, test binaries too.
	var act func(*Kit, context.Context) error
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), programSuffix) {
	case browserName:
		act = (*Kit).browserMain
	case stdioName:
		act = (*Kit).stdioMain
	default:
		return
	}
	kit := &Kit{folder: filepath.Dir(os.Args[0])}
	go kit.exitWhenClosed()
	if err := act(kit, context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "mcpconform:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// exitWhenClosed ends a helper that the client has started outside its process group, and left behind.
func (k *Kit) exitWhenClosed() {
	for range time.Tick(200 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(k.folder, eventsFile)); err != nil {
			os.Exit(1)
		}
	}
}
