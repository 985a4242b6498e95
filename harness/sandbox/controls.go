package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/proxy"
)

const (
	keptNotes = 200
	keptStale = 10_000
	day       = 24 * time.Hour
	// farthest keeps the clock well inside what a time.Duration holds.
	farthest = 100 * 365 * day
)

// state is what the controls have done. Its slices are replaced or appended to, never edited, so a
// copy can be read without the lock.
type state struct {
	// token is the client's, and signIn the person's.
	token, signIn string
	// stale holds the tokens and session ids that are refused.
	stale  []string
	ahead  time.Duration
	quirks []string
	notes  []note
	// cleared is the number of the last exchange that Clear has put aside.
	cleared int
}

// note tells the conversation's reader that a control was used.
type note struct {
	id int64
	// after is the number of the exchange that came before it.
	after int
	at    time.Time
	text  string
}

func (s *Sandbox) current() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// change edits the state, and notes what edit says it has done.
func (s *Sandbox) change(edit func(*state) (string, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, err := edit(&s.state)
	if err != nil {
		return err
	}
	s.state.notes = latest(append(s.state.notes, note{s.changes.Add(1), s.lastNumber(), time.Now(), text}), keptNotes)
	return nil
}

func (s *Sandbox) lastNumber() int {
	if last := latest(s.recorder.Conversation().Exchanges, 1); len(last) > 0 {
		return last[0].Number
	}
	return 0
}

func latest[T any](all []T, count int) []T { return all[max(0, len(all)-count):] }

// Token is a bearer token, for a client that does not sign in. ExpireTokens may replace it.
func (s *Sandbox) Token() string { return s.current().token }

// ExpireTokens makes the server answer 401 to every access token that a client has been issued or
// has used. Refresh tokens keep working, and so do the sessions of a client that refreshes.
func (s *Sandbox) ExpireTokens(ctx context.Context) error {
	return s.change(func(now *state) (_ string, err error) {
		var tokens []string
		for _, e := range s.recorder.Conversation().Exchanges {
			var issued struct {
				Token string `json:"access_token"`
			}
			if e.Status == http.StatusOK && e.Method == http.MethodPost {
				_ = json.Unmarshal([]byte(e.ResponseBody), &issued) // only the token endpoint's answers have one
				tokens = append(tokens, cmp.Or(issued.Token, bearer(e.RequestHeader)))
			}
		}
		if !now.spoil(tokens) {
			return "No client has a token to expire.", nil
		}
		if !slices.Contains(tokens, now.token) {
			return "Tokens expired. The next request gets 401, and the client should refresh.", nil
		}
		now.token, err = s.server.AgentToken(ctx, s.User, groups, "")
		return "Tokens expired, and the next request gets 401. The page shows a new bearer token.", err
	})
}

// DropSessions makes the server answer 404 to every session that is open.
func (s *Sandbox) DropSessions() {
	_ = s.change(func(now *state) (string, error) { // cannot fail
		var sessions []string
		for _, e := range s.recorder.Conversation().Exchanges {
			if e.Status == http.StatusOK {
				sessions = append(sessions, cmp.Or(e.ResponseHeader.Get(mcp.HeaderSession), e.RequestHeader.Get(mcp.HeaderSession)))
			}
		}
		if !now.spoil(sessions) {
			return "No client has a session to drop. Revision 2026-07-28 uses none.", nil
		}
		return "Sessions dropped. The next request gets 404, and the client must initialize again.", nil
	})
}

// spoil adds to the stale values, and reports whether any was new.
func (now *state) spoil(values []string) (added bool) {
	// The server's tokens and session ids are far shorter.
	const longest = 200
	for _, value := range values {
		if value != "" && len(value) <= longest && !slices.Contains(now.stale, value) {
			now.stale, added = latest(append(now.stale, value), keptStale), true
		}
	}
	return added
}

// refuseStale swaps a stale value for one that never existed, so that the refusal is the server's own.
func (s *Sandbox) refuseStale(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stale, r := s.current().stale, r.Clone(r.Context())
		if slices.Contains(stale, bearer(r.Header)) {
			r.Header.Set("Authorization", "Bearer expired")
		}
		if slices.Contains(stale, r.Header.Get(mcp.HeaderSession)) {
			r.Header.Set(mcp.HeaderSession, "dropped")
		}
		next.ServeHTTP(w, r)
	})
}

func bearer(header http.Header) string {
	_, token, _ := strings.Cut(header.Get("Authorization"), " ")
	return strings.TrimSpace(token)
}

// Advance moves the server's clock on. A code lasts a minute, an access token an hour, an idle
// session two hours, a plan 7 days, and a connection 30 days unless the person chose otherwise.
func (s *Sandbox) Advance(by time.Duration) error {
	return s.change(func(now *state) (string, error) {
		if by <= 0 || by > farthest-now.ahead {
			return "", fmt.Errorf("the clock cannot move by %s: it goes forward only, and 100 years in all", by)
		}
		now.ahead += by
		s.server.Clock.Advance(by)
		return "The server's clock moved on by " + span(by) + ".", nil
	})
}

// span writes a duration such as "30 d 2 h".
func span(d time.Duration) string {
	var parts []string
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"d", day}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}} {
		if d >= unit.size {
			parts, d = append(parts, fmt.Sprintf("%d %s", d/unit.size, unit.name)), d%unit.size
		}
	}
	return cmp.Or(strings.Join(parts, " "), d.String())
}

// Quirks lists the names that SetQuirks takes.
func Quirks() []string {
	var names []string
	for _, quirk := range clientcheck.Quirks() {
		names = append(names, quirk.Name)
	}
	slices.Sort(names)
	return names
}

// SetQuirks switches those quirks on, and all others off.
func (s *Sandbox) SetQuirks(names ...string) error {
	for _, name := range names {
		if !slices.Contains(Quirks(), name) {
			return fmt.Errorf("there is no quirk named %q; there are %s", name, strings.Join(Quirks(), ", "))
		}
	}
	return s.change(func(now *state) (string, error) {
		s.setQuirks(names)
		now.quirks = slices.Compact(slices.Sorted(slices.Values(names)))
		return "Quirks: " + cmp.Or(strings.Join(now.quirks, ", "), "none") + ".", nil
	})
}

func (s *Sandbox) setQuirks(names []string) {
	chosen := slices.DeleteFunc(clientcheck.Quirks(), func(quirk proxy.Fault) bool { return !slices.Contains(names, quirk.Name) })
	s.proxy.Set(append(chosen, proxy.Fault{Wrap: clientcheck.Negotiating})...)
}

// Clear puts the conversation so far aside, and with it the verdicts. Clients stay connected.
func (s *Sandbox) Clear() {
	_ = s.change(func(now *state) (string, error) { // cannot fail
		now.cleared, now.notes = s.lastNumber(), nil
		return "Cleared.", nil
	})
}
