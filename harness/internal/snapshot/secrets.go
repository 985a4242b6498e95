package snapshot

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"example.com/mcpconform/clients/wire"
)

// Mark stands for any secret. It has no number, so a snapshot stays the same when a key is replaced.
const Mark = "[secret]"

// structure holds the words that give a snapshot its meaning. A variable such as AUTH=required makes
// one of them look like a secret, but it would stand there without that variable too.
var structure = slices.Concat(
	slices.Collect(maps.Keys(keywordTypes)), jsonTypes, annotations, resolvedKeywords, indirectKeywords,
	strings.Fields("integer default format nullable annotations arguments execution optional forbidden prompts resources subscribe logging"),
)

// Hide replaces every known secret by Mark.
func (s *Snapshot) Hide(secrets *wire.Secrets) {
	s.rewrite(func(text string) string { return withoutSecrets(text, secrets) })
}

// DiffLive is Diff for a snapshot that was just taken, whose secrets it hides. It leaves what the earlier one
// shows, since any variable can make a tool's name look like a secret, as a commit message in CI does.
func DiffLive(before, live *Snapshot, secrets *wire.Secrets) Changes {
	shown, hasMark := map[string]bool{}, false
	before.rewrite(func(text string) string {
		shown[text], hasMark = true, hasMark || strings.Contains(text, Mark)
		return text
	})
	live.rewrite(func(text string) string {
		if shown[text] {
			return text
		}
		return withoutSecrets(text, secrets)
	})
	if hasMark {
		return Diff(before, live)
	}
	return diff(before, live)
}

func withoutSecrets(text string, secrets *wire.Secrets) string {
	if slices.Contains(structure, text) {
		return text
	}
	// A mark that is there already stays whole, even if the word in it is a secret.
	parts := strings.Split(text, Mark)
	for i, part := range parts {
		parts[i] = secrets.Replace(part, Mark)
	}
	return strings.Join(parts, Mark)
}

// rewrite passes each name, string and number through a function.
func (s *Snapshot) rewrite(text func(string) string) {
	h := hider{text}
	s.Instructions = h.text(s.Instructions)
	s.Capabilities = hideMembers(h, s.Capabilities, h.value)
	for _, entries := range []*map[string]object{&s.Tools, &s.Prompts, &s.Templates} {
		*entries = hideMembers(h, *entries, func(entry object) object { return hideMembers(h, entry, h.value) })
	}
}

type hider struct{ text func(string) string }

func (h hider) value(value any) any {
	switch value := value.(type) {
	case string:
		return h.text(value)
	case json.Number:
		if h.text(string(value)) != string(value) {
			return Mark
		}
	case []any:
		taken := map[string]bool{}
		for i, item := range value {
			value[i] = h.value(item)
			if text, isText := value[i].(string); isText && text != item {
				// Two values of an enum may differ only in their secrets.
				for taken[text] {
					text += "'"
				}
				value[i], taken[text] = text, true
			}
		}
	case object:
		return hideMembers(h, value, h.value)
	}
	return value
}

func hideMembers[V any](h hider, members map[string]V, hide func(V) V) map[string]V {
	hidden := make(map[string]V, len(members))
	for _, original := range slices.Sorted(maps.Keys(members)) {
		name := h.text(original)
		// Two names may differ only in their secrets.
		for _, taken := hidden[name]; taken; _, taken = hidden[name] {
			name += "'"
		}
		hidden[name] = hide(members[original])
	}
	return hidden
}

// doubtHidden is for snapshots that were taken with different secrets: one may show what the other hides.
// A name or a value then seems to go while another comes. One that only goes is really gone.
func (c Changes) doubtHidden() {
	for _, marked := range c {
		if isCounterpart := marked.counterpartTest(); isCounterpart != nil && slices.ContainsFunc(c, isCounterpart) {
			c.doubt(func(change Change) bool { return change == marked || isCounterpart(change) })
		}
	}
}

// counterpartTest recognises the change that would offset one with a Mark. It is nil for any other.
func (c Change) counterpartTest() func(Change) bool {
	isAddition := func(change Change) bool { return strings.HasPrefix(change.What, "was added") }
	if strings.Contains(c.What, Mark) {
		offsets := map[Kind]Kind{Breaking: Compatible, Compatible: Breaking}
		want, found := offsets[c.Kind]
		return func(other Change) bool { return found && other.Where == c.Where && other.Kind == want }
	}
	if !strings.Contains(c.Where, Mark) || (c.What != removed && !isAddition(c)) {
		return nil
	}
	start, _, _ := strings.Cut(c.Where, Mark)
	end := strings.TrimRight(c.Where[strings.LastIndex(c.Where, Mark)+len(Mark):], "'")
	return func(other Change) bool {
		opposite := (c.What == removed && isAddition(other)) || (isAddition(c) && other.What == removed)
		// The parts of a tool follow its name after a comma, and are no other name for it.
		sameDepth := strings.Count(other.Where, ", ") == strings.Count(c.Where, ", ")
		return opposite && sameDepth && strings.HasPrefix(other.Where, start) && strings.HasSuffix(other.Where, end)
	}
}
