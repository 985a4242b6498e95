package approval

import (
	"context"
	"net/http"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

// ending is how a plan stops waiting. Without a decider, time or a revocation ended it.
type ending struct {
	status, decider, reason string
	// failure is an error's code, and detail its message.
	failure, detail string
	at              int64
}

// revoked is the failure of a plan whose credential has ended.
const revoked = "revoked"

var errDecided = command.Refuse(http.StatusConflict, "already_decided", "this plan is no longer waiting")

// end closes a plan that is still waiting, and returns errDecided otherwise.
func (p *Plans) end(ctx context.Context, n plan, e ending) error {
	changed, err := p.DB.Exec(ctx, `
		UPDATE plans SET status = $1, decided_at = $2, decided_by = $3, reason = $4, failure = $5, failure_detail = $8,
			sealed_input = NULL, sealed_target = NULL
		WHERE id = $6 AND status = $7`,
		e.status, e.at, command.OrNull(e.decider), command.OrNull(e.reason), command.OrNull(e.failure), n.id, waiting, command.OrNull(e.detail))
	if err != nil {
		return err
	}
	if changed == 0 {
		return errDecided
	}
	actor := e.decider
	if actor == "" {
		actor = "server"
	}
	return p.log(ctx, n, e.status, actor)
}

func (p *Plans) log(ctx context.Context, n plan, what, actor string) error {
	return p.Security(ctx, command.SecurityEvent{
		User: n.owner, Kind: "plan_" + what, Actor: actor, Detail: n.command + ", plan " + n.id,
	})
}

// settle ends the plans that have waited too long or whose credential has ended. It runs
// before anyone looks, so nothing that revokes a credential needs to know about plans.
func (p *Plans) settle(ctx context.Context) error {
	type overdue struct {
		plan
		ending
	}
	now := p.Now().UnixMilli()
	found, err := store.All(ctx, p.DB, func(row store.Scanner) (o overdue, err error) {
		var credentialEnds int64
		err = row.Scan(&o.id, &o.command, &o.owner, &o.expiresAt, &credentialEnds)
		o.ending = ending{status: expired, at: o.expiresAt}
		if credentialEnds < o.expiresAt {
			o.ending = ending{status: failed, failure: revoked, at: credentialEnds}
		}
		return o, err
	}, `SELECT p.id, p.command, a.name, p.expires_at, COALESCE(c.revoked_at, c.expires_at, $2)
		FROM plans p JOIN accounts a ON a.id = p.owner_id LEFT JOIN credentials c ON c.id = p.credential_id
		WHERE p.status = $1 AND (p.expires_at <= $2 OR c.id IS NULL OR c.revoked_at IS NOT NULL OR c.expires_at <= $2)`,
		waiting, now)
	if err != nil {
		return err
	}
	for _, o := range found {
		err := p.DB.Write(ctx, func(ctx context.Context) error { return p.end(ctx, o.plan, o.ending) })
		if err != nil && command.AsError(err) != errDecided {
			return err
		}
	}
	return nil
}

// Sweep ends overdue plans and deletes those that are no longer readable.
func (p *Plans) Sweep(ctx context.Context) error {
	if err := p.settle(ctx); err != nil {
		return err
	}
	_, err := p.DB.Exec(ctx, "DELETE FROM plans WHERE decided_at <= $1", p.Now().Add(-readableFor).UnixMilli())
	return err
}
