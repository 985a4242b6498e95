package web

import (
	"slices"
	"strconv"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/grants"
	"example.com/mcpconform/server/internal/identity"
)

const (
	tokensPath = securityPath + "/tokens"
	keysPath   = securityPath + "/keys"
	appsPath   = securityPath + "/apps"
)

var (
	tokensPage   = officePage("tokens")
	newTokenPage = officePage("token")
	appsPage     = officePage("apps")
	logPage      = officePage("log")
)

// mountAccess adds the pages about what acts for a person: tokens, keys, apps, and their trace in the log.
func (o *office) mountAccess() {
	o.handle("GET "+tokensPath, o.showTokens)
	o.handle("POST "+tokensPath, o.createToken)
	o.handle("POST "+tokensPath+"/{id}/revoke", func(r *request) error {
		if err := o.Identity.RevokeAgentToken(r.Context(), r.Caller, r.PathValue("id")); err != nil {
			return err
		}
		return r.goTo(tokensPath, "token-revoked")
	})
	o.handle("GET "+keysPath, o.showTokens)
	o.handle("POST "+keysPath, o.createKey)
	o.handle("POST "+keysPath+"/{id}/revoke", func(r *request) error {
		if _, err := o.Keys.Revoke(r.Context(), r.Caller, r.PathValue("id")); err != nil {
			return err
		}
		return r.goTo(tokensPath, "key-revoked")
	})
	o.handle("GET "+appsPath, o.showApps)
	o.handle("POST "+appsPath+"/{id}/revoke", func(r *request) error {
		if err := o.Grants.Revoke(r.Context(), r.Caller, r.PathValue("id")); err != nil {
			return err
		}
		return r.goTo(appsPath, "app-revoked")
	})
	o.handle("GET "+securityPath+"/log", o.showLog)
}

// heldGroups are those that the visitor can delegate now.
type heldGroups []string

// delegation is the groups of a token or app. Lapsed ones are those that its owner no longer holds.
type delegation struct{ Working, Lapsed []string }

func (h heldGroups) Split(scopes []string) delegation {
	lapsed := identity.Without(scopes, h)
	return delegation{Working: identity.Without(scopes, lapsed), Lapsed: lapsed}
}

type scopeChoice struct {
	Name, Description string
	Checked           bool
}

func (o *office) showTokens(r *request) error {
	tokens, err := o.Identity.LiveCredentials(r.Context(), r.Caller.AccountID, command.AgentToken)
	if err != nil {
		return err
	}
	keys, err := o.Identity.LiveCredentials(r.Context(), r.Caller.AccountID, command.APIKey)
	if err != nil {
		return err
	}
	catalogue, err := o.Identity.Catalogue(r.Context(), r.Caller.CatalogueVersion)
	if err != nil {
		return err
	}
	var held heldGroups
	var choices []scopeChoice
	descriptions := describeGroups(catalogue)
	for _, group := range catalogue.Groups {
		if r.Caller.Holds(group) {
			held = append(held, group)
			choices = append(choices, scopeChoice{group, descriptions[group], slices.Contains(r.PostForm["scope"], group)})
		}
	}
	return o.show(r, tokensPage, "Agent tokens", struct {
		Tokens, Keys []identity.Credential
		Flashcards   bool
		Held         heldGroups
		Choices      []scopeChoice
		Label, Days  string
	}{tokens, keys, r.Caller.Holds(command.FlashcardsGroup), held, choices, r.PostForm.Get("label"), r.PostForm.Get("days")})
}

func (o *office) createToken(r *request) error {
	wanted := identity.AgentTokenRequest{Scopes: r.PostForm["scope"], Label: r.PostForm.Get("label")}
	if len(wanted.Scopes) == 0 {
		return r.refused(command.BadRequest("tick at least one group"), o.showTokens)
	}
	if text := r.PostForm.Get("days"); text != "" {
		days, _ := strconv.Atoi(text) // anything else is 0, and refused
		wanted.ExpiresInDays = &days
	}
	credential, token, err := o.Identity.CreateAgentToken(r.Context(), r.Caller.Actor(), r.Caller, wanted)
	if err != nil {
		return r.refused(err, o.showTokens)
	}
	return o.showSecret(r, "Copy your new token", credential, token)
}

func (o *office) createKey(r *request) error {
	key, err := o.Keys.Create(r.Context(), r.Caller, r.PostForm.Get("key_label"))
	if err != nil {
		return r.refused(err, o.showTokens)
	}
	shown := identity.Credential{Label: key.Connection.Label, Scopes: []string{command.FlashcardsGroup}}
	return o.showSecret(r, "Copy your new key", shown, key.Secret)
}

func (o *office) showSecret(r *request, title string, credential identity.Credential, token string) error {
	return o.show(r, newTokenPage, title, struct {
		identity.Credential
		Token, Base string
	}{credential, token, r.base()})
}

func (o *office) showApps(r *request) error {
	apps, err := o.Grants.List(r.Context(), r.Caller.AccountID)
	if err != nil {
		return err
	}
	held, err := o.Identity.Delegable(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	return o.show(r, appsPage, "Connected apps", struct {
		Apps []grants.App
		Held heldGroups
	}{apps, held})
}

type securityEvent struct {
	At     time.Time `json:"at"`
	User   string    `json:"user"`
	Kind   string    `json:"kind"`
	Actor  string    `json:"actor"`
	Detail string    `json:"detail"`
}

func (o *office) showLog(r *request) error {
	events, err := ask[found[securityEvent]](o, r, command.ReadSecurityLog, r.paging())
	if err != nil {
		return err
	}
	return o.show(r, logPage, "Security log", struct {
		Everyone bool
		Events   []securityEvent
		Pager    pager
	}{r.Caller.Holds(command.AdminGroup), events.Rows, r.pager(events.Total)})
}
