package web

import (
	"embed"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/dispatch"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/site"
)

const (
	approvalsPath = officePath + "/approvals"
	recordsPath   = officePath + "/records"
	securityPath  = officePath + "/security"

	rowsPerPage = 25
)

//go:embed office
var officeFiles embed.FS

func officePage(name string) lazyPage {
	return parsePage(officeFiles, "office/shared.html", "office/"+name+".html")
}

// office is the back office: approvals, records and a person's security settings.
type office struct {
	*Pages
	dispatcher *dispatch.Dispatcher
	mux        *http.ServeMux
}

// MountOffice adds the back office.
func (p *Pages) MountOffice(mux *http.ServeMux, dispatcher *dispatch.Dispatcher) {
	o := &office{p, dispatcher, mux}
	o.handle("GET "+officePath+"/", func(*request) error { return errNoPage })
	o.mountApprovals()
	o.mountRecords()
	o.mountSecurity()
	o.mountAccess()
}

var (
	errNoPage    = command.Refuse(http.StatusNotFound, "not_found", "there is no such page, or your groups do not reach it")
	errNoSubject = command.Refuse(http.StatusNotFound, "not_found",
		"nothing was left to do: this has been revoked or removed since the page was shown, or your groups do not reach it")
)

// request is one request to the back office, with the means to answer it.
type request struct {
	*http.Request
	*visit
	w http.ResponseWriter
	// problem is why the form on the page was refused.
	problem *command.Error
}

// handle mounts a page for people who have no step left to do.
func (o *office) handle(pattern string, serve func(*request) error) {
	o.handleEnrolling(pattern, func(r *request) error {
		if r.Limit != nil {
			return r.goTo(securityPath, noticeOf(r.Request))
		}
		return serve(r)
	})
}

// handleEnrolling mounts a page that is also open to those who must first change their
// password or add a second factor.
func (o *office) handleEnrolling(pattern string, serve func(*request) error) {
	o.mux.Handle(pattern, o.signedIn(func(w http.ResponseWriter, r *http.Request, v *visit) error {
		err := serve(&request{Request: r, visit: v, w: w})
		switch {
		case !errors.Is(err, command.ErrNotFound):
			return err
		case r.Method == http.MethodPost:
			return errNoSubject
		default:
			return errNoPage
		}
	}))
}

// A notice travels in the address by its name, so that a link cannot put words on our page.
var notices = map[string]string{
	"approved":         "Approved. The change has been made.",
	"rejected":         "Rejected. Nothing has changed.",
	"password":         "Your password is changed, and your other sign-ins have ended.",
	"signed-out":       "Your other sign-ins have ended.",
	"totp-off":         "The authenticator app is turned off.",
	"passkey-added":    "The passkey is added.",
	"passkey-removed":  "The passkey is removed.",
	"passwordless-on":  "A passkey alone now signs you in.",
	"passwordless-off": "Signing in needs your password again.",
	"proved":           "Your passkey was accepted. Send the form within a minute, without a code.",
	"token-revoked":    "The token is revoked.",
	"key-revoked":      "The key is revoked.",
	"app-revoked":      "The app is disconnected.",
}

func withNotice(path, notice string) string {
	if notice == "" {
		return path
	}
	return path + "?done=" + url.QueryEscape(notice)
}

func noticeOf(r *http.Request) string { return r.URL.Query().Get("done") }

// goTo sends the browser to a page, which shows the named notice.
func (r *request) goTo(path, notice string) error { return seeOther(r.w, withNotice(path, notice)) }

// refused shows a form's page again, with the reason.
func (r *request) refused(err error, show func(*request) error) error {
	if errors.Is(err, command.ErrNotFound) {
		return err
	}
	r.problem = site.Refusal(r.w, r.Request, err)
	return show(r)
}

// screen is what every page of the back office is given.
type screen struct {
	// Path is the page's own, and Section the first part of it below the back office.
	Path, Section string
	// Work is set when there are approvals and records to link to.
	Work    bool
	Waiting int64
	Page    any
}

func (o *office) show(r *request, page lazyPage, title string, data any) error {
	s := screen{Path: r.URL.Path, Work: r.Limit == nil && !r.Caller.OnlyFlashcards(), Page: data}
	s.Section, _, _ = strings.Cut(strings.TrimPrefix(s.Path, officePath+"/"), "/")
	if s.Work {
		counts, err := ask[struct {
			Waiting int64 `json:"waiting"`
		}](o, r, "plan.count", struct{}{})
		if err != nil {
			return err
		}
		s.Waiting = counts.Waiting
	}
	status, v := http.StatusOK, view{Title: title, Visit: r.visit, Notice: notices[noticeOf(r.Request)], Data: s}
	if noticeOf(r.Request) == lostForm {
		v.Problem = "What you sent before you signed in again was not done."
	}
	if r.problem != nil {
		status, v.Problem, v.Notice = r.problem.Status, r.problem.Message, ""
	}
	return render(r.w, status, page, v)
}

// ask runs a command as the visitor.
func ask[T any](o *office, r *request, id string, input any) (T, error) {
	return dispatch.Ask[T](r.Context(), o.dispatcher, r.Caller, id, input)
}

func (o *office) account(r *request) (identity.Account, error) {
	return o.Identity.Account(r.Context(), r.Caller.AccountID)
}

// paging is the part of a command's input that picks a page.
type paging struct {
	Limit  int64 `json:"limit"`
	Offset int64 `json:"offset"`
}

func (r *request) paging() paging {
	number, _ := strconv.ParseInt(r.URL.Query().Get("page"), 10, 32) // anything else is the first page
	return paging{Limit: rowsPerPage, Offset: (max(number, 1) - 1) * rowsPerPage}
}

// pager says where a page stands in a list. Previous and Next are links, or empty.
type pager struct {
	First, Last, Total int64
	Previous, Next     string
}

// PastEnd is set when the list has entries, but none on this page.
func (p pager) PastEnd() bool { return p.Total > 0 && p.First > p.Total }

func (r *request) pager(total int64) pager {
	p := r.paging()
	to := func(number int64) string { return r.link(url.Values{"page": {strconv.FormatInt(number, 10)}}) }
	number, pages := p.Offset/p.Limit+1, (total+p.Limit-1)/p.Limit
	at := pager{First: p.Offset + 1, Last: min(p.Offset+p.Limit, total), Total: total}
	if previous := min(number-1, pages); previous > 0 {
		at.Previous = to(previous)
	}
	if number < pages {
		at.Next = to(number + 1)
	}
	return at
}

// link leads to this page with some of its parameters replaced, and without its notice.
func (r *request) link(replaced url.Values) string {
	query := r.URL.Query()
	query.Del("done")
	maps.Copy(query, replaced)
	return "?" + query.Encode()
}

// found is the answer of a search.
type found[T any] struct {
	Rows  []T   `json:"rows"`
	Total int64 `json:"total"`
}
