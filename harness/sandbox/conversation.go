package sandbox

import (
	"slices"
	"sync"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
)

// snapshot is the sandbox at one moment. Its exchanges are as sent: pass them through secrets.
type snapshot struct {
	state
	clientcheck.Conversation
	// clients hold the exchanges before Clear too, without which the later ones cannot be judged.
	clients []clientcheck.Client
	secrets *wire.Secrets
	// forgotten counts the exchanges since Clear that the recorder had no room for.
	forgotten int
}

func (s *Sandbox) snapshot() snapshot {
	now := snapshot{state: s.current()}
	now.Conversation, now.secrets = s.secrets.read(&s.recorder)
	now.secrets.Add("token", now.token)
	now.secrets.Add("password", s.Password)
	now.Cleared = now.cleared
	now.clients = now.ByClient()
	now.Exchanges = slices.DeleteFunc(now.Exchanges, func(e clientcheck.Exchange) bool { return e.Number <= now.cleared })
	if len(now.Exchanges) > 0 {
		now.forgotten = now.Exchanges[0].Number - now.cleared - 1
	}
	return now
}

// secretBook learns the secrets of each exchange once, so that labels stay the same from one look
// to the next. It begins anew whenever the recorder has turned over, which bounds it too.
type secretBook struct {
	mu      sync.Mutex
	secrets *wire.Secrets
	// learned holds the numbers of answered exchanges. began is the latest number when the book began.
	learned map[int]bool
	began   int
}

func (b *secretBook) read(recorder *clientcheck.Recorder) (clientcheck.Conversation, *wire.Secrets) {
	b.mu.Lock()
	defer b.mu.Unlock()
	conversation := recorder.Conversation()
	exchanges := conversation.Exchanges
	if len(exchanges) == 0 {
		return conversation, &wire.Secrets{}
	}
	if exchanges[0].Number > b.began {
		b.secrets, b.learned, b.began = &wire.Secrets{}, map[int]bool{}, exchanges[len(exchanges)-1].Number
	}
	for _, e := range exchanges {
		if !b.learned[e.Number] {
			b.secrets.Learn(e.Exchange)
			b.learned[e.Number] = !e.Answered.IsZero()
		}
	}
	return conversation, b.secrets
}

// Conversation returns the exchanges so far, with secrets replaced by labels such as [token-1].
func (s *Sandbox) Conversation() []wire.Exchange {
	now := s.snapshot()
	exchanges := make([]wire.Exchange, len(now.Exchanges))
	for i, e := range now.Exchanges {
		exchanges[i] = now.secrets.RedactExchange(e.Exchange)
	}
	return exchanges
}
