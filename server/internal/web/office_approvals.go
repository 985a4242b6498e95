package web

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
)

var (
	inboxPage = officePage("inbox")
	planPage  = officePage("plan")
)

func (o *office) mountApprovals() {
	o.handle("GET "+officePath+"/{$}", func(r *request) error {
		if r.Caller.OnlyFlashcards() {
			return r.goTo(securityPath, "")
		}
		return r.goTo(approvalsPath, "")
	})
	o.handle("GET "+approvalsPath, o.inbox("waiting"))
	o.handle("GET "+approvalsPath+"/decided", o.inbox("decided"))
	o.handle("GET "+approvalsPath+"/{id}", o.showPlan)
	for verb, decide := range map[string]func(*request) error{"/approve": o.approve, "/reject": o.reject} {
		o.handle("POST "+approvalsPath+"/{id}"+verb, decide)
		// A refused decision leaves the browser at this address.
		o.handle("GET "+approvalsPath+"/{id}"+verb, o.showPlan)
	}
}

// plan is the answer of plan.get, and a row of plan.list.
type plan struct {
	ID           string    `json:"id"`
	Command      string    `json:"command"`
	Model        string    `json:"model"`
	Action       string    `json:"action"`
	RecordID     string    `json:"record_id"`
	RecordTitle  string    `json:"record_title"`
	TokenLabel   string    `json:"token_label"`
	Owner        string    `json:"owner"`
	Status       string    `json:"status"`
	CreatedAt    time.Time `json:"created_at"`
	ExpiresAt    time.Time `json:"expires_at"`
	DecidedAt    time.Time `json:"decided_at"`
	DecidedBy    string    `json:"decided_by"`
	Reason       string    `json:"reason"`
	Failure      string    `json:"failure"`
	Destructive  bool      `json:"destructive"`
	CanApprove   bool      `json:"can_approve"`
	PasswordSeen bool      `json:"password_seen"`

	Record      record       `json:"record"`
	SeenVersion int64        `json:"seen_version"`
	Changes     []planChange `json:"changes"`
	Stale       bool         `json:"stale"`
	Obstacle    string       `json:"obstacle"`
}

// Heading says what a plan does, such as "Post invoice".
func (p plan) Heading() string {
	if p.Command == "user_account.set_groups" {
		return "Set the groups of user account"
	}
	return label(p.Action + " " + p.Model)
}

// Target names the record. One that has no title of its own goes by its id.
func (p plan) Target() string {
	if p.RecordTitle == p.Model+" "+p.RecordID {
		return shortID(p.RecordID)
	}
	return p.RecordTitle
}

type planChange struct {
	Field  string         `json:"field"`
	From   jsontext.Value `json:"from"`
	To     jsontext.Value `json:"to"`
	Hidden bool           `json:"hidden"`
}

func (c planChange) Label() string  { return label(c.Field) }
func (c planChange) Before() string { return plain(c.From) }
func (c planChange) After() string  { return plain(c.To) }

func (o *office) inbox(state string) func(*request) error {
	return func(r *request) error {
		type input struct {
			State string `json:"state"`
			paging
		}
		plans, err := ask[found[plan]](o, r, "plan.list", input{state, r.paging()})
		if err != nil {
			return err
		}
		account, err := o.account(r)
		if err != nil {
			return err
		}
		return o.show(r, inboxPage, "Approvals", struct {
			Decided, Barred bool
			Plans           []plan
			Pager           pager
		}{state == "decided", account.PasswordSeen, plans.Rows, r.paging().of(plans.Total)})
	}
}

type byID struct {
	ID string `json:"id"`
}

func (o *office) showPlan(r *request) error {
	p, err := ask[plan](o, r, "plan.get", byID{r.PathValue("id")})
	if err != nil {
		return err
	}
	var fields []cell
	var referring []listing
	if model, err := o.model(r, p.Model); err == nil && p.Record != nil {
		rows, err := o.tabulate(r, model.Fields, []record{p.Record})
		if err != nil {
			return err
		}
		fields = rows[0].Cells
		if referring, err = o.referring(r, p.Model, p.RecordID); err != nil {
			return err
		}
	}
	return o.show(r, planPage, p.Heading(), struct {
		Plan      plan
		Fields    []cell
		Referring []listing
	}{p, fields, referring})
}

func (o *office) approve(r *request) error {
	// The version that the page showed, so that nobody approves what they have not seen.
	version, err := strconv.ParseInt(r.PostForm.Get("seen_version"), 10, 64)
	if err != nil {
		return command.BadRequest("the form lacks the version of the record that you saw")
	}
	return o.decidePlan(r, "plan.approve", "approved", struct {
		byID
		SeenVersion int64  `json:"seen_version"`
		Password    string `json:"password"`
	}{byID{r.PathValue("id")}, version, r.PostForm.Get("password")})
}

func (o *office) reject(r *request) error {
	return o.decidePlan(r, "plan.reject", "rejected", struct {
		byID
		Reason string `json:"reason"`
	}{byID{r.PathValue("id")}, r.PostForm.Get("reason")})
}

func (o *office) decidePlan(r *request, id, notice string, input any) error {
	if _, err := ask[jsontext.Value](o, r, id, input); err != nil {
		return r.refused(err, o.showPlan)
	}
	return r.goTo(approvalsPath, notice)
}
