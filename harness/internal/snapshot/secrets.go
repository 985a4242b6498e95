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
	h := hider{secrets}
	s.Instructions = h.text(s.Instructions)
	s.Capabilities = hideMembers(h, s.Capabilities, h.value)
	for _, entries := range []*map[string]object{&s.Tools, &s.Prompts, &s.Templates} {
		*entries = hideMembers(h, *entries, func(entry object) object { return hideMembers(h, entry, h.value) })
	}
}

type hider struct{ secrets *wire.Secrets }

func (h hider) text(text string) string {
	if slices.Contains(structure, text) {
		return text
	}
	// A mark that is there already stays whole, even if the word in it is a secret.
	parts := strings.Split(text, Mark)
	for i, part := range parts {
		parts[i] = h.secrets.Replace(part, Mark)
	}
	return strings.Join(parts, Mark)
}

func (h hider) value(value any) any {
	switch value := value.(type) {
	case string:
		return h.text(value)
	case json.Number:
		if h.text(string(value)) != string(value) {
			return Mark
		}
	case []any:
		for i, item := range value {
			value[i] = h.value(item)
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
func (c Changes) doubtHidden() {
	hidden := map[string]bool{}
	for _, change := range c {
		if strings.Contains(change.What, Mark) || (strings.Contains(change.Where, Mark) && change.What == removed) {
			hidden[change.Where] = true
		}
	}
	c.doubt(func(change Change) bool { return hidden[change.Where] })
}
