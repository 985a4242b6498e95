package rest

import (
	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/dispatch"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/identity/signin"
)

func (a authRoutes) mountUsers() {
	handleAdmin(a, "GET /groups", "List the groups", a.listGroups)
	handleAdmin(a, "GET /users", "List the users", a.listUsers)
	handleAdmin(a, "POST /users", "Add a user; without a password, a temporary one is made", a.addUser)
	handleAdmin(a, "POST /users/{name}/groups", "Replace a user's groups", a.setGroups)
	handleAdmin(a, "POST /users/{name}/offboard", "Disable a user, and revoke their tokens and apps", a.offboard)
	handleAdmin(a, "POST /users/{name}/disable", "Disable a user", a.switchUser("user_account.disable"))
	handleAdmin(a, "POST /users/{name}/enable", "Enable a user", a.switchUser("user_account.enable"))
	handleAdmin(a, "POST /users/{name}/reset-password", "Give a user a temporary password", a.resetPassword)
	handleAdmin(a, "POST /mfa/reset", "Remove a user's second factors, and sign them out", a.resetFactors)
}

type groupNames struct {
	Groups []string `json:"groups"`
}

func (a authRoutes) listGroups(r *Request, _ none) (groupNames, error) {
	groups, err := a.identity.DeclaredGroups(r.Context())
	return groupNames{groups}, err
}

type userList struct {
	Users []userEntry `json:"users"`
}

type userEntry struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups"`
	identity.UserState
}

func (a authRoutes) listUsers(r *Request, _ none) (list userList, err error) {
	users, err := dispatch.Ask[[]identity.User](r.Context(), a.dispatcher, r.Caller, "user_account.list", none{})
	for _, user := range users {
		list.Users = append(list.Users, userEntry{user.ID, user.Groups, user.UserState})
	}
	return list, err
}

func (a authRoutes) changeUser(r *Request, id string, input any) (identity.Changed, error) {
	return dispatch.Ask[identity.Changed](r.Context(), a.dispatcher, r.Caller, id, input)
}

type addUserInput struct {
	Username           string             `json:"username"`
	Groups             identity.GroupList `json:"groups,omitzero"`
	Password           string             `json:"password,omitzero"`
	MustChangePassword *bool              `json:"must_change_password,omitzero"`
}

type addedUser struct {
	User               string   `json:"user"`
	Groups             []string `json:"groups"`
	MustChangePassword bool     `json:"must_change_password"`
	TemporaryPassword  string   `json:"temporary_password,omitzero"`
}

func (a authRoutes) addUser(r *Request, in addUserInput) (addedUser, error) {
	if in.Username == "" {
		return addedUser{}, command.BadRequest("username is required")
	}
	user, err := a.changeUser(r, "user_account.add", identity.AddInput{
		ID: in.Username, Groups: in.Groups, Password: in.Password, MustChangePassword: in.MustChangePassword, MakePassword: true,
	})
	return addedUser{user.ID, user.Groups, user.MustChangePassword, user.TemporaryPassword}, err
}

type setGroupsInput struct {
	Groups *identity.GroupList `json:"groups"`
}

type changedGroups struct {
	User    string   `json:"user"`
	Before  []string `json:"before"`
	After   []string `json:"after"`
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed bool     `json:"changed"`
}

func (a authRoutes) setGroups(r *Request, in setGroupsInput) (changedGroups, error) {
	user, err := a.changeUser(r, "user_account.set_groups", identity.SetGroupsInput{ID: r.PathValue("name"), Groups: in.Groups})
	if err != nil {
		return changedGroups{}, err
	}
	before, after := *user.PreviousGroups, user.Groups
	added, removed := identity.Without(after, before), identity.Without(before, after)
	return changedGroups{user.ID, before, after, added, removed, len(added)+len(removed) > 0}, nil
}

type offboardInput struct {
	Note string `json:"note,omitzero"`
}

type offboardedUser struct {
	User string `json:"user"`
	identity.Revoked
}

func (a authRoutes) offboard(r *Request, in offboardInput) (offboardedUser, error) {
	user, err := a.changeUser(r, "user_account.offboard", identity.OffboardInput{ID: r.PathValue("name"), Note: in.Note})
	if err != nil {
		return offboardedUser{}, err
	}
	return offboardedUser{user.ID, user.Revoked}, nil
}

type switchedUser struct {
	User     string `json:"user"`
	Disabled bool   `json:"disabled"`
}

func (a authRoutes) switchUser(id string) func(*Request, none) (switchedUser, error) {
	return func(r *Request, _ none) (switchedUser, error) {
		user, err := a.changeUser(r, id, identity.UserInput{ID: r.PathValue("name")})
		return switchedUser{user.ID, user.Disabled}, err
	}
}

type resetPasswordInput struct {
	Password string `json:"password"`
}

func (a authRoutes) resetPassword(r *Request, in resetPasswordInput) (signin.Reset, error) {
	return a.reset(r, signin.ResetPassword, signin.ResetInput{Name: r.PathValue("name"), Password: in.Password})
}

func (a authRoutes) reset(r *Request, id string, input signin.ResetInput) (signin.Reset, error) {
	return dispatch.Ask[signin.Reset](r.Context(), a.dispatcher, r.Caller, id, input)
}

type resetFactorsInput struct {
	User string `json:"user"`
}

type resetFactorsAnswer struct {
	Reset bool `json:"reset"`
}

func (a authRoutes) resetFactors(r *Request, in resetFactorsInput) (resetFactorsAnswer, error) {
	_, err := a.reset(r, signin.ResetFactors, signin.ResetInput{Name: in.User})
	return resetFactorsAnswer{true}, err
}
