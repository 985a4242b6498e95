package approval

import (
	"context"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

const maxReason = 300

// revived is a plan's command, prepared again under the rights that both parties have now.
type revived struct {
	command *command.Command
	call    command.Call
	task    command.Task
}

var errProposerLostRights = command.BadRequest("the agent that proposed this, or its owner, may no longer do it")

// forDecision loads a plan that waits for the caller's decision.
func (p *Plans) forDecision(ctx context.Context, caller command.Caller, id string) (viewer, plan, error) {
	who, err := p.view(ctx, caller)
	if err != nil {
		return who, plan{}, err
	}
	n, err := p.load(ctx, who, id)
	switch {
	case err != nil:
	case !n.decidable:
		err = command.ErrNotFound
	case n.status != waiting:
		err = errDecided
	}
	return who, n, err
}

// proposer returns the plan's agent and its command, if it may still call it.
func (p *Plans) proposer(ctx context.Context, n plan) (command.Caller, *command.Command, error) {
	var allowed []*command.Command
	agent, err := p.CallerOf(ctx, n.credentialID)
	if err == nil {
		allowed, err = p.Allowed(ctx, agent)
	}
	if err != nil && !isFinal(err) {
		return agent, nil, err
	}
	for _, cmd := range allowed {
		if cmd.ID == n.command {
			return agent, cmd, nil
		}
	}
	return agent, nil, errProposerLostRights
}

func (p *Plans) revive(ctx context.Context, who viewer, n plan, password string) (r revived, err error) {
	agent, cmd, err := p.proposer(ctx, n)
	if err != nil {
		return r, err
	}
	input, err := p.Key.Open(inputAt(n.id), n.sealedInput)
	if err != nil {
		return r, err
	}
	r.command = cmd
	r.call = command.Call{
		Caller: who.Caller,
		Input:  input,
		Plan:   &command.PlanRun{ID: n.id, Proposer: agent, Password: password},
		// The stored input has no masks left.
		Unmask: func(context.Context, *command.Field, jsontext.Value) (jsontext.Value, error) { return nil, nil },
	}
	r.task, err = cmd.Prepare(ctx, r.call)
	return r, err
}

// isFinal reports whether err is a refusal that trying again would not lift.
func isFinal(err error) bool {
	return command.IsCallersFault(err) && command.AsError(err).RetryAfter == 0
}

type approveInput struct {
	ID          string `json:"id"`
	SeenVersion *int64 `json:"seen_version"`
	Password    string `json:"password"`
}

func (p *Plans) approve(ctx context.Context, caller command.Caller, in approveInput) (command.Task, error) {
	who, n, err := p.forDecision(ctx, caller, in.ID)
	if err != nil {
		return command.Task{}, err
	}
	if in.Password != "" && !n.passwordSeen {
		return command.Task{}, command.BadRequest("password is only for a plan that adds an account")
	}
	if in.SeenVersion != nil {
		n.version = *in.SeenVersion
	}
	r, obstacle := p.revive(ctx, who, n, in.Password)
	// A refusal of the approver's own password is no fault of the plan.
	if obstacle != nil && (!isFinal(obstacle) || in.Password != "" && r.command != nil) {
		return command.Task{}, obstacle
	}
	return command.Task{Run: func(ctx context.Context) (result command.Result, err error) {
		now := p.Now().UnixMilli()
		// Ending the plan comes first: of concurrent approvals, only one gets past it.
		// The savepoint reopens the plan if its command is refused.
		err = p.DB.Write(ctx, func(ctx context.Context) (err error) {
			if err := p.end(ctx, n, ending{status: approved, decider: caller.User, at: now}); err != nil {
				return err
			}
			if obstacle != nil {
				return obstacle
			}
			result, err = p.carryOut(ctx, who, n, r)
			return err
		})
		refusal := command.AsError(err)
		if !isFinal(err) || refusal == errDecided || refusal == command.ErrNotFound || refusal.Status == http.StatusPreconditionFailed {
			return result, err
		}
		failure := ending{status: failed, decider: caller.User, failure: refusal.Code, detail: n.explain(refusal), at: now}
		if err := p.end(ctx, n, failure); err != nil {
			return result, err
		}
		return result, store.Keep(refusal)
	}}, nil
}

// carryOut checks target and rights within the transaction, and runs the command.
func (p *Plans) carryOut(ctx context.Context, who viewer, n plan, r revived) (command.Result, error) {
	agent, _, err := p.proposer(ctx, n)
	if err != nil {
		return command.Result{}, err
	}
	r.call.Plan.Proposer = agent
	var proposal *command.Proposal
	if r.task.Preview != nil {
		proposal, err = r.task.Preview(ctx)
	}
	switch {
	case proposal == nil && err == nil:
		// It needed approval when it was proposed, so the record is not what it was.
		err = command.BadRequest("the record has changed, and this plan no longer makes the step it proposed")
	case proposal == nil:
	case proposal.Version != n.version:
		err = stale(proposal.Version)
	case !who.holdsAll(proposal.Groups):
		err = command.ErrNotFound
	case proposal.Transition != nil && proposal.Transition.Group != "" && !agent.Holds(proposal.Transition.Group):
		err = errProposerLostRights
	}
	if err != nil {
		return command.Result{}, err
	}
	// The history names the record as it was approved, also once it is gone.
	if _, err := p.DB.Exec(ctx, "UPDATE plans SET sealed_title = $2, runs = $3, destructive = $4 WHERE id = $1",
		n.id, p.Key.Seal(titleAt(n.id), []byte(title(proposal))), runs(proposal), proposal.Destructive); err != nil {
		return command.Result{}, err
	}
	return p.Run(ctx, r.command, r.call, r.task)
}

func stale(version int64) error {
	refusal := command.Refuse(http.StatusPreconditionFailed, "precondition_failed", "the record has changed since this plan was last seen")
	refusal.Hint = "Look at it again with plan.get, then send its seen_version to plan.approve."
	refusal.CurrentVersion = &version
	return refusal
}

type rejectInput struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

func (p *Plans) reject(ctx context.Context, caller command.Caller, in rejectInput) (command.Task, error) {
	if utf8.RuneCountInString(in.Reason) > maxReason || strings.ContainsRune(in.Reason, 0) {
		return command.Task{}, command.BadRequest("reason must be text of at most %d characters", maxReason)
	}
	who, n, err := p.forDecision(ctx, caller, in.ID)
	return answer(func(ctx context.Context) (row, error) {
		if err := p.end(ctx, n, ending{status: rejected, decider: caller.User, reason: in.Reason, at: p.Now().UnixMilli()}); err != nil {
			return row{}, err
		}
		ended, err := p.load(ctx, who, n.id)
		if err != nil {
			return row{}, err
		}
		return p.row(ended)
	}), err
}
