// Package dispatch is the one way to the data. Whatever the door, a call is authorized,
// unmasked, validated, proposed or run, audited and masked here.
package dispatch

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/masking"
	"example.com/mcpconform/server/internal/store"
)

// Options are the parts that a dispatcher works with.
type Options struct {
	DB *store.DB
	// Catalogue returns the installed modules, at the given version or a later one.
	Catalogue func(ctx context.Context, version int64) (*command.Catalogue, error)
	Vaults    *masking.Vaults
	Audit     command.AuditLog
	// Propose stores a plan within the transaction, and returns its id.
	Propose func(ctx context.Context, agent command.Caller, cmd *command.Command, input jsontext.Value, proposal *command.Proposal) (string, error)
}

// Dispatcher runs commands.
type Dispatcher struct {
	options Options
	fixed   []*command.Command
	views   atomic.Pointer[views]
	turns   *limits.Turns
}

// New returns a dispatcher that knows the modules' commands and obop.meta.
func New(options Options) *Dispatcher {
	// Half of the connections stay free for the reads that an index answers at once.
	d := &Dispatcher{options: options, turns: limits.NewTurns(options.DB.Readers() / 2)}
	d.Add(d.metaCommand())
	return d
}

// Add puts commands that no module declares into the catalogue, before the first call.
func (d *Dispatcher) Add(commands ...*command.Command) {
	d.fixed = append(d.fixed, commands...)
	d.views.Store(nil)
}

// Request is one call from a door.
type Request struct {
	Caller  command.Caller
	Command string
	// Input is valid JSON without duplicate names. Empty means {}.
	Input jsontext.Value
	Vault masking.Vault
}

// Call runs a command, or proposes it. A forbidden command is command.ErrNotFound, like an unknown one.
func (d *Dispatcher) Call(ctx context.Context, request Request) (command.Outcome, error) {
	outcome, err := d.call(ctx, request)
	if errors.Is(err, command.ErrCatalogueChanged) {
		request.Caller.CatalogueVersion = 0 // whichever is current
		return d.call(ctx, request)
	}
	return outcome, err
}

func (d *Dispatcher) call(ctx context.Context, request Request) (command.Outcome, error) {
	view, err := d.View(ctx, request.Caller)
	if err != nil {
		return command.Outcome{}, err
	}
	cmd := view.Command(request.Command)
	if cmd == nil {
		return command.Outcome{}, command.ErrNotFound
	}
	call := command.Call{
		Caller: request.Caller,
		Input:  request.Input,
		Unmask: func(ctx context.Context, field *command.Field, value jsontext.Value) (jsontext.Value, error) {
			return d.options.Vaults.Restore(ctx, request.Caller, request.Vault, view.labels, field, value)
		},
		Echoes: func(ctx context.Context, field *command.Field, record command.Record, position int, sent jsontext.Value) (bool, error) {
			return d.options.Vaults.Echoes(ctx, request.Caller, request.Vault, field, record, position, sent)
		},
	}
	if len(call.Input) == 0 {
		call.Input = jsontext.Value("{}")
	}
	if call.Input.Kind() != '{' {
		return command.Outcome{}, command.BadRequest("the input must be a JSON object")
	}
	task, err := cmd.Prepare(ctx, call)
	if err != nil {
		return command.Outcome{}, err
	}
	if cmd.ReadOnly {
		return d.carryOut(ctx, cmd, call, task, request.Vault)
	}
	// Masks are made within the transaction: a write whose answer cannot be shown is undone.
	var outcome command.Outcome
	err = d.options.DB.Write(ctx, func(ctx context.Context) (err error) {
		outcome, err = d.carryOut(ctx, cmd, call, task, request.Vault)
		return err
	})
	return outcome, err
}

func (d *Dispatcher) carryOut(ctx context.Context, cmd *command.Command, call command.Call, task command.Task, vault masking.Vault) (command.Outcome, error) {
	if call.Caller.IsAgent() && task.Preview != nil {
		proposal, err := task.Preview(ctx)
		if err != nil {
			return command.Outcome{}, err
		}
		if proposal != nil {
			input := task.Stored
			if input == nil {
				input = call.Input
			}
			id, err := d.options.Propose(ctx, call.Caller, cmd, input, proposal)
			return command.Outcome{PlanID: id}, err
		}
	}
	result, err := d.Run(ctx, cmd, call, task)
	if err != nil {
		return command.Outcome{}, err
	}
	return d.show(ctx, call.Caller, vault, result)
}

// show masks and encodes a result, if there is room for it. A page has taken its room row by row.
func (d *Dispatcher) show(ctx context.Context, caller command.Caller, vault masking.Vault, result command.Result) (command.Outcome, error) {
	if result.Shape == command.OneRecord && len(result.Records) > 0 {
		if err := limits.AnswerIn(ctx).Grow(caller.CredentialID, result.Records[0].Size()); err != nil {
			return command.Outcome{}, err
		}
	}
	outcome, err := d.options.Vaults.Show(ctx, caller, vault, result)
	if err == nil && result.Model == nil {
		err = limits.AnswerIn(ctx).Grow(caller.CredentialID, len(outcome.Value))
	}
	limits.AnswerIn(ctx).Settle()
	return outcome, err
}

func (d *Dispatcher) runInTurn(ctx context.Context, caller command.Caller, task command.Task) (result command.Result, err error) {
	if !task.Scans {
		return task.Run(ctx)
	}
	if refusal := d.turns.Take(ctx, caller, func(ctx context.Context) { result, err = task.Run(ctx) }); refusal != nil {
		return result, refusal
	}
	return result, err
}

// Run carries out a task that needs no approval, or has it, and audits its writes.
func (d *Dispatcher) Run(ctx context.Context, cmd *command.Command, call command.Call, task command.Task) (command.Result, error) {
	result, err := d.runInTurn(ctx, call.Caller, task)
	if err != nil || len(result.Writes) == 0 {
		return result, err
	}
	entry := command.AuditEvent{Command: cmd.ID}
	author := call.Caller
	if call.Plan != nil {
		author, entry.PlanID, entry.ApprovedBy = call.Plan.Proposer, call.Plan.ID, call.Caller.User
	}
	entry.Actor, entry.TokenLabel = author.Actor(), author.Label
	events := make([]command.AuditEvent, len(result.Writes))
	for i, write := range result.Writes {
		entry.Write = write
		events[i] = entry
	}
	result.Writes = nil // audited once, also when plan.approve hands the result on
	return result, d.options.Audit(ctx, events)
}

// EndVault deletes the vault of a process that is about to exit.
func (d *Dispatcher) EndVault(ctx context.Context, vault masking.Vault) error {
	return d.options.Vaults.End(ctx, vault)
}

// Instruction tells an agent what to do about a plan that waits.
func Instruction(planID string) string {
	return "Nothing has changed yet. Ask a person to approve plan " + planID +
		" in the back office or with POST /api/approve/" + planID +
		". Do not repeat the call: plan__get tells you the outcome."
}
