package signin

import (
	"context"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
)

// The commands with which an administrator helps somebody who is locked out. Agents cannot even propose them.
const (
	ResetPassword = "reset_password"
	ResetFactors  = "reset_factors"
)

// ResetInput is the input of both resets. Password is for ResetPassword.
type ResetInput struct {
	Name     string `json:"name"`
	Password string `json:"password,omitzero"`
}

// Reset is the answer of both resets.
type Reset struct {
	User               string `json:"user"`
	MustChangePassword bool   `json:"must_change_password"`
}

// Commands returns the resets, which are reached by routes of their own.
func (s *Service) Commands() []*command.Command {
	reset := func(id string, prepare func(context.Context, command.Caller, ResetInput) (command.Task, error)) *command.Command {
		return &command.Command{
			ID: id, Unlisted: true, Prepare: command.Decoded(prepare),
			Allowed: func(c command.Caller) bool { return !c.IsAgent() && c.Holds(command.AdminGroup) },
		}
	}
	return []*command.Command{reset(ResetPassword, s.resetPassword), reset(ResetFactors, s.resetFactors)}
}

// resetPassword gives somebody else a password, which they must replace unless the operator chose it.
func (s *Service) resetPassword(ctx context.Context, admin command.Caller, in ResetInput) (command.Task, error) {
	hash, err := s.identity.Passwords.Hash(ctx, in.Password)
	if err != nil {
		return command.Task{}, err
	}
	named, err := s.other(ctx, admin, in.Name)
	if err == nil && named.PasswordSeen {
		err = s.identity.RefuseSeenPassword(ctx, in.Password, named.PasswordHash)
	}
	return s.reset(admin, named, "password", "the password was reset", func(ctx context.Context, account *identity.Account) error {
		// An administrator who may be an agent cannot vouch for a password.
		trusted, err := s.identity.MayDecide(ctx, admin.AccountID)
		if err != nil {
			return err
		}
		account.MustChangePassword = admin.Kind != command.Operator
		if _, err := s.db.Exec(ctx, "UPDATE accounts SET password_hash = $2, must_change_password = $3, password_seen = $4 WHERE id = $1",
			account.ID, hash, account.MustChangePassword, !trusted); err != nil {
			return err
		}
		if account.PasswordSeen { // its passkeys, too, may be the agent's
			return s.removeFactors(ctx, account)
		}
		return nil
	}), err
}

func (s *Service) resetFactors(ctx context.Context, admin command.Caller, in ResetInput) (command.Task, error) {
	named, err := s.other(ctx, admin, in.Name)
	return s.reset(admin, named, "mfa_enabled", "the second factors were removed", s.removeFactors), err
}

func (s *Service) removeFactors(ctx context.Context, account *identity.Account) error {
	if err := s.execAll(ctx, account.ID, "DELETE FROM totp_secrets WHERE account_id = $1", "DELETE FROM passkeys WHERE account_id = $1"); err != nil {
		return err
	}
	return s.factorRemoved(ctx, account.ID)
}

// other returns the account of that name, unless it is the administrator's own.
func (s *Service) other(ctx context.Context, admin command.Caller, name string) (identity.Account, error) {
	named, err := s.identity.AccountNamed(ctx, identity.PasswordAccount, name)
	if err == nil && named.ID == admin.AccountID {
		err = command.BadRequest("you cannot reset your own account; change it under Security, with your password")
	}
	return named, err
}

// reset changes one field of an account, signs it out and lifts its lockout.
func (s *Service) reset(
	admin command.Caller, named identity.Account, field, detail string, change func(context.Context, *identity.Account) error,
) command.Task {
	return command.Task{Run: func(ctx context.Context) (result command.Result, err error) {
		account, err := s.identity.Lock(ctx, named.ID)
		if err != nil {
			return result, err
		}
		if err := change(ctx, &account); err != nil {
			return result, err
		}
		if _, err := s.identity.EndSignIns(ctx, account.ID, ""); err != nil {
			return result, err
		}
		if err := s.forgive(ctx, account); err != nil {
			return result, err
		}
		result.Value = Reset{User: account.Name, MustChangePassword: account.MustChangePassword}
		result.Writes = []command.Write{{RecordID: account.Name, Fields: []string{field}}}
		return result, s.identity.Security(ctx, command.SecurityEvent{User: account.Name, Kind: "reset", Actor: admin.Actor(), Detail: detail})
	}}
}
