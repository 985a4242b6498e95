package helper

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"
)

// Behaviour is how a stdio server acts as a process. The zero value is a well-behaved one.
type Behaviour struct {
	// Stderr is how many bytes of log lines it writes to its standard error before it reads anything.
	Stderr int
	// IgnoreEOF keeps it running after the end of its input, until a signal comes.
	IgnoreEOF bool
	// ExitAt makes it die, once in a run, on reading a line that holds this text. The line is not relayed.
	ExitAt string
}

type stdioSettings struct {
	Endpoint  string
	Behaviour Behaviour
}

var errScriptedExit = errors.New("the stdio server exits here, as the situation wants")

func (k *Kit) stdioMain(ctx context.Context) error {
	var settings stdioSettings
	text, err := os.ReadFile(filepath.Join(k.folder, stdioFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &settings); err != nil {
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt, syscall.SIGHUP)
	// A client that closes our output first must not cut the record short.
	signal.Ignore(syscall.SIGPIPE)

	r := newRelay(settings.Endpoint, os.Stdout)
	note := func(kind EventKind, detail string) error {
		return k.record(Event{Kind: kind, Process: r.process, Detail: detail})
	}
	if err := note(Started, ""); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() {
		const logLine = "mcpconform: this line of the server's log reports no failure.\n"
		_, _ = os.Stderr.Write(bytes.Repeat([]byte(logLine), settings.Behaviour.Stderr/len(logLine))) // the client may have closed it
		if err := r.copy(ctx, os.Stdin, k.exitsAt(settings.Behaviour.ExitAt)); err != nil {
			ended <- err
		} else if err := note(InputClosed, ""); err != nil || !settings.Behaviour.IgnoreEOF {
			r.drain()
			ended <- err
		}
	}()
	select {
	case err = <-ended:
	case got := <-signals:
		err = note(Signalled, got.String())
	}
	return errors.Join(err, note(Exited, ""))
}

// exitsAt tells the line at which the first process to read it dies.
func (k *Kit) exitsAt(text string) func(line []byte) bool {
	return func(line []byte) bool {
		return text != "" && bytes.Contains(line, []byte(text)) && os.Mkdir(filepath.Join(k.folder, exitedFile), 0o700) == nil
	}
}
