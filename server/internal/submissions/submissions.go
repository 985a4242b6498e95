// Package submissions serves a form once, however often and at whichever process a browser sends it.
package submissions

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

const (
	// answerLifetime is how long a repeat gets the first answer, which may show a secret.
	answerLifetime = 10 * time.Minute
	// patience is how long a first submission may go unanswered before its process is presumed dead.
	patience     = time.Minute
	storeTimeout = 10 * time.Second
	pollEvery    = 50 * time.Millisecond
	// maxAnswer has room for every answer that reports a success. A larger one is a long page shown
	// again with a refusal, and a repeat is served anew.
	maxAnswer = 32 << 10
)

// PerSender bounds, with maxAnswer, what one account or network address can make the database keep.
var PerSender = limits.Rate{Count: 600, Window: answerLifetime}

// ErrAnswerGone refuses a repeat whose first answer is too old, or was never stored.
var ErrAnswerGone = &command.Error{
	Status: http.StatusConflict, Code: "already_sent",
	Message: "This form has been sent before, so nothing was done this time.",
	Hint:    "Its answer can no longer be shown. See whether it took effect before you fill it in again.",
}

// Store remembers submissions for as long as the sign-in that sent them can last.
type Store struct {
	DB      *store.DB
	Now     func() time.Time
	Limiter *limits.Limiter
}

// Count refuses a form from an account that has sent too many. It belongs within Serve, so that
// a repeat is neither counted nor refused.
func (s *Store) Count(ctx context.Context, accountID string) error {
	wait, err := s.Limiter.Take(ctx, "forms "+accountID, PerSender)
	if err != nil || wait == 0 {
		return err
	}
	return command.RateLimited(wait, "nothing was done: this account has sent %d forms within ten minutes; try again in %s",
		PerSender.Count, max(time.Second, wait.Round(time.Second)))
}

// Serve produces a form's answer. It reports false for one that sending the form again might improve.
type Serve func(ctx context.Context) (answer []byte, final bool)

// Once calls serve for the first submission of a form, and gives a repeat the same answer.
// form must hold a secret of the browser: it is all that opens the answer.
func (s *Store) Once(ctx context.Context, form string, serve Serve) (answer []byte, repeated bool, err error) {
	key, err := secret.ParseKey(secret.Hash(form))
	if err != nil {
		return nil, false, err
	}
	id := key.Fingerprint([]byte("submission"))
	for {
		claimed, err := s.DB.Exec(ctx, "INSERT INTO submissions (id, sent_at) VALUES ($1, $2) ON CONFLICT DO NOTHING", id, s.Now().UnixMilli())
		if err != nil {
			return nil, false, err
		}
		if claimed == 1 {
			answer, err := s.first(ctx, id, key, serve)
			return answer, false, err
		}
		sealed, err := s.await(ctx, id)
		if store.IsMissing(err) {
			continue // The first answer was not final.
		}
		if err != nil {
			return nil, true, err
		}
		answer, err := key.Open(id, sealed)
		return answer, true, err
	}
}

// first outlives its request, which a browser abandons at the second click. It returns the
// answer even with an error, which then only says that a repeat will not get it.
func (s *Store) first(ctx context.Context, id string, key *secret.Key, serve Serve) ([]byte, error) {
	detached := context.WithoutCancel(ctx)
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(patience)
	}
	serving, cancel := context.WithDeadline(detached, deadline)
	defer cancel()
	answer, final := serve(serving)

	storing, cancel := context.WithTimeout(detached, storeTimeout)
	defer cancel()
	if !final || len(answer) > maxAnswer {
		_, err := s.DB.Exec(storing, "DELETE FROM submissions WHERE id = $1", id)
		return answer, err
	}
	_, err := s.DB.Exec(storing, "UPDATE submissions SET sealed_answer = $2 WHERE id = $1", id, key.Seal(id, answer))
	return answer, err
}

// await returns the sealed answer once there is one, or store.ErrNoRows if the submission is withdrawn.
func (s *Store) await(ctx context.Context, id string) (sealed []byte, err error) {
	for {
		var sentAt int64
		if err := s.DB.QueryRow(ctx, "SELECT sent_at, sealed_answer FROM submissions WHERE id = $1", id).Scan(&sentAt, &sealed); err != nil {
			return nil, err
		}
		switch age := s.Now().Sub(time.UnixMilli(sentAt)); {
		case age >= answerLifetime, sealed == nil && age >= patience:
			return nil, ErrAnswerGone
		case sealed != nil:
			return sealed, nil
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Sweep drops the answers that are too old to show, and the submissions that can no longer be repeated.
func (s *Store) Sweep(ctx context.Context) error {
	now := s.Now()
	_, answers := s.DB.Exec(ctx, "UPDATE submissions SET sealed_answer = NULL WHERE sent_at <= $1 AND sealed_answer IS NOT NULL",
		now.Add(-answerLifetime).UnixMilli())
	_, rows := s.DB.Exec(ctx, "DELETE FROM submissions WHERE sent_at <= $1", now.Add(-identity.SignInLifetime).UnixMilli())
	return errors.Join(answers, rows)
}
