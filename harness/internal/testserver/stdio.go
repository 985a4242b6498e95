package testserver

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"
)

// lastWords is how long requests may still run once input has ended.
const lastWords = time.Second

// ServeStdio serves one client until its input ends.
func (s *Server) ServeStdio(input io.Reader, output io.Writer) error {
	session := s.openSession("")
	defer session.End()
	var writing sync.Mutex
	stdout := session.newStream(Stdout, func(event Event) {
		writing.Lock()
		defer writing.Unlock()
		if event.Data != "" {
			fmt.Fprintln(output, event.Data)
		}
	})
	var running sync.WaitGroup
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		messages, batch, failure := parse(lines.Bytes())
		if failure == nil && batch {
			failure = session.refuseBatch()
		}
		if failure != nil {
			session.Send(stdout, refusal(failure, messages))
			continue
		}
		running.Go(session.accept(messages, batch, nil, stdout))
	}
	close(session.hungUp)
	defer time.AfterFunc(lastWords, session.stop).Stop()
	running.Wait()
	return lines.Err()
}
