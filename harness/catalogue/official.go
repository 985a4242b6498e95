package catalogue

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed official/*.toml
var officialFiles embed.FS

// comparison maps one group of the official suite's scenarios to our requirements.
type comparison struct {
	Title     string             `toml:"title"`
	About     string             `toml:"about"`
	Scenarios []officialScenario `toml:"scenario"`
}

type officialScenario struct {
	Name string   `toml:"name"`
	IDs  []string `toml:"ids"`
	// Unchecked says what the scenario tests and the requirements do not.
	Unchecked string `toml:"unchecked"`
}

func loadComparisons(source fs.FS) ([]comparison, error) {
	return loadFolder(source, "official", func(c comparison) error {
		seen := map[string]bool{}
		for _, scenario := range c.Scenarios {
			if err := scenario.validate(seen); err != nil {
				return fmt.Errorf("%s: %w", scenario.Name, err)
			}
			seen[scenario.Name] = true
		}
		return nil
	})
}

func (s officialScenario) validate(seen map[string]bool) error {
	switch {
	case s.Name == "" || seen[s.Name]:
		return errors.New("each scenario needs a name of its own")
	case len(s.IDs) == 0 && s.Unchecked == "":
		return errors.New("ids or unchecked is needed")
	}
	for _, id := range s.IDs {
		if _, known := Lookup(id); !known {
			return fmt.Errorf("%s is not in the catalogue", id)
		}
	}
	return nil
}

func (c comparison) markdown() string {
	var rows strings.Builder
	partly, without := 0, 0
	for _, scenario := range c.Scenarios {
		ids := "`" + strings.Join(scenario.IDs, "`, `") + "`"
		if len(scenario.IDs) == 0 {
			ids = "none"
			without++
		} else if scenario.Unchecked != "" {
			partly++
		}
		fmt.Fprintf(&rows, "| `%s` | %s | %s |\n", scenario.Name, ids, cell(scenario.Unchecked))
	}
	count := fmt.Sprintf("Of the %d scenarios, %d have a counterpart, %d have one in part, and %d have none.",
		len(c.Scenarios), len(c.Scenarios)-partly-without, partly, without)
	return fmt.Sprintf("\n## %s\n\n%s\n\n%s\n\n| Scenario | Requirements | Not checked here |\n|---|---|---|\n%s", c.Title, c.About, count, &rows)
}
