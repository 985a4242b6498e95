//go:build !unix && !windows

package child

import (
	"os"
	"os/exec"
)

// Isolate does nothing where there are no process groups.
func Isolate(*exec.Cmd) {}

// Start starts the program.
func Start(cmd *exec.Cmd) error { return cmd.Start() }

// Terminate ends the process.
func Terminate(process *os.Process) { Kill(process) }

// Kill ends the process.
func Kill(process *os.Process) { _ = process.Kill() }
