// Package approval keeps what agents propose until a person decides, and runs it at most once.
package approval

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/masking"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

const (
	waitsFor    = 7 * 24 * time.Hour
	readableFor = 30 * 24 * time.Hour
	// maxWaiting is per credential.
	maxWaiting = 100
)

// A plan waits, then ends in one of the other statuses.
const (
	waiting  = "waiting"
	approved = "approved"
	rejected = "rejected"
	failed   = "failed"
	expired  = "expired"
)

// Plans is the approval loop.
type Plans struct {
	DB       *store.DB
	Key      *secret.Key
	Now      func() time.Time
	Security command.SecurityLog
	Vaults   *masking.Vaults

	// CallerOf returns a credential's caller as it is now, or a refusal if it no longer works.
	CallerOf func(ctx context.Context, credentialID string) (command.Caller, error)
	// MayDecide is false for an account whose password an agent has seen.
	MayDecide func(ctx context.Context, accountID string) (bool, error)
	// Allowed returns the commands that the caller may call.
	Allowed func(ctx context.Context, caller command.Caller) ([]*command.Command, error)
	// Run carries out an approved task.
	Run func(ctx context.Context, cmd *command.Command, call command.Call, task command.Task) (command.Result, error)
	// Instruction tells an agent what to do about a plan that waits.
	Instruction func(planID string) string
}

// plan is a stored row, as read for one viewer.
type plan struct {
	id, credentialID, owner    string
	command, model, recordID   string
	sealedTitle, sealedInput   []byte
	version                    int64
	destructive, passwordSeen  bool
	status                     string
	createdAt, expiresAt       int64
	decidedAt                  *int64
	decidedBy, reason, failure *string
	runs, failureDetail        string
	// tokenLabel is empty once the credential has been swept.
	tokenLabel string
	// decidable is set when the viewer is one of the plan's deciders.
	decidable bool
}

// viewer is a caller who asks about plans.
type viewer struct {
	command.Caller
	mayDecide bool
}

// view brings the plans up to date, and finds out whether the caller may decide any.
func (p *Plans) view(ctx context.Context, caller command.Caller) (viewer, error) {
	who := viewer{Caller: caller}
	err := p.settle(ctx)
	if err == nil && !caller.IsAgent() {
		who.mayDecide, err = p.MayDecide(ctx, caller.AccountID)
	}
	return who, err
}

// decides is the SQL condition under which the viewer is a decider of plan p.
func (v viewer) decides(args *store.Args) string {
	switch {
	case !v.mayDecide || len(v.Groups) == 0:
		return "FALSE"
	case v.Holds(command.AdminGroup):
		return "TRUE"
	}
	held := make([]string, len(v.Groups))
	for i, group := range v.Groups {
		held[i] = args.Add(group)
	}
	return "NOT EXISTS (SELECT 1 FROM plan_groups g WHERE g.plan_id = p.id AND g.group_name NOT IN (" + strings.Join(held, ",") + "))"
}

// sees is the SQL condition under which the viewer may know of plan p.
func (v viewer) sees(args *store.Args, now time.Time) string {
	recent := "(p.decided_at IS NULL OR p.decided_at > " + args.Add(now.Add(-readableFor).UnixMilli()) + ")"
	if v.IsAgent() {
		return recent + " AND p.credential_id = " + args.Add(v.CredentialID)
	}
	return recent + " AND (p.owner_id = " + args.Add(v.AccountID) + " OR " + v.decides(args) + ")"
}

func (v viewer) holdsAll(groups []string) bool {
	return !slices.ContainsFunc(groups, func(group string) bool { return !v.Holds(group) })
}

// query reads plans. rest is the SQL after WHERE.
func (p *Plans) query(ctx context.Context, who viewer, rest string, args store.Args) ([]plan, error) {
	decides := who.decides(&args)
	return store.All(ctx, p.DB, func(row store.Scanner) (n plan, err error) {
		err = row.Scan(&n.id, &n.credentialID, &n.owner, &n.command, &n.model, &n.recordID,
			&n.sealedTitle, &n.sealedInput, &n.version, &n.destructive, &n.passwordSeen, &n.status,
			&n.createdAt, &n.expiresAt, &n.decidedAt, &n.decidedBy, &n.reason, &n.failure,
			&n.runs, &n.failureDetail, &n.tokenLabel, &n.decidable)
		return n, err
	}, `SELECT p.id, p.credential_id, a.name, p.command, p.model, p.record_id,
			p.sealed_title, p.sealed_input, p.version, p.destructive, p.password_seen, p.status,
			p.created_at, p.expires_at, p.decided_at, p.decided_by, p.reason, p.failure, p.runs, COALESCE(p.failure_detail, ''),
			COALESCE((SELECT c.label FROM credentials c WHERE c.id = p.credential_id), ''), `+decides+`
		FROM plans p JOIN accounts a ON a.id = p.owner_id WHERE `+rest, args...)
}

// load reads a plan that the viewer may know of.
func (p *Plans) load(ctx context.Context, who viewer, id string) (plan, error) {
	if id == "" {
		return plan{}, command.BadRequest("id is required")
	}
	if strings.ContainsRune(id, 0) {
		return plan{}, command.ErrNotFound
	}
	var args store.Args
	where := "p.id = " + args.Add(strings.ToLower(id)) + " AND " + who.sees(&args, p.Now())
	found, err := p.query(ctx, who, where, args)
	if err != nil {
		return plan{}, err
	}
	if len(found) == 0 {
		return plan{}, command.ErrNotFound
	}
	return found[0], nil
}
