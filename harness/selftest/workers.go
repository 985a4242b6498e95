package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// Workers runs trials side by side. They are processes, since Ginkgo runs one suite at a time in each.
type Workers struct {
	// Command calls Work with the same trials.
	Command []string
	Count   int
}

// Run is like the function Run. A worker that ends fails its trial, and another takes its place.
func (w Workers) Run(ctx context.Context, trials []Trial, out io.Writer) (Tally, error) {
	queue := make(chan int, len(trials))
	outcomes := make([]chan outcome, len(trials))
	for i := range trials {
		queue <- i
		outcomes[i] = make(chan outcome, 1)
	}
	close(queue)
	var group sync.WaitGroup
	defer group.Wait()
	for range min(w.Count, len(trials)) {
		group.Go(func() {
			process := worker{command: w.Command}
			defer process.stop()
			for i := range queue {
				outcomes[i] <- process.run(ctx, i)
			}
		})
	}
	return tell(ctx, trials, out, func(i int) outcome { return <-outcomes[i] })
}

// Work runs the trials whose indexes it reads, and writes their outcomes, until the input ends.
func Work(ctx context.Context, trials []Trial, in io.Reader, out io.Writer) error {
	for indexes := json.NewDecoder(in); ctx.Err() == nil; {
		var i uint
		switch err := indexes.Decode(&i); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("reading the index of a trial: %w", err)
		case i >= uint(len(trials)):
			return fmt.Errorf("there is no trial %d", i)
		}
		if err := json.NewEncoder(out).Encode(trials[i].outcome(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// worker is a process that is started when it is first needed.
type worker struct {
	command  []string
	process  *exec.Cmd
	indexes  io.WriteCloser
	outcomes *json.Decoder
}

func (w *worker) run(ctx context.Context, trial int) (result outcome) {
	err := w.start(ctx)
	if err == nil {
		_, err = fmt.Fprintln(w.indexes, trial)
	}
	if err == nil {
		err = w.outcomes.Decode(&result)
	}
	if err != nil {
		w.stop()
		return outcome{Text: "the process that ran the trial gave no outcome: " + err.Error()}
	}
	return result
}

func (w *worker) start(ctx context.Context) (err error) {
	if w.process != nil {
		return nil
	}
	process := exec.CommandContext(ctx, w.command[0], w.command[1:]...)
	// An interrupt lets it end its servers and remove its files.
	process.Cancel = func() error { return errors.Join(process.Process.Signal(os.Interrupt), w.indexes.Close()) }
	process.Stderr, process.WaitDelay = os.Stderr, 10*time.Second
	if w.indexes, err = process.StdinPipe(); err != nil {
		return err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	w.process, w.outcomes = process, json.NewDecoder(stdout)
	return nil
}

func (w *worker) stop() {
	if w.process != nil {
		_ = w.indexes.Close()
		_ = w.process.Wait() // It has said on stderr what went wrong.
		w.process = nil
	}
}
