//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

func (l *lab) stdioStart(ctx context.Context) (table, error) {
	servers := l.withSDKs()
	waits, cpu := make([][]float64, len(servers)), make([][]float64, len(servers))
	for range l.starts {
		for i, s := range servers {
			wait, used, err := l.startAndList(ctx, s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			waits[i], cpu[i] = append(waits[i], wait.Seconds()*1000), append(cpu[i], used.Seconds()*1000)
		}
	}
	t := table{{"stdio", "Start to first list, ms", "Range", "CPU until exit, ms"}}
	for i, s := range servers {
		t.add(s.name, number(median(waits[i])), spread(waits[i]), number(median(cpu[i])))
	}
	return t, nil
}

func (l *lab) startAndList(ctx context.Context, s server) (wait, cpu time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := l.command(ctx, s, "mcp")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, 0, err
	}
	lines := bufio.NewReader(out)
	ask := func(before string, id int64, request string) []byte {
		_, _ = in.Write(append(appendRequest([]byte(before), id, request), '\n'))
		line, _ := lines.ReadBytes('\n') // a broken pipe shows as a wrong reply
		return line
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	greeting, tools := ask("", firstID, initialize), ask(initialized+"\n", firstID+1, listTools)
	wait = time.Since(start)
	if err := errors.Join(in.Close(), cmd.Wait(), checkResult(greeting, firstID), l.checkTools(tools, firstID+1)); err != nil {
		return 0, 0, err
	}
	return wait, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}
