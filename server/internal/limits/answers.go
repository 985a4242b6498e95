package limits

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"example.com/mcpconform/server/internal/command"
)

// These count bytes of records. An answer takes up to five times as much memory while it is
// encoded, and three times as much until the client has read it.
const (
	// MaxAnswer bounds one answer: a limit on rows alone does not bound memory.
	MaxAnswer = 16 << 20
	// answerRoom bounds all large answers together. It is the least in which the largest fits.
	answerRoom = MaxAnswer * 3 / 2
	// smallAnswer needs no room: the limit on connections bounds all such answers together.
	smallAnswer = 32 << 10
)

// Answers bounds the memory of the answers that a process is making or sending. A credential
// may hold twice what it leaves free, so clients that stop reading cannot take it all.
type Answers struct {
	mu           sync.Mutex
	total        int
	byCredential map[string]int
}

// Answer is the room of one request.
type Answer struct {
	answers      *Answers
	credentialID string
	size, held   int
	// settled is the size of the request's earlier calls, whose results stay.
	settled int
}

type answerKey struct{}

// Begin returns a new answer, and a context that carries it. End it once it is sent.
func (a *Answers) Begin(ctx context.Context) (context.Context, *Answer) {
	answer := &Answer{answers: a}
	return context.WithValue(ctx, answerKey{}, answer), answer
}

var errNoRoom = &command.Error{
	Status: http.StatusServiceUnavailable, Code: "busy", Applied: "none", RetryAfter: time.Second,
	Message: "too many large answers are under way",
	Hint:    "Read the answers that you have asked for, lower limit, or try again in a moment.",
}

// AnswerIn returns the answer that ctx carries. Outside an HTTP request it is nil, which has no bound.
func AnswerIn(ctx context.Context) *Answer {
	answer, _ := ctx.Value(answerKey{}).(*Answer)
	return answer
}

// Grow adds size bytes. It refuses instead of waiting, since its caller may hold a connection
// to the database. A refusal at once gives back what the call has taken, so that of several calls
// that grow side by side, not all are refused.
func (a *Answer) Grow(credentialID string, size int) error {
	if a == nil {
		return nil
	}
	// A request that makes several calls must fit while it is alone.
	grown := min(a.size+size, MaxAnswer)
	if grown > smallAnswer {
		a.credentialID = cmp.Or(a.credentialID, credentialID)
		if !a.take(grown) {
			a.size = a.settled
			return errNoRoom
		}
	}
	a.size = grown
	return nil
}

// Settle marks the end of a call whose result is part of the answer.
func (a *Answer) Settle() {
	if a != nil {
		a.settled = a.size
	}
}

func (a *Answer) take(size int) bool {
	all, more := a.answers, size-a.held
	all.mu.Lock()
	defer all.mu.Unlock()
	own, free := all.byCredential[a.credentialID]+more, answerRoom-all.total-more
	fits := own <= 2*free
	if !fits {
		size = min(a.held, a.settled)
	}
	a.hold(size)
	return fits
}

// hold needs the lock of all answers.
func (a *Answer) hold(size int) {
	all, more := a.answers, size-a.held
	if all.byCredential == nil {
		all.byCredential = map[string]int{}
	}
	a.held, all.total = size, all.total+more
	if all.byCredential[a.credentialID] += more; all.byCredential[a.credentialID] == 0 {
		delete(all.byCredential, a.credentialID)
	}
}

// End gives the room back.
func (a *Answer) End() {
	if a.held == 0 {
		return
	}
	a.answers.mu.Lock()
	defer a.answers.mu.Unlock()
	a.hold(0)
}
