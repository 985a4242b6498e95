// Package identity knows who is calling: accounts, their credentials, and the commands
// that administer them.
package identity

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity/password"
	"example.com/mcpconform/server/internal/store"
)

// Service reads and changes accounts and credentials, within the transaction that ctx
// carries, if any. It caches nothing, so a change holds at once in every process.
type Service struct {
	DB        *store.DB
	Now       func() time.Time
	Log       *slog.Logger
	Security  command.SecurityLog
	Catalogue func(ctx context.Context, version int64) (*command.Catalogue, error)

	Passwords           password.Hasher
	RequireMFAForAdmins bool

	uses unwrittenUses
}

// DeclaredGroups lists every group that can be held or delegated.
func (s *Service) DeclaredGroups(ctx context.Context) ([]string, error) {
	catalogue, err := s.Catalogue(ctx, 0)
	if err != nil {
		return nil, err
	}
	return catalogue.Groups, nil
}

// CheckLine refuses text that is not one line of at most limit characters.
func CheckLine(what, text string, limit int) error {
	breaks := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > limit || strings.ContainsFunc(text, breaks) {
		return command.BadRequest("%s must be one line of at most %d characters", what, limit)
	}
	return nil
}

// groupSet returns groups sorted and without repeats. It is never nil.
func groupSet(groups []string) []string {
	set := append([]string{}, groups...)
	slices.Sort(set)
	return slices.Compact(set)
}

// stored is a list of groups as a column holds it.
func stored(groups []string) string { return strings.Join(groupSet(groups), " ") }

// millis is a time as a column holds it; the zero time is null.
func millis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMilli())
}

func timeOf(millis *int64) time.Time {
	if millis == nil {
		return time.Time{}
	}
	return time.UnixMilli(*millis).UTC()
}
