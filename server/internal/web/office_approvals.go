package web

import (
	"net/url"
	"strconv"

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

func (o *office) inbox(state string) func(*request) error {
	return func(r *request) error {
		type input struct {
			State string `json:"state"`
			paging
		}
		plans, err := ask[found[*plan]](o, r, "plan.list", input{state, r.paging()})
		if err != nil {
			return err
		}
		rd, err := o.reader(r)
		if err == nil {
			err = rd.nameTargets(plans.Rows...)
		}
		if err != nil {
			return err
		}
		account, err := o.account(r)
		if err != nil {
			return err
		}
		return o.show(r, inboxPage, "Approvals", struct {
			Decided, Barred bool
			Plans           []*plan
			Pager           pager
		}{state == "decided", account.PasswordSeen, plans.Rows, r.pager(plans.Total)})
	}
}

type byID struct {
	ID string `json:"id"`
}

func (o *office) showPlan(r *request) error {
	p, err := ask[*plan](o, r, "plan.get", byID{r.PathValue("id")})
	if err != nil {
		return err
	}
	if r.problem != nil && p.Status == "failed" {
		r.problem = command.Refuse(r.problem.Status, r.problem.Code, "nothing was done: %s", p.FailureDetail)
	}
	rd, err := o.reader(r)
	if err != nil {
		return err
	}
	view, err := rd.viewPlan(p)
	if err != nil {
		return err
	}
	return o.show(r, planPage, p.Heading(), view)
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
	return r.goTo(approvalsPath+"/"+url.PathEscape(r.PathValue("id")), notice)
}
