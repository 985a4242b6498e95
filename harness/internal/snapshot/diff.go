package snapshot

import (
	"cmp"
	"slices"
)

// wording holds the members of a tool, prompt, argument or template that only people and models read.
var wording = []string{"name", "title", "description", "icons"}

// Diff lists what changed from one snapshot to the next.
func Diff(before, after *Snapshot) Changes {
	changes := diff(before, after)
	changes.doubtHidden()
	return changes
}

func diff(before, after *Snapshot) Changes {
	var c Changes
	if before.Revision != after.Revision {
		c.add(Unclassified, "snapshot", "%s", became("the revision", before.Revision, after.Revision))
	}
	if before.Instructions != after.Instructions {
		c.add(Reworded, "server", "the instructions changed")
	}
	c.capabilities("capability ", before.Capabilities, after.Capabilities)
	c.entries("tool ", before.Tools, after.Tools, c.toolMember)
	c.entries("prompt ", before.Prompts, after.Prompts, c.promptMember)
	c.entries("resource template ", before.Templates, after.Templates, c.templateMember)
	return c.distinct()
}

func (c *Changes) capabilities(prefix string, before, after object) {
	offered := func(value any) bool { return value != nil && value != false }
	for _, name := range allKeys(before, after) {
		was, isNow := before[name], after[name]
		wasObject, _ := was.(object)
		isObject, _ := isNow.(object)
		switch {
		case equal(was, isNow), !offered(was) && !offered(isNow):
		case !offered(was):
			c.add(Compatible, prefix+name, "was added")
		case wasObject != nil && isObject != nil:
			c.capabilities(prefix+name+".", wasObject, isObject)
		case !offered(isNow):
			c.add(Breaking, prefix+name, removed)
		default:
			c.add(Unclassified, prefix+name, "%s", became("it", was, isNow))
		}
	}
}

// memberDiff classifies the change of one member of an entry, and reports whether it knows the member.
type memberDiff func(where, member string, before, after object) bool

func (c *Changes) entries(prefix string, before, after map[string]object, known memberDiff) {
	for _, name := range allKeys(before, after) {
		was, existed := before[name]
		isNow, exists := after[name]
		switch {
		case !exists:
			c.add(Breaking, prefix+name, removed)
		case !existed:
			c.add(Compatible, prefix+name, "was added")
		default:
			c.members(prefix+name, was, isNow, known)
		}
	}
}

func (c *Changes) members(where string, before, after object, known memberDiff) {
	for _, member := range allKeys(before, after) {
		switch {
		case equal(before[member], after[member]), known(where, member, before, after):
		case slices.Contains(wording, member):
			c.add(Reworded, where, "the %s changed", member)
		default:
			c.add(Unclassified, where, "%s", became(member, before[member], after[member]))
		}
	}
}

func (c *Changes) toolMember(where, member string, before, after object) bool {
	was, isNow := before[member], after[member]
	wasObject, _ := was.(object)
	isObject, _ := isNow.(object)
	switch {
	case member == "outputSchema" && was == nil:
		c.add(Compatible, where, "now has an output schema")
	case member == "outputSchema" && isNow == nil:
		c.add(Breaking, where, "no longer has an output schema")
	case (was != nil && wasObject == nil) || (isNow != nil && isObject == nil):
		return false
	case member == "inputSchema", member == "outputSchema":
		*c = append(*c, compareSchemas(where, wasObject, isObject, member == "outputSchema")...)
	case member == "annotations":
		c.members(where, wasObject, isObject, c.hint)
		c.promises(where, wasObject, isObject)
	case member == "execution":
		c.members(where, wasObject, isObject, c.taskSupport)
	default:
		return false
	}
	return true
}

// promise is what a hint tells callers when it has the value that is not its default.
type promise struct {
	hint, words string
	value       bool
	// ofReaders says that every read-only tool keeps it.
	ofReaders bool
}

var promises = []promise{
	{hint: "readOnlyHint", words: "read-only", value: true},
	{hint: "destructiveHint", words: "non-destructive", value: false, ofReaders: true},
	{hint: "idempotentHint", words: "idempotent", value: true, ofReaders: true},
	{hint: "openWorldHint", words: "closed to the outside world", value: false},
}

func (p promise) madeBy(annotations object) bool {
	return annotations[p.hint] == p.value || (p.ofReaders && annotations["readOnlyHint"] == true)
}

// hint leaves a hint to promises, unless it changed without a change of meaning.
func (c *Changes) hint(where, member string, before, after object) bool {
	at := slices.IndexFunc(promises, func(p promise) bool { return p.hint == member })
	if at >= 0 && promises[at].madeBy(before) == promises[at].madeBy(after) {
		c.add(Compatible, where, "%s, which means the same", became(member, before[member], after[member]))
	}
	return at >= 0
}

func (c *Changes) promises(where string, before, after object) {
	readOnlyChanged := promises[0].madeBy(before) != promises[0].madeBy(after)
	for _, p := range promises {
		switch was, isNow := p.madeBy(before), p.madeBy(after); {
		case was == isNow, p.ofReaders && readOnlyChanged:
		case was:
			c.add(Breaking, where, "is no longer marked %s", p.words)
		default:
			c.add(Compatible, where, "is now marked %s", p.words)
		}
	}
}

func (c *Changes) taskSupport(where, member string, before, after object) bool {
	if member != "taskSupport" {
		return false
	}
	was, isNow := spell(cmp.Or[any](before[member], "forbidden")), spell(cmp.Or[any](after[member], "forbidden"))
	kind := Breaking
	if was == isNow || isNow == `"optional"` {
		kind = Compatible
	}
	c.add(kind, where, "%s", became(member, before[member], after[member]))
	return true
}

func (c *Changes) promptMember(where, member string, before, after object) bool {
	if member != "arguments" {
		return false
	}
	was, wasReadable := promptArguments(before[member])
	isNow, isReadable := promptArguments(after[member])
	if !wasReadable || !isReadable {
		return false
	}
	for _, name := range allKeys(was, isNow) {
		switch at := where + ", argument " + name; {
		case isNow[name] == nil:
			c.add(Breaking, at, removed)
		case was[name] == nil && isNow[name]["required"] == true:
			c.add(Breaking, at, "was added, and is required")
		case was[name] == nil:
			c.add(Compatible, at, "was added")
		default:
			c.members(at, was[name], isNow[name], c.argumentMember)
		}
	}
	// Some clients fill in a prompt's arguments by position.
	if positionsMoved(before[member], after[member], isNow) {
		c.add(Unclassified, where, "the order of its arguments changed")
	}
	return true
}

// positionsMoved reports whether one of the arguments that were kept has another place in the list.
func positionsMoved(before, after any, kept map[string]object) bool {
	was, _ := before.([]any)
	isNow, _ := after.([]any)
	nameOf := func(item any) string {
		argument, _ := item.(object)
		name, _ := argument["name"].(string)
		return name
	}
	for i, item := range was {
		if name := nameOf(item); kept[name] != nil && (i >= len(isNow) || nameOf(isNow[i]) != name) {
			return true
		}
	}
	return false
}

func promptArguments(value any) (map[string]object, bool) {
	items, isList := value.([]any)
	arguments := map[string]object{}
	for _, item := range items {
		argument, _ := item.(object)
		if name, isText := argument["name"].(string); isText {
			arguments[name] = argument
		}
	}
	return arguments, (isList || value == nil) && len(arguments) == len(items)
}

func (c *Changes) argumentMember(where, member string, before, after object) bool {
	switch {
	case member != "required":
		return false
	case after[member] == true:
		c.add(Breaking, where, "is now required")
	default:
		c.add(Compatible, where, "%s", became(member, before[member], after[member]))
	}
	return true
}

func (c *Changes) templateMember(where, member string, before, after object) bool {
	switch {
	case member != "mimeType":
		return false
	case before[member] == nil:
		c.add(Compatible, where, "%s", became(member, nil, after[member]))
	default:
		c.add(Breaking, where, "%s", became(member, before[member], after[member]))
	}
	return true
}
