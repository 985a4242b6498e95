package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/mcpconform/clients/child"
)

// server is a running `obop serve`.
type server struct {
	cmd *exec.Cmd
	url string
	// password and token are those of the demo.
	password, token string
}

var (
	listening = regexp.MustCompile(`msg=listening addr=(\S+)`)
	printed   = regexp.MustCompile(`^  (Password|Token) +(\S+)`)
)

func serve(ctx context.Context, folder, databaseURL string, demo bool) (*server, error) {
	s := &server{cmd: exec.CommandContext(ctx, filepath.Join(folder, "obop"), "serve", "--addr", "127.0.0.1:0", fmt.Sprint("--demo=", demo))}
	s.cmd.Env = []string{"OBOP_DATABASE_URL=" + databaseURL, "OBOP_SECRET_KEY=" + strings.Repeat("5e", 32), "OBOP_MAIL_DIR=out/release-mail"}
	output, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.cmd.Stderr = s.cmd.Stdout
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	var tail child.Tail
	for lines := bufio.NewScanner(io.TeeReader(output, &tail)); lines.Scan(); {
		s.read(lines.Text())
		if s.url != "" && (!demo || s.token != "") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return s, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%s did not start: %s", s.cmd.Path, &tail), s.cmd.Wait())
}

func (s *server) read(line string) {
	if match := listening.FindStringSubmatch(line); match != nil {
		s.url = "http://" + match[1]
	}
	switch match := printed.FindStringSubmatch(line); {
	case match == nil:
	case match[1] == "Password":
		s.password = match[2]
	default:
		s.token = match[2]
	}
}

func (s *server) stop() error { return errors.Join(s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait()) }
