// Package helper provides the two programs that a graded client may start: a browser and a stdio
// server. Both are the running program under another name, so they need no shell, and nothing from
// the environment, which clients often withhold from a stdio server.
package helper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/go-json-experiment/json"
)

// The names under which a program that imports this package acts as a helper.
const (
	browserName = "mcpconform-helper-browser"
	stdioName   = "mcpconform-helper-stdio"
)

// The other files in a kit's folder.
const (
	stdioFile  = "stdio.json"
	eventsFile = "events.jsonl"
	exitedFile = "exited"
)

// Kit holds the helpers of one run of a client, and their records.
type Kit struct {
	// Browser is the program for $BROWSER.
	Browser string

	folder string
}

// Open makes a kit in a temporary folder.
func Open() (*Kit, error) {
	folder, err := os.MkdirTemp("", "mcpconform-client-")
	if err != nil {
		return nil, err
	}
	kit := &Kit{folder: folder}
	kit.Browser, err = kit.install(browserName)
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, eventsFile), nil, 0o600)); err != nil {
		return nil, errors.Join(err, kit.Close())
	}
	return kit, nil
}

// Stdio returns the path of a stdio server that relays to the endpoint. A kit has one at most.
func (k *Kit) Stdio(endpoint string, behaviour Behaviour) (string, error) {
	settings, err := json.Marshal(stdioSettings{endpoint, behaviour})
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(k.folder, stdioFile), settings, 0o600); err != nil {
		return "", err
	}
	return k.install(stdioName)
}

// Close removes the folder, which also tells helpers that are still running to end.
func (k *Kit) Close() error {
	err := os.RemoveAll(k.folder)
	if runtime.GOOS == "windows" {
		return nil // which keeps the file of a program until it has ended
	}
	return err
}

func (k *Kit) install(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("locating this program: %w", err)
	}
	path := filepath.Join(k.folder, name+programSuffix)
	if err := link(self, path); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return path, nil
}
