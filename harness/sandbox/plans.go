package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/rest"
	"example.com/mcpconform/clients/wire"
)

const (
	listPlansPath = "/api/plan/list"
	getPlanPath   = "/api/plan/get"
)

// Plan is a call that was answered with approval_required, and waits for a person.
type Plan struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	Record  string `json:"record_title"`
	// Changed says that the record has changed since the proposal, and Version is the one that it has now.
	Changed bool  `json:"stale"`
	Version int64 `json:"seen_version"`
	// Fields is the record as it is now, in JSON.
	Fields string `json:"fields"`
	// Obstacle is the refusal that approving would meet, or empty.
	Obstacle string `json:"obstacle"`
}

// Plans lists up to 50 waiting plans.
func (s *Sandbox) Plans(ctx context.Context) ([]Plan, error) {
	page, err := asPerson[struct {
		Rows []Plan `json:"rows"`
	}](ctx, s, listPlansPath, struct {
		State string `json:"state"`
		Limit int    `json:"limit"`
	}{"waiting", 50})
	if err != nil {
		return nil, fmt.Errorf("listing the plans: %w", err)
	}
	for i, listed := range page.Rows {
		if page.Rows[i], err = s.examine(ctx, listed.ID); err != nil {
			return nil, fmt.Errorf("reading a plan: %w", err)
		}
	}
	return page.Rows, nil
}

// examine reads a plan with its record as that is now.
func (s *Sandbox) examine(ctx context.Context, planID string) (Plan, error) {
	examined, err := asPerson[struct {
		Plan
		Record jsontext.Value `json:"record"`
	}](ctx, s, getPlanPath, decision{ID: planID})
	_ = examined.Record.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // a plan may have no record
	examined.Fields = string(examined.Record)
	return examined.Plan, err
}

// decision is the input of the commands on a plan.
type decision struct {
	ID      string `json:"id"`
	Version int64  `json:"seen_version,omitzero"`
}

// Approve lets a plan run, on its record as that is now.
func (s *Sandbox) Approve(ctx context.Context, planID string) error {
	plan, err := s.examine(ctx, planID)
	if err != nil {
		return fmt.Errorf("the plan was not approved: %w", err)
	}
	return s.approve(ctx, decision{planID, plan.Version})
}

func (s *Sandbox) approve(ctx context.Context, seen decision) error {
	return s.decide(ctx, "/api/plan/approve", seen, "approved")
}

// Reject turns a plan down.
func (s *Sandbox) Reject(ctx context.Context, planID string) error {
	return s.decide(ctx, "/api/plan/reject", decision{ID: planID}, "rejected")
}

func (s *Sandbox) decide(ctx context.Context, path string, input decision, decided string) error {
	if _, err := asPerson[jsontext.Value](ctx, s, path, input); err != nil {
		return fmt.Errorf("the plan was not %s: %w", decided, err)
	}
	return s.change(func(*state) (string, error) {
		return "The person " + decided + " a plan. The client can learn that from plan__get.", nil
	})
}

// decisions makes a button that is pressed twice act once.
type decisions struct {
	mu   sync.Mutex
	made []string
}

func (d *decisions) once(name string, decide func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if slices.Contains(d.made, name) {
		return nil
	}
	err := decide()
	if err == nil {
		d.made = latest(append(d.made, name), keptNotes)
	}
	return err
}

// asPerson calls the REST API, and signs in again if the clock or the back office has ended the sign-in.
func asPerson[T any](ctx context.Context, s *Sandbox, path string, input any) (value T, err error) {
	post := func() (*wire.Response, error) {
		return rest.New(s.http, s.origin, s.current().signIn).Post(ctx, path, input)
	}
	response, err := post()
	if err == nil && response.Status == http.StatusUnauthorized {
		if err = s.signInAgain(ctx); err == nil {
			response, err = post()
		}
	}
	if err != nil {
		return value, err
	}
	answer, err := rest.Decode[rest.Answer[T]](response)
	if err == nil && response.Status != http.StatusOK {
		err = errors.New(answer.Error)
	}
	return answer.Value, err
}

func (s *Sandbox) signInAgain(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.signIn, err = s.server.SignInToken(ctx, s.User)
	return err
}
