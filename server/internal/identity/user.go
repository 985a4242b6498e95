package identity

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

// emailPrefix comes before the address in the id of an e-mail account. No name has a colon.
const emailPrefix = "email:"

// userID is what the user_account commands call the account.
func (a Account) userID() string {
	if a.Kind == EmailAccount {
		return emailPrefix + a.Name
	}
	return a.Name
}

func (s *Service) accountOfUser(ctx context.Context, id string) (Account, error) {
	address, isEmail := strings.CutPrefix(FoldName(id), emailPrefix)
	if !isEmail || strings.ContainsRune(address, 0) {
		return s.AccountNamed(ctx, PasswordAccount, id)
	}
	return s.AccountNamed(ctx, EmailAccount, address)
}

// CheckSoleName refuses a name that a password account and an e-mail account share: the
// security log does not tell them apart.
func (s *Service) CheckSoleName(ctx context.Context, name string) error {
	var accounts int
	err := s.DB.QueryRow(ctx, "SELECT COUNT(*) FROM accounts WHERE kind IN ($1, $2) AND name = $3",
		string(PasswordAccount), string(EmailAccount), name).Scan(&accounts)
	if accounts > 1 {
		return command.BadRequest("two accounts have this name, so only an administrator can read their log")
	}
	return err
}

// User is an account as the user_account commands answer it.
type User struct {
	ID     string    `json:"id"`
	Groups GroupList `json:"groups"`
	UserState
}

// UserState is what a User says beside name and groups.
type UserState struct {
	Admin              bool  `json:"admin"`
	Disabled           bool  `json:"disabled"`
	Offboarded         bool  `json:"offboarded"`
	MFAEnabled         bool  `json:"mfa_enabled"`
	MustChangePassword bool  `json:"must_change_password"`
	Sessions           int64 `json:"sessions"`
}

// Changed is the answer of a command that changes an account.
type Changed struct {
	User
	// PreviousGroups comes from set_groups, Offboarding from offboard.
	PreviousGroups *GroupList `json:"previous_groups,omitzero"`
	*Offboarding
	// TemporaryPassword comes from add, if it has made one.
	TemporaryPassword string `json:"temporary_password,omitzero"`
}

// Offboarding says what offboarding has ended.
type Offboarding struct {
	Summary string `json:"revoked"`
	Revoked
}

// Revoked counts ended credentials.
type Revoked struct {
	SignIns     int64 `json:"revoked_sessions"`
	AgentTokens int64 `json:"revoked_agent_tokens"`
	Apps        int64 `json:"revoked_apps"`
}

// GroupList is written as one string with commas, and read from that or from an array.
type GroupList []string

// MarshalText joins the groups.
func (g GroupList) MarshalText() ([]byte, error) { return []byte(strings.Join(g, ", ")), nil }

// UnmarshalJSON reads either form.
func (g *GroupList) UnmarshalJSON(data []byte) error {
	var joined string
	if jsontext.Value(data).Kind() != '"' {
		return json.Unmarshal(data, (*[]string)(g))
	}
	err := json.Unmarshal(data, &joined)
	*g = strings.Fields(strings.ReplaceAll(joined, ",", " "))
	return err
}

// users reads the accounts of a kind that also meet a condition, whose parameters start at $4.
func (s *Service) users(ctx context.Context, kind AccountKind, condition string, args ...any) ([]User, error) {
	read := func(row store.Scanner) (User, error) {
		var sessions int64
		a, err := s.scanAccount(row, &sessions)
		return User{ID: a.userID(), Groups: a.Groups, UserState: UserState{
			Admin: a.isAdmin(), Disabled: a.Disabled, Offboarded: a.Offboarded,
			MFAEnabled: a.MFAEnabled, MustChangePassword: a.MustChangePassword, Sessions: sessions,
		}}, err
	}
	return store.All(ctx, s.DB, read, `SELECT `+accountColumns+`,
			(SELECT COUNT(*) FROM credentials c WHERE c.account_id = a.id AND c.kind = $3 AND `+liveCredential+`)
		FROM accounts a WHERE a.kind = $1 AND `+condition+` ORDER BY a.name`+s.DB.Pick("", ` COLLATE "C"`),
		append([]any{string(kind), s.Now().UnixMilli(), string(command.SignIn)}, args...)...)
}

func (s *Service) user(ctx context.Context, id string) (User, error) {
	account, err := s.accountOfUser(ctx, id)
	if err != nil {
		return User{}, err
	}
	found, err := s.users(ctx, account.Kind, "a.id = $4", account.ID)
	if err != nil {
		return User{}, err
	}
	return found[0], nil // accounts are never deleted
}
