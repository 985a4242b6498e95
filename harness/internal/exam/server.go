package exam

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/obop"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/reference"
)

// server is the one of a single run.
type server struct {
	endpoint string
	recorder clientcheck.Recorder
	close    func() error
}

// serve starts a situation's server behind the recorder. It calls contacted on each request.
func (g *Grader) serve(ctx context.Context, key runKey, contacted func()) (_ *server, err error) {
	s, stage := &server{}, clientcheck.Stage{Revision: key.served, Stdio: key.stdio}
	var handler http.Handler
	// ready orders the writing of handler before the first request.
	ready := make(chan struct{})
	defer close(ready)
	entrance := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-ready
		contacted()
		handler.ServeHTTP(w, r)
	})
	var stop func() error
	if key.situation.NeedsObop() {
		s.endpoint, stop, err = g.startObop(ctx, entrance, &stage)
	} else {
		s.endpoint, stop, err = listen(ctx, entrance)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	s.close = func() error {
		cancel()
		return stop()
	}
	if handler = s.recorder.Front(key.situation.Serve(ctx, stage)); g.Front != nil {
		handler = g.Front(handler)
	}
	return s, nil
}

// startObop starts the reference server with the entrance at its address, and puts it on the stage.
func (g *Grader) startObop(ctx context.Context, entrance http.Handler, stage *clientcheck.Stage) (string, func() error, error) {
	var agent reference.Agent
	started, err := g.Lab.Start(ctx, reference.Options{
		Configure: func(config *reference.Config) { config.MCPRevisions = []string{string(stage.Revision)} },
		Front: func(behind http.Handler) http.Handler {
			stage.Obop = obop.Consent(behind, func() obop.Person { return obop.Person{Name: agent.Owner.Name, Password: agent.Owner.Password} })
			return entrance
		},
	})
	if err != nil {
		return "", nil, err
	}
	if agent, err = started.NewAgent(ctx, "crm.user"); err != nil {
		return "", nil, errors.Join(err, started.Close())
	}
	stage.Token, stage.Advance = agent.Token, started.Clock.Advance
	return started.Endpoint(), started.Close, nil
}

func listen(ctx context.Context, handler http.Handler) (string, func() error, error) {
	address, stop, err := obop.Listen(ctx, 0, handler, slog.DiscardHandler)
	return address + proxy.MCPPath, stop, err
}

// recording gives the server a moment to notice that the client has left.
func (s *server) recording() clientcheck.Conversation {
	const patience, pause = 200 * time.Millisecond, 5 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		recorded := s.recorder.Conversation()
		if waited >= patience || !slices.ContainsFunc(recorded.Exchanges, func(e clientcheck.Exchange) bool { return e.Answered.IsZero() }) {
			return recorded
		}
		time.Sleep(pause)
	}
}
