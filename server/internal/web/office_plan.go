package web

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

// plan is the answer of plan.get, and a row of plan.list.
type plan struct {
	ID            string    `json:"id"`
	Command       string    `json:"command"`
	Model         string    `json:"model"`
	Action        string    `json:"action"`
	Runs          string    `json:"runs"`
	RecordID      string    `json:"record_id"`
	RecordTitle   string    `json:"record_title"`
	TokenLabel    string    `json:"token_label"`
	Owner         string    `json:"owner"`
	Status        string    `json:"status"`
	CreatedAt     time.Time `json:"created_at"`
	ExpiresAt     time.Time `json:"expires_at"`
	DecidedAt     time.Time `json:"decided_at"`
	DecidedBy     string    `json:"decided_by"`
	Reason        string    `json:"reason"`
	FailureDetail string    `json:"failure_detail"`
	Destructive   bool      `json:"destructive"`
	CanApprove    bool      `json:"can_approve"`
	PasswordSeen  bool      `json:"password_seen"`

	Record      record       `json:"record"`
	Parts       string       `json:"parts"`
	SeenVersion int64        `json:"seen_version"`
	Changes     []planChange `json:"changes"`
	Stale       bool         `json:"stale"`
	Since       *[]drift     `json:"since"`
	Effect      string       `json:"effect"`
	Warning     string       `json:"warning"`
	Obstacle    string       `json:"obstacle"`

	// Target names the record as the visitor would find it now, with a link if it is there.
	Target cell `json:"-"`
	// Gone is set when the record no longer exists.
	Gone bool `json:"-"`
}

type planChange struct {
	Field  string         `json:"field"`
	From   jsontext.Value `json:"from"`
	To     jsontext.Value `json:"to"`
	Hidden bool           `json:"hidden"`
}

// drift is a record that has changed since a plan was proposed.
type drift struct {
	Model    string `json:"model"`
	RecordID string `json:"record_id"`
	Before   record `json:"before"`
	After    record `json:"after"`
}

// Heading says what a plan does, such as "Post invoice".
func (p *plan) Heading() string {
	switch {
	case p.Command == "user_account.set_groups":
		return "Set the groups of user account"
	case p.Runs != p.Action:
		return label(p.Action + " and " + p.Runs + " " + p.Model)
	}
	return label(p.Action + " " + p.Model)
}

// nameTargets falls back on the title that a plan keeps, where the visitor cannot read its record.
func (rd *reader) nameTargets(plans ...*plan) error {
	ids := map[*readable][]string{}
	for _, p := range plans {
		if model := rd.model(p.Model); model != nil {
			ids[model] = append(ids[model], p.RecordID)
		}
	}
	for model := range ids {
		if err := rd.fetch(model, ids[model], referenceDepth); err != nil {
			return err
		}
	}
	for _, p := range plans {
		model, rec := rd.model(p.Model), rd.known[p.RecordID]
		p.Gone, p.Target.Text = model != nil && rec == nil, p.RecordTitle
		if p.RecordTitle == p.Model+" "+p.RecordID {
			p.Target.Text = shortID(p.RecordID)
		}
		if model != nil && rec != nil {
			p.Target = cell{Text: cmp.Or(rd.name(model, rec), shortID(p.RecordID)), Link: model.path(p.RecordID)}
		}
	}
	return nil
}

// difference is one row of a table that sets two states of a record side by side.
type difference struct {
	Label         string
	Before, After cell
	Hidden        bool
}

// comparison is such a table, with the headings of its two sides.
type comparison struct {
	Before, After string
	Rows          []difference
}

// planView is what a plan's page shows.
type planView struct {
	Plan *plan
	// Changes are what approving would do, and Since what others have done since the proposal.
	Changes, Since comparison
	Fields         []cell
	Referring      []listing
}

func (rd *reader) viewPlan(p *plan) (view planView, err error) {
	view = planView{Plan: p, Changes: comparison{Before: "Now", After: "After"}, Since: comparison{Before: "When proposed", After: "Now"}}
	if err := rd.nameTargets(p); err != nil {
		return view, err
	}
	model := rd.model(p.Model)
	if model == nil || p.Record == nil {
		for _, c := range p.Changes {
			view.Changes.Rows = append(view.Changes.Rows, difference{label(c.Field), cell{Text: plain(c.From)}, cell{Text: plain(c.To)}, c.Hidden})
		}
		return view, nil
	}
	if view.Changes.Rows, err = rd.proposed(model, p); err != nil {
		return view, err
	}
	if view.Since.Rows, err = rd.drifted(p); err != nil {
		return view, err
	}
	view.Fields = rd.cells(model, p.Record, model.Fields)
	view.Referring, err = rd.referring(model, p.RecordID, p.Parts)
	return view, err
}

func (rd *reader) proposed(model *readable, p *plan) ([]difference, error) {
	after := maps.Clone(p.Record)
	var hidden []difference
	for _, c := range p.Changes {
		if c.Hidden {
			hidden = append(hidden, difference{Label: label(c.Field), Hidden: true})
		} else {
			after[c.Field] = c.To
		}
	}
	rows, err := rd.compare(model, p.Record, after)
	return append(rows, hidden...), err
}

// compare also lists a value that only reads differently, as a total does in another currency.
func (rd *reader) compare(model *readable, before, after record) (rows []difference, err error) {
	if err := rd.follow(model, []record{before, after}, referenceDepth); err != nil {
		return nil, err
	}
	for _, field := range model.Fields {
		if was, is := rd.cell(model, before, field), rd.cell(model, after, field); was != is || differsUnseen(field, before, after) {
			rows = append(rows, difference{Label: was.Label, Before: was, After: is})
		}
	}
	return rows, nil
}

// differsUnseen finds times that differ by less than the minute that a page shows.
func differsUnseen(field *command.Field, before, after record) bool {
	return field.Kind == command.DateTime && !bytes.Equal(before[field.Name], after[field.Name])
}

func (rd *reader) drifted(p *plan) (rows []difference, err error) {
	if p.Since == nil {
		return nil, nil
	}
	for _, d := range *p.Since {
		model := rd.model(d.Model)
		if model == nil {
			continue
		}
		changed, err := rd.compare(model, d.Before, d.After)
		if err != nil {
			return nil, err
		}
		if d.RecordID != p.RecordID {
			changed = rd.ofPart(model, d, changed)
		}
		rows = append(rows, changed...)
	}
	return rows, nil
}

// ofPart says whose differences these are. A part that was added or removed takes one row.
func (rd *reader) ofPart(model *readable, d drift, changed []difference) []difference {
	part := record{"id": value.OfString(d.RecordID)}
	maps.Copy(part, d.Before)
	maps.Copy(part, d.After)
	title := rd.title(model, part)
	if d.Before != nil && d.After != nil {
		for i := range changed {
			changed[i].Label = title + ": " + strings.ToLower(changed[i].Label)
		}
		return changed
	}
	var facts []string
	for _, c := range slices.DeleteFunc(rd.cells(model, part, model.Fields), func(c cell) bool { return !c.Numeric() }) {
		facts = append(facts, c.Label+" "+c.Text)
	}
	summary := cell{Text: strings.Join(facts, " · ")}
	if d.Before == nil {
		return []difference{{Label: title + " (added)", After: summary}}
	}
	return []difference{{Label: title + " (removed)", Before: summary}}
}
