//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// Isolate gives the program a process group, so that signals also reach what a launcher such as npx started.
func Isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Terminate asks the group to end.
func Terminate(process *os.Process) { _ = syscall.Kill(-process.Pid, syscall.SIGTERM) }

// Kill ends the group.
func Kill(process *os.Process) { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) }

// Start starts the program so that Terminate and Kill also reach whatever it starts.
func Start(cmd *exec.Cmd) error {
	Isolate(cmd)
	return cmd.Start()
}
