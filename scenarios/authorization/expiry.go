package authorization

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

const (
	expiredID = "oauth.rs.expired"
	// rounding is what a server that counts whole seconds may add to a token's life.
	rounding = time.Second
	// expiryRetry is the pause between two tries with a token that has expired.
	expiryRetry = 5 * time.Second
	// briefWait fits within the default time limit of a run.
	briefWait = 5 * time.Minute
)

// ageingToken grows old while the other scenarios run.
type ageingToken struct {
	grant
	// lasted says whether it still worked shortly before its expiry. Another check may have ended it.
	lasted chan bool
}

func expiry(s *suite) {
	s.once(expiredID, "refuses a token that has expired", func(p *probe) {
		p.guarded()
		knock, late := p.outlive(p.tokenToAge())
		if knock.Admitted() {
			allowed := p.advice("clock-skew", "; --clock-skew allows for more", "")
			harness.Broken(fmt.Sprintf("401 for a token that expired %v ago%s", late, allowed), knock)
		}
		if p.stillAdmits(); knock.Status != http.StatusUnauthorized {
			harness.Broken("401 for an expired token", knock)
		}
		harness.Note("refused %v after it expired", late)
	})
}

// outlive presents a token from its expiry on, until it is refused or no clock could be that wrong.
func (p *probe) outlive(g grant) (knock login.Knock, late time.Duration) {
	skew := p.session().ClockSkew
	for p.pause(time.Until(g.expiry()) + rounding); ; p.pause(min(expiryRetry, skew+rounding-late)) {
		late = time.Since(g.expiry())
		if knock = p.knock(login.Bearer(g.Access)); !knock.Admitted() || late >= skew+rounding {
			return knock, late.Truncate(time.Second)
		}
	}
}

// tokenToAge returns a token that works for as long as it should, and whose life can be waited out.
func (p *probe) tokenToAge() grant {
	switch life := lifetime(p.signedIn().Tokens); {
	case life == 0:
		harness.Untested("", "the server does not say when its tokens expire")
	case life > p.session().ExpiryWait:
		harness.Untested(p.expiryRemedy(life), "access tokens last %v", life)
	}
	if token := p.startAgeing(); token != nil {
		select {
		case lasted := <-token.lasted:
			if lasted {
				return token.grant
			}
		case <-p.ctx.Done():
			harness.Try(context.Cause(p.ctx))
		}
	}
	if attempt, err := p.session().SignIn(p.asControl().ctx, p.firstClient()); err == nil {
		return p.working(received(attempt.Tokens))
	}
	// A person who signs in by hand does so once.
	return p.working(p.renewAgain())
}

func (p *probe) expiryRemedy(life time.Duration) string {
	remedy := "have the server issue tokens for a minute"
	if life > login.MaxExpiryWait {
		return remedy
	}
	remedy += ", or " + p.advice("expiry-wait", "wait with --expiry-wait ", "allow a wait of ") + life.String()
	if life > briefWait {
		remedy += "; raise --max-time for that"
	}
	return remedy
}

// startAgeing signs in for the token of oauth.rs.expired, if that check will run and wait. It ends
// no scenario: where it returns nil, that check finds the reason.
func (p *probe) startAgeing() *ageingToken {
	token, _ := p.ageing.Do(func() (*ageingToken, error) {
		session, ctx := p.target.SignIn, p.asControl().ctx
		if session == nil || !harness.Checks(expiredID).MatchesLabelFilter(ginkgo.GinkgoLabelFilter()) {
			return nil, nil
		}
		first, err := session.First(ctx)
		if life := lifetime(first.Tokens); err != nil || life == 0 || life > session.ExpiryWait {
			return nil, err
		}
		attempt, err := session.SignIn(ctx, p.firstClient())
		if err != nil {
			return nil, err
		}
		token := &ageingToken{received(attempt.Tokens), make(chan bool, 1)}
		life := lifetime(token.Tokens)
		time.AfterFunc(life-min(life*3/4, 3*time.Second), func() {
			// Not the scenario's context: this belongs to the evidence of none.
			knock, err := session.Knock(context.Background(), "", login.Bearer(token.Access))
			token.lasted <- err == nil && knock.Admitted()
		})
		return token, nil
	})
	return token
}
