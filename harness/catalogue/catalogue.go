// Package catalogue holds every requirement that the harness can check. The
// requirements are data: one TOML file per subject.
package catalogue

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"example.com/mcpconform/clients/mcp"
)

// Level says how much a requirement binds.
type Level string

// Breaking a Must or a Promise fails. Breaking anything else warns.
const (
	Must   Level = "MUST"
	Should Level = "SHOULD"
	May    Level = "MAY"
	// Note marks behaviour that the standards leave open.
	Note Level = "NOTE"
	// Compat marks legal behaviour that breaks a real client.
	Compat Level = "COMPAT"
	// Promise marks one server's own contract: obop's, or that of a project file.
	Promise Level = "PROMISE"
)

// Impact says what breaking a requirement costs. Reports put findings in the order of Impacts.
type Impact string

// The impacts.
const (
	// Security means that data or access can reach the wrong party.
	Security Impact = "security"
	// Clients means that real clients, or the servers that a graded client talks to, stop working.
	Clients Impact = "clients"
	// Formal means that a text is contradicted, and no harm is known.
	Formal Impact = "formal"
)

// Impacts lists the impacts, the gravest first.
func Impacts() []Impact { return []Impact{Security, Clients, Formal} }

// Requirement is one rule with a permanent id.
type Requirement struct {
	ID    string `toml:"id"`
	Level Level  `toml:"level"`
	// Impact may be empty for a Promise.
	Impact Impact `toml:"impact"`
	// Advisory rules only warn: their texts conflict, or what they ask cannot be seen from outside.
	Advisory bool `toml:"advisory"`
	// Since and Until bound the revisions; an empty one leaves that end open.
	Since  mcp.Revision `toml:"since"`
	Until  mcp.Revision `toml:"until"`
	Source string       `toml:"source"`
	Rule   string       `toml:"rule"`
	Fix    string       `toml:"fix"`
}

// Binding reports whether breaking the requirement fails a run.
func (r Requirement) Binding() bool { return (r.Level == Must || r.Level == Promise) && !r.Advisory }

// Revisions lists those that the requirement applies to.
func (r Requirement) Revisions() []mcp.Revision {
	return slices.DeleteFunc(mcp.Revisions(), func(revision mcp.Revision) bool {
		return revision < r.Since || (r.Until != "" && revision > r.Until)
	})
}

// Span names the revisions in a few words.
func (r Requirement) Span() string {
	revisions := r.Revisions()
	switch len(revisions) {
	case len(mcp.Revisions()):
		return "all"
	case 1:
		return string(revisions[0])
	}
	return fmt.Sprintf("%s to %s", revisions[0], revisions[len(revisions)-1])
}

// Subject is the requirements of one file.
type Subject struct {
	Title        string        `toml:"title"`
	Requirements []Requirement `toml:"requirement"`
}

//go:embed requirements/*.toml
var files embed.FS

// The files are part of the program, so a fault in one is a bug and not an input error.
var subjects = sync.OnceValue(func() []Subject {
	loaded, err := load(files)
	if err != nil {
		panic(err)
	}
	return loaded
})

// Subjects returns the catalogue in the order of its files.
func Subjects() []Subject { return subjects() }

// All returns every requirement, in the order of the catalogue.
func All() []Requirement {
	var all []Requirement
	for _, subject := range subjects() {
		all = append(all, subject.Requirements...)
	}
	return all
}

// Lookup finds a requirement by its id.
func Lookup(id string) (Requirement, bool) {
	for _, subject := range subjects() {
		if i := slices.IndexFunc(subject.Requirements, func(r Requirement) bool { return r.ID == id }); i >= 0 {
			return subject.Requirements[i], true
		}
	}
	return Requirement{}, false
}

// Matches reports whether id is one of the patterns or lies below one, as
// oauth.pkce.required lies below oauth.pkce. No patterns match every id.
func Matches(patterns []string, id string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimRight(strings.ToLower(strings.TrimSpace(pattern)), ".*")
		return id == pattern || strings.HasPrefix(id, pattern+".")
	})
}

func load(source fs.FS) ([]Subject, error) {
	seen := map[string]bool{}
	return loadFolder(source, "requirements", func(subject Subject) error {
		for _, requirement := range subject.Requirements {
			if err := requirement.validate(seen); err != nil {
				return fmt.Errorf("%s: %w", requirement.ID, err)
			}
			seen[requirement.ID] = true
		}
		return nil
	})
}

// loadFolder decodes and validates the TOML files of a folder, in the order of their names.
func loadFolder[T any](source fs.FS, folder string, validate func(T) error) ([]T, error) {
	names, err := fs.Glob(source, folder+"/*.toml")
	if err != nil {
		return nil, fmt.Errorf("list the catalogue: %w", err)
	}
	loaded := make([]T, len(names))
	for i, name := range names {
		data, err := fs.ReadFile(source, name)
		if err == nil {
			err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&loaded[i])
		}
		if err == nil {
			err = validate(loaded[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return loaded, nil
}

func (r Requirement) validate(seen map[string]bool) error {
	bounds := append(mcp.Revisions(), "")
	switch {
	case seen[r.ID]:
		return errors.New("the id is used twice")
	case r.ID == "" || r.Source == "" || r.Rule == "" || r.Fix == "":
		return errors.New("id, source, rule and fix are all needed")
	case !slices.Contains([]Level{Must, Should, May, Note, Compat, Promise}, r.Level):
		return fmt.Errorf("unknown level %q", r.Level)
	case !slices.Contains(Impacts(), r.Impact) && (r.Level != Promise || r.Impact != ""):
		return fmt.Errorf("the impact must be one of %v", Impacts())
	case !slices.Contains(bounds, r.Since) || !slices.Contains(bounds, r.Until) || len(r.Revisions()) == 0:
		return errors.New("since and until must be known revisions, in that order")
	}
	return nil
}
