package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

// AddInput is the input of user_account.add.
type AddInput struct {
	ID       string    `json:"id"`
	Groups   GroupList `json:"groups"`
	Password string    `json:"password"`
	// MustChangePassword is true unless a person says otherwise.
	MustChangePassword *bool `json:"must_change_password,omitzero"`
	// MakePassword lets a person leave Password out. One is made, returned once, and must be changed.
	MakePassword bool `json:"make_password,omitzero"`
}

// plannedAdd is what a plan keeps. Only a plan is read this way, so no caller can supply a hash.
type plannedAdd struct {
	ID           string   `json:"id"`
	Groups       []string `json:"groups"`
	PasswordHash string   `json:"password_hash"`
}

// requestedAccount also returns the password, if it has made one.
func (s *Service) requestedAccount(ctx context.Context, call command.Call) (n NewAccount, made string, err error) {
	in, err := command.Decode[AddInput](call.Input)
	switch {
	case err != nil:
		return n, "", err
	case in.MustChangePassword != nil && call.Caller.IsAgent():
		return n, "", command.BadRequest("unknown argument must_change_password")
	case in.MakePassword && call.Caller.IsAgent():
		return n, "", command.BadRequest("unknown argument make_password")
	case in.ID == "":
		return n, "", errIDRequired
	case in.Password == "" && !in.MakePassword:
		return n, "", command.BadRequest("user_account.password is required: ask a person to choose a temporary one")
	case in.Password == "":
		made, in.MustChangePassword = rand.Text(), nil
	}
	n = NewAccount{Name: FoldName(in.ID), Groups: groupSet(in.Groups), MustChangePassword: in.MustChangePassword == nil || *in.MustChangePassword}
	n.PasswordHash, err = s.Passwords.Hash(ctx, cmp.Or(in.Password, made))
	return n, made, err
}

func (s *Service) plannedAccount(ctx context.Context, call command.Call) (NewAccount, error) {
	planned, err := command.Decode[plannedAdd](call.Input)
	n := NewAccount{Name: planned.ID, Groups: planned.Groups, PasswordHash: planned.PasswordHash, MustChangePassword: true, PasswordSeen: true}
	if err != nil || call.Plan.Password == "" {
		return n, err
	}
	if n.PasswordHash, err = s.Passwords.Hash(ctx, call.Plan.Password); err != nil {
		return n, err
	}
	n.PasswordSeen = false
	return n, s.RefuseSeenPassword(ctx, call.Plan.Password, planned.PasswordHash)
}

// RefuseSeenPassword refuses to replace a password that an agent has seen by the same one.
func (s *Service) RefuseSeenPassword(ctx context.Context, plain, seenHash string) error {
	same, err := s.Passwords.Matches(ctx, plain, seenHash)
	if same {
		return command.BadRequest("that is the password that the agent already knows; choose another")
	}
	return err
}

func (s *Service) add(ctx context.Context, call command.Call) (task command.Task, err error) {
	var n NewAccount
	var made string
	if call.Plan != nil {
		n, err = s.plannedAccount(ctx, call)
	} else {
		n, made, err = s.requestedAccount(ctx, call)
	}
	if err != nil {
		return task, err
	}
	task.Preview = func(ctx context.Context) (*command.Proposal, error) {
		proposal := proposalFor(n.Name, changeOf("id", nil, n.Name), changeOf("groups", nil, GroupList(n.Groups)))
		proposal.SeenPassword = true
		proposal.Effect = "The account is created. Its password must be replaced at the first sign-in."
		if slices.Contains(n.Groups, command.AdminGroup) {
			proposal.Warning = adminWarning(n.Name)
		}
		return proposal, s.checkAddable(ctx, call, n)
	}
	task.Run = func(ctx context.Context) (command.Result, error) {
		if err := s.checkAddable(ctx, call, n); err != nil {
			return command.Result{}, err
		}
		// An administrator who may be an agent cannot vouch for a password.
		trusted, err := s.MayDecide(ctx, call.Caller.AccountID)
		if err != nil {
			return command.Result{}, err
		}
		n.PasswordSeen = n.PasswordSeen || !trusted
		if err := s.CreateAccount(ctx, actorOf(call), n); err != nil {
			return command.Result{}, err
		}
		user, err := s.user(ctx, n.Name)
		added := Changed{User: user, TemporaryPassword: made}
		return command.Result{Value: added, Writes: []command.Write{{RecordID: n.Name, Fields: []string{"id", "groups", "password"}}}}, err
	}
	task.Stored, err = json.Marshal(plannedAdd{n.Name, n.Groups, n.PasswordHash})
	return task, err
}

func (s *Service) checkAddable(ctx context.Context, call command.Call, n NewAccount) error {
	if err := s.lockAdministration(ctx, call); err != nil {
		return err
	}
	if err := s.checkNew(ctx, n); err != nil {
		return err
	}
	switch _, err := s.AccountNamed(ctx, PasswordAccount, n.Name); {
	case err == nil:
		return errTaken(n.Name)
	case !store.IsMissing(err):
		return err
	}
	return nil
}
