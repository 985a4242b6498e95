package identity

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
)

const (
	idProperty     = `"id":{"type":"string","maxLength":64,"description":"The user name."}`
	groupsProperty = `,"groups":{"description":"Group names such as crm.user, as an array or separated by commas.",` +
		`"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"string"}]}`
	addProperties = idProperty + groupsProperty +
		`,"password":{"type":"string","minLength":12,"maxLength":256,"description":"A temporary password that a person chose. Never invent one."}`
)

type prepareFunc = func(context.Context, command.Call) (command.Task, error)

// Commands returns the user_account commands, with which administrators manage accounts.
func (s *Service) Commands() []*command.Command {
	byID := inputSchema(idProperty, `"id"`)
	read := func(name, title, description string, schema command.SchemaFunc, prepare prepareFunc) *command.Command {
		return &command.Command{
			ID: "user_account." + name, Title: title, Description: description, InputSchema: schema, Prepare: prepare,
			Allowed: command.Needs(command.AdminGroup), ReadOnly: true, Idempotent: true,
		}
	}
	change := func(name, title, description string, schema command.SchemaFunc, prepare prepareFunc) *command.Command {
		c := read(name, title, description+" An agent's call needs a person's approval.", schema, prepare)
		c.ReadOnly, c.NeedsApproval, c.Idempotent = false, true, false
		c.Destructive = name != "add" && name != "enable"
		return c
	}
	return []*command.Command{
		read("list", "List users", "Lists the people who can sign in, with their groups.", listSchema, s.list),
		read("get", "Get a user", "Returns one person's groups and state.", byID, s.get),
		change("add", "Add a user", "Adds a person, who must replace the password at their first sign-in.", addSchema, s.add),
		change("set_groups", "Set a user's groups", "Replaces all of a person's groups, from their next request on.",
			inputSchema(idProperty+groupsProperty, `"id","groups"`), s.setGroups),
		change("offboard", "Offboard a user", "Disables a person, and revokes their sign-ins, agent tokens and connected apps for good.",
			inputSchema(idProperty+`,"note":{"type":"string","maxLength":200,"description":"For the security log."}`, `"id"`), s.offboard),
		change("disable", "Disable a user", "Signs a person out, and suspends their agent tokens and connected apps.", byID, s.disable),
		change("enable", "Enable a user", "Lets a disabled person sign in again. What was revoked stays revoked.", byID, s.enable),
	}
}

func inputSchema(properties, required string) command.SchemaFunc {
	return command.Schema(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
}

func addSchema(caller command.Caller) jsontext.Value {
	properties := addProperties
	if !caller.IsAgent() {
		properties += `,"must_change_password":{"type":"boolean","default":true}` +
			`,"make_password":{"type":"boolean","description":"Without a password, makes a temporary one and returns it."}`
		return inputSchema(properties, `"id"`)(caller)
	}
	return inputSchema(properties, `"id","password"`)(caller)
}

func listSchema(caller command.Caller) jsontext.Value {
	if caller.IsAgent() {
		return inputSchema("", "")(caller)
	}
	return inputSchema(`"kind":{"type":"string","enum":["password","email"],"default":"password"}`, "")(caller)
}

// ListInput is the input of user_account.list.
type ListInput struct {
	// Kind is for people only: e-mail accounts are the addresses of strangers.
	Kind AccountKind `json:"kind,omitzero"`
}

// UserInput names an account.
type UserInput struct {
	ID string `json:"id"`
}

func (s *Service) list(_ context.Context, call command.Call) (command.Task, error) {
	in, err := command.Decode[ListInput](call.Input)
	switch {
	case err != nil, in.Kind == "":
	case call.Caller.IsAgent():
		err = command.BadRequest("unknown argument kind")
	case in.Kind != PasswordAccount && in.Kind != EmailAccount:
		err = command.BadRequest("kind must be password or email")
	}
	return command.Task{Run: func(ctx context.Context) (command.Result, error) {
		users, err := s.users(ctx, cmp.Or(in.Kind, PasswordAccount), "TRUE")
		return command.Result{Value: users}, err
	}}, err
}

func (s *Service) get(_ context.Context, call command.Call) (command.Task, error) {
	in, err := command.Decode[UserInput](call.Input)
	if err == nil && in.ID == "" {
		err = errIDRequired
	}
	return command.Task{Run: func(ctx context.Context) (command.Result, error) {
		user, err := s.user(ctx, in.ID)
		return command.Result{Value: user}, err
	}}, err
}

var errIDRequired = command.BadRequest("user_account.id is required")
