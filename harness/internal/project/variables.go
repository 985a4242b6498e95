package project

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// reference matches ${NAME}, and $${NAME}, which stands for that very text.
var reference = regexp.MustCompile(`\$?\$\{([^{}]*)\}`)

var notInNames = regexp.MustCompile(`\W`)

// expander replaces references to variables, and remembers those that are not set.
type expander struct {
	// predefined holds an editor's own names, such as workspaceFolder.
	predefined map[string]string
	err        error
}

func (e *expander) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		if value, found := e.predefined[name]; found {
			return value
		}
		name = strings.TrimPrefix(name, "env:")
		// VS Code would ask a person for an input.
		if id, isInput := strings.CutPrefix(name, "input:"); isInput {
			name = strings.ToUpper(notInNames.ReplaceAllString(id, "_"))
		}
		value, set := os.LookupEnv(name)
		switch {
		case value == "" && hasFallback:
			return fallback
		case name == "" || notInNames.MatchString(name):
			e.err = errors.Join(e.err, fmt.Errorf("%.80s is not a reference to a variable", match))
		case !set:
			e.err = errors.Join(e.err, fmt.Errorf("%.80s needs the variable %.80s, which is not set", match, name))
		}
		return value
	})
}

func (e *expander) expandAll(texts []string) []string {
	var expanded []string
	for _, text := range texts {
		expanded = append(expanded, e.expand(text))
	}
	return expanded
}

// expandWithin expands every string of a decoded document.
func (e *expander) expandWithin(value any) any {
	switch value := value.(type) {
	case string:
		return e.expand(value)
	case []any:
		for i, item := range value {
			value[i] = e.expandWithin(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = e.expandWithin(item)
		}
	}
	return value
}
