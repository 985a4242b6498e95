package approval

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"example.com/mcpconform/server/internal/command"
)

// Propose stores a plan within the transaction that ctx carries, and returns its id.
func (p *Plans) Propose(ctx context.Context, agent command.Caller, cmd *command.Command, input jsontext.Value, proposal *command.Proposal) (string, error) {
	if err := p.checkRoom(ctx, agent); err != nil {
		return "", err
	}
	random, err := uuid.NewV7()
	if err != nil {
		return "", fmt.Errorf("making a plan id: %w", err)
	}
	id, now := random.String(), p.Now()
	model, _, _ := strings.Cut(cmd.ID, ".")
	recordID := proposal.RecordID
	if proposal.Record != nil {
		recordID = proposal.Record.ID
	}
	sealedTarget, err := p.sealTarget(ctx, id, proposal)
	if err != nil {
		return "", err
	}
	if _, err := p.DB.Exec(ctx, `
		INSERT INTO plans (id, credential_id, owner_id, command, model, record_id, sealed_title, sealed_input,
			version, destructive, password_seen, status, created_at, expires_at, runs, sealed_target)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
		id, agent.CredentialID, agent.AccountID, cmd.ID, model, recordID,
		p.Key.Seal(titleAt(id), []byte(title(proposal))), p.Key.Seal(inputAt(id), input),
		proposal.Version, proposal.Destructive, proposal.SeenPassword, waiting,
		now.UnixMilli(), now.Add(waitsFor).UnixMilli(), runs(proposal), sealedTarget); err != nil {
		return "", err
	}
	for _, group := range proposal.Groups {
		if _, err := p.DB.Exec(ctx, "INSERT INTO plan_groups (plan_id, group_name) VALUES ($1, $2) ON CONFLICT DO NOTHING", id, group); err != nil {
			return "", err
		}
	}
	return id, p.log(ctx, plan{id: id, owner: agent.User, command: cmd.ID}, "proposed", agent.Actor())
}

func (p *Plans) checkRoom(ctx context.Context, agent command.Caller) error {
	if err := p.DB.Lock(ctx, "plans of "+agent.CredentialID); err != nil {
		return err
	}
	var count int
	if err := p.DB.QueryRow(ctx, "SELECT COUNT(*) FROM plans WHERE status = $1 AND credential_id = $2 AND expires_at > $3",
		waiting, agent.CredentialID, p.Now().UnixMilli()).Scan(&count); err != nil {
		return err
	}
	if count >= maxWaiting {
		return command.Refuse(http.StatusConflict, "too_many_waiting",
			"%d of your plans are waiting already: ask a person to approve or reject some", maxWaiting)
	}
	return nil
}

// title names the target for people, by its first required text that every decider can read.
func title(proposal *command.Proposal) string {
	if proposal.Title != "" || proposal.Record == nil {
		return proposal.Title
	}
	for i, field := range proposal.Model.Fields {
		var text string
		if field.Kind == command.Text && field.Required && field.Group == "" && field.Class != command.Secret &&
			json.Unmarshal(proposal.Record.Values[i], &text) == nil {
			return fmt.Sprintf("%.120s", text)
		}
	}
	return proposal.Model.Name + " " + proposal.Record.ID
}

// runs names the action behind a proposal's step, which an update does not tell by itself.
func runs(proposal *command.Proposal) string {
	if proposal.Transition == nil {
		return ""
	}
	return proposal.Transition.Name
}

// titleAt, inputAt and targetAt name the places of a plan's sealed values for the sealing key.
func titleAt(id string) string  { return "plan title " + id }
func inputAt(id string) string  { return "plan input " + id }
func targetAt(id string) string { return "plan target " + id }
