package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// jobs maps each *os.Process that Start started to the windows.Handle of its job object.
var jobs sync.Map

// Isolate has cmd.exe run a batch file such as npx.cmd, with the arguments quoted by its rules.
func Isolate(cmd *exec.Cmd) {
	if cmd.Err != nil || !isBatchFile(cmd.Path) {
		return
	}
	line, err := batchLine(cmd.Path, cmd.Args[1:])
	system, systemErr := windows.GetSystemDirectory()
	cmd.Path, cmd.Err = filepath.Join(system, "cmd.exe"), errors.Join(err, systemErr)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
}

// Start starts the program so that Terminate and Kill also reach whatever it starts.
// That includes the processes whose parent has gone, which taskkill would miss.
func Start(cmd *exec.Cmd) error {
	job, err := newJob()
	if err != nil {
		return fmt.Errorf("create a job object: %w", err)
	}
	Isolate(cmd)
	if err := cmd.Start(); err != nil {
		return errors.Join(err, windows.CloseHandle(job))
	}
	jobs.Store(cmd.Process, job)
	// This fails for a program that has already ended. Its caller learns of that from Wait.
	return cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
}

// newJob returns a job whose processes end when its handle is closed, and so at the latest with this program.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	const class = windows.JobObjectExtendedLimitInformation
	if _, err := windows.SetInformationJobObject(job, class, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

// Terminate ends the process and those that it started: Windows has no polite signal.
func Terminate(process *os.Process) { Kill(process) }

// Kill ends the process and those that it started.
func Kill(process *os.Process) {
	value, _ := jobs.LoadAndDelete(process)
	if job, ok := value.(windows.Handle); ok {
		_ = windows.CloseHandle(job)
	}
	_ = process.Kill()
}
