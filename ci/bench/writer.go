//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Under obop's default rate, every tenth request leases more, and maxReads stay within it.
const (
	defaultRate = "OBOP_MCP_RATE_PER_MINUTE=600"
	maxReads    = 500
	minReads    = 30
)

// hindrance keeps a server from writing until it returns, or else for good.
type hindrance func(on *trial, p *process) error

func (l *lab) besideTheWriter(ctx context.Context) (table, error) {
	importing := func(on *trial, _ *process) error {
		csv := "title\n" + strings.Repeat("Imported\n", l.importRows)
		_, err := l.obop(ctx, on.server, csv, "import", "lead", "-", "--token", on.tokens[1])
		return err
	}
	// To SQLite, a limit on the size of files is a disk that takes no more.
	filling := func(_ *trial, p *process) error {
		return unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil)
	}
	t := table{{"Reads on SQLite", "Reads", "Failed", "Median, ms", "Slowest, ms"}}
	for _, c := range []struct {
		name   string
		hinder hindrance
	}{
		{"undisturbed", func(*trial, *process) error { return nil }},
		{"beside an import of " + number(float64(l.importRows)) + " rows", importing},
		{"on a full disk", filling},
	} {
		if err := l.eachTrial(ctx, func(on *trial) error {
			took, failed, err := l.readBeside(ctx, on, c.hinder)
			if err == nil {
				t.add(on.name+", "+c.name, strconv.Itoa(len(took)), strconv.Itoa(failed), took.median(), took.slowest())
			}
			return err
		}, "SQLite"); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (l *lab) readBeside(ctx context.Context, on *trial, hinder hindrance) (took timings, failed int, err error) {
	if err := on.fill(ctx, "lead", pageRows, smallLead); err != nil {
		return nil, 0, err
	}
	p, err := l.start(ctx, on.with(defaultRate))
	if err != nil {
		return nil, 0, err
	}
	defer p.stop()
	c, err := dial(ctx, p, on.tokens[0])
	if err != nil {
		return nil, 0, err
	}
	defer c.conn.Close()
	if err := c.open(); err != nil {
		return nil, 0, err
	}
	request := appendRequest(nil, firstID, callList(fmt.Sprintf(`{"limit":%d}`, pageRows)))
	ended := make(chan error, 1)
	go func() { ended <- hinder(on, p) }()
	for err == nil && (len(took) < minReads || len(ended) == 0 && len(took) < maxReads) {
		err = took.add(func() error {
			_, err := c.send(http.MethodPost, request)
			return err
		})
		if !bytes.Contains(c.reply.Bytes(), []byte(`"stage":"new"`)) {
			failed++
		}
	}
	return took, failed, errors.Join(err, <-ended)
}
