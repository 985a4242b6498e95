package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/rest"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/database"
)

// upgrade has the release write a database, and this tree go on with it.
func upgrade(ctx context.Context, kind string) (_ string, err error) {
	engine, err := database.Open(ctx, kind)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	db, err := engine.Create(ctx)
	if err != nil {
		return "", err
	}
	old, err := serve(ctx, *oldFolder, db.URL, true)
	if err != nil {
		return "", err
	}
	left, err := write(ctx, old)
	if err = errors.Join(err, old.stop()); err != nil {
		return "", fmt.Errorf("with the release: %w", err)
	}
	current, err := serve(ctx, *newFolder, db.URL, false)
	if err != nil {
		return "", err
	}
	return "records, a sign-in, a token, an MCP session, its masks and a waiting plan are kept", errors.Join(left.resume(ctx, current), current.stop())
}

// state is what the users of the release hold when it stops.
type state struct {
	person, agent, session, plan string
	party                        party
	// answers are the person's lists, by command.
	answers map[string][]mcp.Object
}

type party struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

var lists = []string{"party.list", "lead.list", "invoice.list", "invoice_line.list"}

func write(ctx context.Context, s *server) (*state, error) {
	left := &state{agent: s.token, answers: map[string][]mcp.Object{}}
	signedIn, err := decoded[struct {
		Token string `json:"token"`
	}](rest.New(http.DefaultClient, s.url, "").Post(ctx, "/api/auth/login", mcp.Object{"username": "demo", "password": s.password}))
	if err != nil {
		return nil, err
	}
	left.person = signedIn.Token
	lead, err := call[party](ctx, s, left.agent, "lead.create", mcp.Object{"title": "Zażółć", "contact_email": "ada@example.com"})
	if err != nil {
		return nil, err
	}
	proposal, err := call[struct{}](ctx, s, left.agent, "lead.delete", mcp.Object{"id": lead.Value.ID})
	if err != nil {
		return nil, err
	}
	left.plan = proposal.PlanID

	client, err := mcp.Connect(ctx, mcp.Config{URL: s.url + "/mcp", Token: left.agent, Revision: mcp.Rev20251125})
	if err != nil {
		return nil, err
	}
	parties, err := tool[[]party](ctx, client, "party__list", mcp.Object{"limit": 1})
	if err != nil || len(parties) == 0 {
		return nil, errors.Join(errors.New("no party was listed"), err)
	}
	left.session, left.party = client.SessionID, parties[0]

	for _, command := range lists {
		answer, err := call[[]mcp.Object](ctx, s, left.person, command, nil)
		if err != nil || len(answer.Value) == 0 {
			return nil, errors.Join(fmt.Errorf("%s gave nothing", command), err)
		}
		left.answers[command] = answer.Value
	}
	return left, nil
}

func (left *state) resume(ctx context.Context, s *server) error {
	for _, command := range lists {
		answer, err := call[[]mcp.Object](ctx, s, left.person, command, nil)
		if err != nil || !reflect.DeepEqual(answer.Value, left.answers[command]) {
			return errors.Join(fmt.Errorf("%s gave %v, and now %v", command, left.answers[command], answer.Value), err)
		}
	}
	if err := left.useMask(ctx, s); err != nil {
		return err
	}
	if _, err := decoded[mcp.Object](rest.New(http.DefaultClient, s.url, left.person).Post(ctx, "/api/approve/"+left.plan, mcp.Object{})); err != nil {
		return fmt.Errorf("approving the waiting plan: %w", err)
	}
	leads, err := call[[]party](ctx, s, left.person, "lead.list", nil)
	if err == nil && len(leads.Value) != len(left.answers["lead.list"])-1 {
		err = errors.New("the approved plan deleted no lead")
	}
	return err
}

// useMask writes a mask of the old session to a new record, where a person must read the value behind it.
func (left *state) useMask(ctx context.Context, s *server) error {
	client, err := mcp.Dial(mcp.Config{URL: s.url + "/mcp", Token: left.agent, Revision: mcp.Rev20251125})
	if err != nil {
		return err
	}
	client.SessionID = left.session
	again, err := tool[[]party](ctx, client, "party__list", mcp.Object{"limit": 1})
	if err != nil || len(again) != 1 || again[0] != left.party {
		return errors.Join(fmt.Errorf("the session saw %v, and now sees %v", left.party, again), err)
	}
	twin, err := tool[party](ctx, client, "party__create", mcp.Object{"name": left.party.Name})
	if err != nil || client.SessionID != left.session {
		return errors.Join(errors.New("the session or its mask is lost"), err)
	}
	first, firstErr := call[party](ctx, s, left.person, "party.get", mcp.Object{"id": left.party.ID})
	second, secondErr := call[party](ctx, s, left.person, "party.get", mcp.Object{"id": twin.ID})
	if err := errors.Join(firstErr, secondErr); err != nil || first.Value.Name != second.Value.Name {
		return errors.Join(fmt.Errorf("the mask of %q now stands for %q", first.Value.Name, second.Value.Name), err)
	}
	return nil
}

func call[T any](ctx context.Context, s *server, token, command string, input any) (rest.Answer[T], error) {
	return decoded[rest.Answer[T]](rest.New(http.DefaultClient, s.url, token).Call(ctx, command, input))
}

func decoded[T any](response *wire.Response, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	if response.Status >= http.StatusMultipleChoices {
		return value, fmt.Errorf("refused: %s", response)
	}
	return rest.Decode[T](response)
}

func tool[T any](ctx context.Context, client *mcp.Client, name string, arguments mcp.Object) (T, error) {
	var answer rest.Answer[T]
	result, err := client.CallTool(ctx, name, arguments)
	switch {
	case err != nil:
	case result.IsError:
		err = fmt.Errorf("%s: %s", name, result)
	default:
		err = result.Decode(&answer)
	}
	return answer.Value, err
}
