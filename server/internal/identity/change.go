package identity

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/server/internal/command"
)

const maxNote = 200

// change is one of the commands that alter an account.
type change struct {
	name string
	// event is the kind of its entry in the security log.
	event string
	// edit makes the account what it is to be.
	edit func(*Account)
	// finish does whatever else follows, fills in the answer, and returns the log's detail.
	finish func(ctx context.Context, before Account, answer *Changed) (string, error)
	// effect and notes are shown to the approver, beside what edit changes.
	effect string
	notes  []command.Change
}

// SetGroupsInput is the input of user_account.set_groups.
type SetGroupsInput struct {
	ID     string     `json:"id"`
	Groups *GroupList `json:"groups"`
}

func (s *Service) setGroups(_ context.Context, call command.Call) (command.Task, error) {
	in, err := command.Decode[SetGroupsInput](call.Input)
	if err == nil && in.Groups == nil {
		err = command.BadRequest("user_account.groups is required; an empty list removes all")
	}
	return s.task(call, change{
		name: in.ID, event: "user_groups",
		effect: "The groups are replaced from the person's next request on. Their agents lose any group that the person loses.",
		edit:   func(a *Account) { a.Groups = groupSet(*in.Groups) },
		finish: func(_ context.Context, before Account, answer *Changed) (string, error) {
			answer.PreviousGroups = new(GroupList(before.Groups))
			return "from " + listed(before.Groups) + " to " + listed(groupSet(*in.Groups)), nil
		},
	}), err
}

// OffboardInput is the input of user_account.offboard.
type OffboardInput struct {
	ID   string `json:"id"`
	Note string `json:"note"`
}

func (s *Service) offboard(_ context.Context, call command.Call) (command.Task, error) {
	in, err := command.Decode[OffboardInput](call.Input)
	if err == nil {
		err = CheckLine("note", in.Note, maxNote)
	}
	c := change{name: in.ID, event: "user_offboard", edit: func(a *Account) { a.Disabled, a.Offboarded = true, true }}
	c.effect = "The person is disabled and signed out. Their agent tokens, keys and connected apps are revoked for good."
	if in.Note != "" {
		c.notes = []command.Change{changeOf("note", nil, in.Note)}
	}
	c.finish = func(ctx context.Context, before Account, answer *Changed) (string, error) {
		revoked, err := s.revokeEverything(ctx, before.ID)
		summary := fmt.Sprintf("sign-ins: %d, agent tokens: %d, connected apps: %d", revoked.SignIns, revoked.AgentTokens, revoked.Apps)
		answer.Offboarding = &Offboarding{Summary: summary, Revoked: revoked}
		if in.Note != "" {
			summary += "; note: " + in.Note
		}
		return "revoked " + summary, err
	}
	return s.task(call, c), err
}

func (s *Service) revokeEverything(ctx context.Context, accountID string) (r Revoked, err error) {
	if r.SignIns, err = s.EndSignIns(ctx, accountID, ""); err != nil {
		return r, err
	}
	for kind, count := range map[command.CredentialKind]*int64{command.AgentToken: &r.AgentTokens, command.APIKey: &r.AgentTokens, command.Grant: &r.Apps} {
		revoked, err := s.revokeAll(ctx, accountID, kind, "")
		if err != nil {
			return r, err
		}
		*count += revoked
	}
	return r, nil
}

func (s *Service) disable(_ context.Context, call command.Call) (command.Task, error) {
	in, err := command.Decode[UserInput](call.Input)
	return s.task(call, change{
		name: in.ID, event: "user_disable",
		effect: "The person is signed out. Their agent tokens and connected apps stop working until the account is enabled again.",
		edit:   func(a *Account) { a.Disabled = true },
		finish: func(ctx context.Context, before Account, _ *Changed) (string, error) {
			_, err := s.EndSignIns(ctx, before.ID, "")
			return "signed out; agent tokens and apps are suspended", err
		},
	}), err
}

func (s *Service) enable(_ context.Context, call command.Call) (command.Task, error) {
	in, err := command.Decode[UserInput](call.Input)
	return s.task(call, change{
		name: in.ID, event: "user_enable",
		effect: "The person can sign in again, and their suspended tokens and apps work again. What was revoked stays revoked.",
		edit:   func(a *Account) { a.Disabled, a.Offboarded = false, false },
		finish: func(context.Context, Account, *Changed) (string, error) { return "can sign in again", nil },
	}), err
}

func (s *Service) task(call command.Call, c change) command.Task {
	return command.Task{
		Preview: func(ctx context.Context) (*command.Proposal, error) {
			before, after, err := s.examine(ctx, call, c)
			if before.ID == "" {
				return nil, err
			}
			proposal := proposalFor(before.userID(), append(differences(before, after), c.notes...)...)
			proposal.Version = int64(crc32.ChecksumIEEE(fmt.Append(nil, before.Groups, before.Disabled, before.Offboarded)))
			proposal.Destructive = after.Offboarded && !before.Offboarded
			proposal.Effect = c.effect
			if after.isAdmin() && !before.isAdmin() || after.administers() && !before.administers() {
				proposal.Warning = adminWarning(after.Name)
			}
			return proposal, err
		},
		Run: func(ctx context.Context) (command.Result, error) { return s.apply(ctx, call, c) },
	}
}

func (s *Service) apply(ctx context.Context, call command.Call, c change) (result command.Result, err error) {
	before, after, err := s.examine(ctx, call, c)
	if err != nil {
		return result, err
	}
	if _, err := s.DB.Exec(ctx, "UPDATE accounts SET group_names = $2, disabled = $3, offboarded = $4 WHERE id = $1",
		after.ID, stored(after.Groups), after.Disabled, after.Offboarded); err != nil {
		return result, err
	}
	var answer Changed
	detail, err := c.finish(ctx, before, &answer)
	if err != nil {
		return result, err
	}
	if answer.User, err = s.user(ctx, after.userID()); err != nil {
		return result, err
	}
	write := command.Write{RecordID: after.userID()}
	for _, difference := range differences(before, after) {
		write.Fields = append(write.Fields, difference.Field)
	}
	return command.Result{Value: answer, Writes: []command.Write{write}},
		s.Security(ctx, command.SecurityEvent{User: after.Name, Kind: c.event, Actor: actorOf(call), Detail: detail})
}

// examine locks a change's account, and returns it as it is and as it would be, with any refusal.
func (s *Service) examine(ctx context.Context, call command.Call, c change) (before, after Account, err error) {
	if c.name == "" {
		return before, after, errIDRequired
	}
	if err := s.lockAdministration(ctx, call); err != nil {
		return before, after, err
	}
	named, err := s.accountOfUser(ctx, c.name)
	if err != nil {
		return before, after, err
	}
	if before, err = s.Lock(ctx, named.ID); err != nil {
		return before, after, err
	}
	after = before
	c.edit(&after)
	if before.Kind == EmailAccount && !slices.Equal(before.Groups, after.Groups) {
		return before, after, command.BadRequest("an e-mail account holds %s, and never anything else", command.FlashcardsGroup)
	}
	// A group whose module was uninstalled may be kept.
	if err := s.checkDeclared(ctx, Without(after.Groups, before.Groups)); err != nil {
		return before, after, err
	}
	if before.administers() && !after.administers() {
		err = s.checkDispensable(ctx, call, before)
	}
	return before, after, err
}

// Without returns the groups that are not among others.
func Without(groups, others []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return slices.Contains(others, group) })
}

func differences(before, after Account) (changes []command.Change) {
	if !slices.Equal(before.Groups, after.Groups) {
		changes = append(changes, changeOf("groups", GroupList(before.Groups), GroupList(after.Groups)))
	}
	if before.Disabled != after.Disabled {
		changes = append(changes, changeOf("disabled", before.Disabled, after.Disabled))
	}
	if before.Offboarded != after.Offboarded {
		changes = append(changes, changeOf("offboarded", before.Offboarded, after.Offboarded))
	}
	return changes
}

// changeOf takes values that always encode: nil, booleans, and text that came from JSON.
func changeOf(field string, from, to any) command.Change {
	c := command.Change{Field: field}
	c.From, _ = json.Marshal(from)
	c.To, _ = json.Marshal(to)
	return c
}

func proposalFor(name string, changes ...command.Change) *command.Proposal {
	return &command.Proposal{Groups: []string{command.AdminGroup}, RecordID: name, Title: name, Changes: changes}
}

func adminWarning(name string) string {
	return "This makes " + name + " an administrator, who passes every check: they can read and change all records, " +
		"decide every plan, install modules, and change or remove any other account, yours included."
}
