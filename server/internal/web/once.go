package web

import (
	"context"
	"maps"
	"net/http"

	"github.com/go-json-experiment/json"
)

// formIDField tells one showing of a form from the next. The template "csrf" writes it.
const formIDField = "form_id"

type handler func(http.ResponseWriter, *http.Request) error

// answer is a response, held so that it can be given more than once.
type answer struct {
	Status int
	Fields http.Header
	Body   []byte
}

func (a *answer) Header() http.Header    { return a.Fields }
func (a *answer) WriteHeader(status int) { a.Status = status }

func (a *answer) Write(p []byte) (int, error) {
	a.Body = append(a.Body, p...)
	return len(p), nil
}

func (a *answer) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.Fields)
	w.WriteHeader(a.Status)
	_, _ = w.Write(a.Body) // fails only when the browser has gone
}

// final is false for a refusal that may pass, and for an ended flow, which anybody can name.
func (a *answer) final() bool {
	return a.Status < http.StatusInternalServerError && a.Status != http.StatusTooManyRequests && a.Status != http.StatusGone
}

// isRemembered is false for signing out, which is safe to repeat and which no limit may refuse.
func isRemembered(r *http.Request) bool {
	return r.PostForm.Has(formIDField) && r.URL.Path != signOutPath
}

// once makes a form safe to send twice, by a double click or a reload: the same fields from
// the same showing, with the same cookie, get the first answer again.
func (p *Pages) once(w http.ResponseWriter, r *http.Request, cookie string, serve handler) error {
	if !isRemembered(r) {
		return serve(w, r)
	}
	given := &answer{Status: http.StatusOK, Fields: http.Header{}}
	form := cookie + " " + r.URL.EscapedPath() + " " + r.PostForm.Encode()
	stored, repeated, err := p.Submissions.Once(r.Context(), form, func(ctx context.Context) ([]byte, bool) {
		detached := r.WithContext(ctx)
		if err := serve(given, detached); err != nil {
			showProblem(given, detached, err)
		}
		encoded, err := json.Marshal(given)
		return encoded, err == nil && given.final()
	})
	switch {
	case stored == nil && err != nil:
		return err
	case repeated:
		return p.repeat(w, r, stored)
	case err != nil:
		// The form has taken effect, and its answer may hold a secret: the failure goes to the log alone.
		p.Log.ErrorContext(r.Context(), "keeping the answer of a form", "error", err)
	}
	given.send(w)
	return nil
}

func (p *Pages) repeat(w http.ResponseWriter, r *http.Request, stored []byte) error {
	var first answer
	if err := json.Unmarshal(stored, &first); err != nil {
		return err
	}
	if r.URL.Path == decisionPath {
		return p.repeatDecision(w, r, &first)
	}
	first.send(w)
	return nil
}
