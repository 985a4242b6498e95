package records

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

// entriesPerInsert trades round trips against the cost of binding many parameters.
const entriesPerInsert = 25

// Audit is the command.AuditLog.
func (s *Service) Audit(ctx context.Context, events []command.AuditEvent) error {
	log := s.builtIn["audit_event"]
	for batch := range slices.Chunk(events, entriesPerInsert) {
		entries := make([]*row, len(batch))
		for i, e := range batch {
			entries[i] = log.entry(map[string]string{
				"actor": e.Actor, "token_label": e.TokenLabel, "command": e.Command, "record_id": e.RecordID,
				"fields": strings.Join(e.Fields, ", "), "plan_id": e.PlanID, "approved_by": e.ApprovedBy,
			})
		}
		if err := log.insert(ctx, entries...); err != nil {
			return err
		}
	}
	return nil
}

// Security is the command.SecurityLog.
func (s *Service) Security(ctx context.Context, e command.SecurityEvent) error {
	log := s.builtIn["security_event"]
	return log.insert(ctx, log.entry(map[string]string{"user": e.User, "kind": e.Kind, "actor": e.Actor, "detail": e.Detail}))
}

// logPage is the input of command.ReadSecurityLog.
type logPage struct {
	Limit  int64 `json:"limit"`
	Offset int64 `json:"offset"`
}

// SecurityLogCommand gives an administrator the whole log, and anyone else the entries about
// themselves, newest first. checkSoleName refuses a name that two accounts share.
func (s *Service) SecurityLogCommand(checkSoleName func(ctx context.Context, name string) error) *command.Command {
	prepare := func(ctx context.Context, caller command.Caller, page logPage) (command.Task, error) {
		filter := ""
		if !caller.Holds(command.AdminGroup) {
			if err := checkSoleName(ctx, caller.User); err != nil {
				return command.Task{}, err
			}
			filter = fmt.Sprintf(`{"field":"user","op":"eq","value":%s}`, value.OfString(caller.User))
		}
		input := fmt.Appendf(nil, `{"filter":[%s],"order":[{"field":"id","dir":"desc"}],"limit":%d,"offset":%d}`, filter, page.Limit, page.Offset)
		return s.builtIn["security_event"].prepareSearch(ctx, command.Call{Caller: caller, Input: input})
	}
	return &command.Command{
		ID: command.ReadSecurityLog, Unlisted: true, ReadOnly: true, Prepare: command.Decoded(prepare),
		Allowed: func(c command.Caller) bool { return !c.IsAgent() },
	}
}

// entry accepts any text: a stranger's odd bytes must not keep an event out of the log.
func (t *table) entry(texts map[string]string) *row {
	r := t.newRow()
	r.set("at", value.OfTime(t.Now()))
	for field, text := range texts {
		if text != "" {
			r.set(field, value.OfString(strings.ReplaceAll(text, "\x00", "\uFFFD")))
		}
	}
	return r
}
