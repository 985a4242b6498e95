package submissions_test

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
	"example.com/mcpconform/server/internal/submissions"
)

func answering(text string, final bool) submissions.Serve {
	return func(context.Context) ([]byte, bool) { return []byte(text), final }
}

func send(ctx context.Context, s *submissions.Store, serve submissions.Serve) (string, error) {
	answer, _, err := s.Once(ctx, "form", serve)
	return string(answer), err
}

func TestARepeatAtAnotherProcessWaitsForAnAbandonedFirst(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g := NewWithT(t)
		one, other := &submissions.Store{DB: db, Now: time.Now}, &submissions.Store{DB: db, Now: time.Now}
		request, abandon := context.WithCancel(t.Context())
		defer abandon()
		repeat := make(chan string, 1)
		g.Expect(send(request, one, func(ctx context.Context) ([]byte, bool) {
			abandon()
			go func() {
				answer, _ := send(t.Context(), other, answering("served again", true))
				repeat <- answer
			}()
			g.Consistently(repeat, 100*time.Millisecond).ShouldNot(Receive())
			g.Expect(ctx.Err()).NotTo(HaveOccurred())
			return []byte("a new token"), true
		})).To(Equal("a new token"))
		g.Expect(<-repeat).To(Equal("a new token"))

		var stored []byte
		g.Expect(db.QueryRow(t.Context(), "SELECT sealed_answer FROM submissions").Scan(&stored)).To(Succeed())
		g.Expect(string(stored)).To(And(Not(BeEmpty()), Not(ContainSubstring("token"))))
	})
}

func TestOnlyAFinalAnswerIsKeptAndNotForLong(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, ctx, now := NewWithT(t), t.Context(), time.UnixMilli(1_000_000)
		forms := &submissions.Store{DB: db, Now: func() time.Time { return now }}
		count := func(what string) (n int, err error) {
			err = db.QueryRow(ctx, "SELECT COUNT("+what+") FROM submissions").Scan(&n)
			return n, err
		}
		g.Expect(send(ctx, forms, answering("busy", false))).To(Equal("busy"))
		long := strings.Repeat("x", 32<<10+1)
		g.Expect(send(ctx, forms, answering(long, true))).To(Equal(long))
		g.Expect(count("*")).To(BeZero())
		g.Expect(send(ctx, forms, answering("done", true))).To(Equal("done"))
		g.Expect(send(ctx, forms, answering("done twice", true))).To(Equal("done"))

		now = now.Add(10 * time.Minute)
		g.Expect(forms.Sweep(ctx)).To(Succeed())
		g.Expect(count("sealed_answer")).To(BeZero())
		g.Expect(send(ctx, forms, answering("done twice", true))).Error().To(MatchError(submissions.ErrAnswerGone))

		now = now.Add(12 * time.Hour)
		g.Expect(forms.Sweep(ctx)).To(Succeed())
		g.Expect(count("*")).To(BeZero())
	})
}
