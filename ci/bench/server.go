//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// server is a program that takes the arguments of `obop serve` and `obop mcp`.
type server struct {
	name, program string
	env           []string
	// masks is set if it replaces personal values.
	masks bool
}

// with returns s with further variables, which beat its own.
func (s server) with(variables ...string) server {
	s.env = slices.Concat(s.env, variables)
	return s
}

// process is a server that listens.
type process struct {
	server
	addr string
	cmd  *exec.Cmd
}

func (l *lab) start(ctx context.Context, s server) (*process, error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &process{server: s, addr: free.Addr().String()}
	log, err := os.CreateTemp(l.dir, "log")
	if err := errors.Join(err, free.Close()); err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd = l.command(ctx, s, "serve", "--addr", p.addr)
	p.cmd.Stderr = log
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.addr); err == nil {
			return p, conn.Close()
		}
	}
	p.stop()
	said, _ := os.ReadFile(log.Name())
	return nil, fmt.Errorf("%s does not listen: %s", s.name, said)
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// cpu is how long the process's threads have run, in user and kernel mode. The scheduler counts
// nanoseconds, where the process's own total has steps of 10 ms.
func (p *process) cpu() (total time.Duration, err error) {
	threads, err := procfs.AllThreads(p.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	for _, thread := range threads {
		counted, err := thread.Schedstat()
		if err != nil {
			return 0, err
		}
		total += time.Duration(counted.RunningNanoseconds)
	}
	return total, nil
}

func (p *process) residentMiB() (float64, error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	memory, err := proc.ProcSMapsRollup()
	return float64(memory.Rss) / (1 << 20), err
}

func (p *process) peakMiB() (float64, error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return float64(status.VmHWM) / (1 << 20), err
}
