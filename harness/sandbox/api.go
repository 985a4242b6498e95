package sandbox

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/report"
)

// maxForm has room for an authorization address.
const maxForm = 16 << 10

// Access is what a program needs to connect a client, and to press the buttons.
type Access struct {
	URL      string `json:"url"`
	PageURL  string `json:"pageUrl"`
	User     string `json:"user"`
	Password string `json:"password"`
	Token    string `json:"token"`
}

// Access returns the addresses, and the credentials as they are now.
func (s *Sandbox) Access() Access { return Access{s.URL, s.PageURL, s.User, s.Password, s.Token()} }

// mountAPI adds the buttons and the readings, which the page shares with programs in any language.
func (s *Sandbox) mountAPI(mux *http.ServeMux, path string) {
	for name, press := range map[string]button{
		"expire":  func(r *http.Request) error { return s.ExpireTokens(r.Context()) },
		"drop":    func(*http.Request) error { s.DropSessions(); return nil },
		"clear":   func(*http.Request) error { s.Clear(); return nil },
		"quirks":  func(r *http.Request) error { return s.SetQuirks(r.Form["quirk"]...) },
		"advance": s.pressAdvance,
		"approve": s.pressApprove,
		"reject":  s.pressReject,
	} {
		mux.Handle("POST "+path+name, press)
	}
	mux.HandleFunc("POST "+path+"authorize", s.serveAuthorize)
	mux.HandleFunc("GET "+path+"state", s.serveState)
	mux.HandleFunc("GET "+path+"conversation", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.Conversation()) })
	mux.HandleFunc("GET "+path+"verdicts", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mcp.MediaJSON)
		_ = (&report.Report{Target: s.URL, Results: s.Results()}).WriteJSON(w) // fails only when the caller has gone
	})
}

// button answers 204, or 400 with the reason.
type button func(*http.Request) error

func (press button) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := readForm(w, r)
	if err == nil {
		err = press(r)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// readForm refuses any other body, which would read as a form without fields.
func readForm(w http.ResponseWriter, r *http.Request) error {
	const form = "application/x-www-form-urlencoded"
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); r.ContentLength != 0 && mediaType != form {
		return errors.New("send the fields as " + form + ", or in the query")
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	return r.ParseForm()
}

func (s *Sandbox) pressAdvance(r *http.Request) error {
	by, err := time.ParseDuration(r.Form.Get("by"))
	if err != nil {
		return fmt.Errorf("by must be a duration such as 90m: %w", err)
	}
	return s.Advance(by)
}

func (s *Sandbox) pressApprove(r *http.Request) error {
	planID := r.Form.Get("plan")
	return s.decisions.once("approve "+planID, func() error {
		if !r.Form.Has("version") {
			return s.Approve(r.Context(), planID)
		}
		version, err := strconv.ParseInt(r.Form.Get("version"), 10, 64)
		if err != nil {
			return fmt.Errorf("version must be the plan's seen_version: %w", err)
		}
		return s.approve(r.Context(), decision{planID, version})
	})
}

func (s *Sandbox) pressReject(r *http.Request) error {
	planID := r.Form.Get("plan")
	return s.decisions.once("reject "+planID, func() error { return s.Reject(r.Context(), planID) })
}

func (s *Sandbox) serveAuthorize(w http.ResponseWriter, r *http.Request) {
	if err := readForm(w, r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	query, err := s.Authorize(r.Context(), r.Form.Get("address"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	parameters := map[string]string{}
	for name := range query {
		parameters[name] = query.Get(name)
	}
	writeJSON(w, parameters)
}

func (s *Sandbox) serveState(w http.ResponseWriter, r *http.Request) {
	plans, err := s.Plans(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	now := s.snapshot()
	writeJSON(w, struct {
		Access
		Quirks       []string `json:"quirks"`
		AllQuirks    []string `json:"allQuirks"`
		SecondsAhead float64  `json:"secondsAhead"`
		Forgotten    int      `json:"forgotten"`
		Plans        []Plan   `json:"plans"`
	}{s.Access(), now.quirks, Quirks(), now.ahead.Seconds(), now.forgotten, plans})
}

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", mcp.MediaJSON)
	_ = json.MarshalWrite(w, value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // fails only when the caller has gone
}
