package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

const maxPage = 50

// progress is the part of a plan that its agent may read.
type progress struct {
	ID        string  `json:"id"`
	Command   string  `json:"command"`
	RecordID  *string `json:"record_id"`
	Status    string  `json:"status"`
	CreatedAt string  `json:"created_at"`
	ExpiresAt string  `json:"expires_at"`
	DecidedAt *string `json:"decided_at"`
	Reason    *string `json:"reason"`
	Failure   *string `json:"failure"`
}

// row is a plan as people see it.
type row struct {
	progress
	Model  string `json:"model"`
	Action string `json:"action"`
	// Runs is the action that the approval is for: an update runs one by moving a state.
	Runs          string  `json:"runs"`
	RecordTitle   string  `json:"record_title"`
	FailureDetail string  `json:"failure_detail,omitzero"`
	Proposer      string  `json:"proposer"`
	TokenLabel    string  `json:"token_label,omitzero"`
	Owner         string  `json:"owner"`
	DecidedBy     *string `json:"decided_by"`
	Destructive   bool    `json:"destructive"`
	CanApprove    bool    `json:"can_approve"`
	CanReject     bool    `json:"can_reject"`
	PasswordSeen  bool    `json:"password_seen,omitzero"`
}

func (n plan) progress() progress {
	stamp := func(at int64) string { return time.UnixMilli(at).UTC().Format(time.RFC3339) }
	shown := progress{
		ID: n.id, Command: n.command, RecordID: command.OrNull(n.recordID), Status: n.status,
		CreatedAt: stamp(n.createdAt), ExpiresAt: stamp(n.expiresAt), Reason: n.reason, Failure: n.failure,
	}
	if n.decidedAt != nil {
		shown.DecidedAt = new(stamp(*n.decidedAt))
	}
	return shown
}

func (n plan) explainFailure() string {
	switch {
	case n.failure == nil || n.failureDetail != "":
		return n.failureDetail
	case *n.failure == revoked:
		return "the token or app that proposed this was revoked, or expired, before anybody decided"
	default: // Earlier releases kept only the code.
		return "the change was refused when it was approved"
	}
}

// explain words a refusal for the person who decides, who knows the record by its title.
func (n plan) explain(refusal *command.Error) string {
	if refusal.Message == "no "+n.model+" "+n.recordID {
		return "the " + strings.ReplaceAll(n.model, "_", " ") + " no longer exists"
	}
	return refusal.Message
}

func (p *Plans) row(n plan) (row, error) {
	title, err := p.Key.Open(titleAt(n.id), n.sealedTitle)
	open := n.decidable && n.status == waiting
	action := strings.TrimPrefix(n.command, n.model+".")
	return row{
		progress: n.progress(), Model: n.model, Action: action, Runs: cmp.Or(n.runs, action), FailureDetail: n.explainFailure(),
		RecordTitle: string(title), Proposer: command.Caller{Kind: command.AgentToken, User: n.owner}.Actor(), Owner: n.owner,
		TokenLabel: n.tokenLabel, DecidedBy: n.decidedBy, Destructive: n.destructive, CanApprove: open, CanReject: open, PasswordSeen: n.passwordSeen,
	}, err
}

type listInput struct {
	State    string `json:"state"`
	Model    string `json:"model"`
	RecordID string `json:"record_id"`
	Mine     bool   `json:"mine"`
	Limit    *int64 `json:"limit"`
	Offset   int64  `json:"offset"`
}

type page struct {
	Rows  []row `json:"rows"`
	Total int64 `json:"total"`
}

func (p *Plans) list(ctx context.Context, caller command.Caller, in listInput) (command.Task, error) {
	if in.Limit == nil {
		in.Limit = new(int64(maxPage))
	}
	switch {
	case in.State != "" && in.State != waiting && in.State != "decided":
		return command.Task{}, command.BadRequest("state must be waiting or decided")
	case *in.Limit < 1 || *in.Limit > maxPage:
		return command.Task{}, command.BadRequest("limit must be from 1 to %d", maxPage)
	case in.Offset < 0:
		return command.Task{}, command.BadRequest("offset must be 0 or more")
	case strings.ContainsRune(in.Model+in.RecordID, 0):
		return command.Task{}, command.BadRequest("model and record_id must not contain the NUL character")
	}
	who, err := p.view(ctx, caller)
	return answer(func(ctx context.Context) (found page, err error) {
		err = p.DB.Snapshot(ctx, func(ctx context.Context) (err error) {
			found, err = p.page(ctx, who, in)
			return err
		})
		return found, err
	}), err
}

func (p *Plans) page(ctx context.Context, who viewer, in listInput) (found page, err error) {
	args := store.Args{waiting}
	where, order := "p.status = $1", "p.created_at, p.id"
	if in.State == "decided" {
		where, order = "p.status <> $1", "p.decided_at DESC, p.id DESC"
	}
	where += " AND " + who.sees(&args, p.Now())
	if in.Model != "" {
		where += " AND p.model = " + args.Add(in.Model)
	}
	if in.RecordID != "" {
		where += " AND p.record_id = " + args.Add(in.RecordID)
	}
	if in.Mine {
		where += " AND p.owner_id = " + args.Add(who.AccountID)
	}
	if err := p.DB.QueryRow(ctx, "SELECT COUNT(*) FROM plans p WHERE "+where, args...).Scan(&found.Total); err != nil {
		return found, err
	}
	rest := where + " ORDER BY " + order + " LIMIT " + args.Add(*in.Limit) + " OFFSET " + args.Add(in.Offset)
	plans, err := p.query(ctx, who, rest, args)
	if err != nil {
		return found, err
	}
	for _, n := range plans {
		shown, err := p.row(n)
		if err != nil {
			return found, err
		}
		found.Rows = append(found.Rows, shown)
	}
	return found, nil
}

type counts struct {
	// Waiting counts all that the caller sees, MineWaiting those of their own agents.
	Waiting     int64 `json:"waiting"`
	MineWaiting int64 `json:"mine_waiting"`
	// CanDecide is set when the caller holds a command that agents can only propose.
	CanDecide bool `json:"can_decide"`
}

func (p *Plans) count(ctx context.Context, caller command.Caller, _ struct{}) (command.Task, error) {
	who, err := p.view(ctx, caller)
	return answer(func(ctx context.Context) (counted counts, err error) {
		commands, err := p.Allowed(ctx, caller)
		if err != nil {
			return counted, err
		}
		counted.CanDecide = who.mayDecide && slices.ContainsFunc(commands, func(c *command.Command) bool { return c.NeedsApproval })
		args := store.Args{waiting, who.AccountID}
		sees := who.sees(&args, p.Now())
		err = p.DB.QueryRow(ctx, "SELECT COUNT(*), COUNT(*) FILTER (WHERE p.owner_id = $2) FROM plans p WHERE p.status = $1 AND "+sees,
			args...).Scan(&counted.Waiting, &counted.MineWaiting)
		return counted, err
	}), err
}
