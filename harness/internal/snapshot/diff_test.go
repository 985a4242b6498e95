package snapshot

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func parsed(t *testing.T, member, value string) *Snapshot {
	members := map[string]string{"capabilities": "{}", "tools": "{}", "prompts": "{}", "resourceTemplates": "{}"}
	members[member] = strings.ReplaceAll(value, "'", `"`)
	text := []byte(`{"mcpconformSnapshot":1,"revision":"2025-11-25"`)
	for name, value := range members {
		text = fmt.Appendf(text, ",%q:%s", name, value)
	}
	s, err := Parse(append(text, '}'))
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(text))
	return s
}

func gravest(changes Changes) Kind {
	kind := Compatible
	for _, change := range changes {
		kind = min(kind, change.Kind)
	}
	return kind
}

func diffOf(t *testing.T, member, before, after string) Changes {
	tool := func(schema string) *Snapshot { return parsed(t, "tools", `{'t':{'`+member+`':`+schema+`}}`) }
	return Diff(tool(before), tool(after))
}

// Each pair is a schema and a stricter one, so it says what four comparisons must give.
func TestAStricterSchemaBreaksAnInputAndALooserOneAnOutput(t *testing.T) {
	const cat, dog = `{'type':'object','properties':{'kind':{'const':'cat'}},'required':['kind']}`, `{'type':'object','properties':{'kind':{'const':'dog'}},'required':['kind']}`
	tree := func(leaf string) string {
		return `{'$ref':'#/$defs/N','$defs':{'N':{'type':'object','properties':{'v':` + leaf + `,'kids':{'type':'array','items':{'$ref':'#/$defs/N'}}}}}}`
	}
	for _, row := range [][2]string{
		{`{'type':'number'}`, `{'type':'integer'}`},
		{`{}`, `{'type':'string'}`},
		{`{'type':['string','null']}`, `{'type':'string'}`},
		{`{'anyOf':[{'type':'integer'},{'type':'null'}]}`, `{'type':'integer'}`},
		{`{'type':'string','nullable':true}`, `{'type':'string'}`},
		{`{'type':'string'}`, `{'type':'string','enum':['a','b']}`},
		{`{'enum':['a','b']}`, `{'const':'a'}`},
		{`{'anyOf':[{'const':'a'},{'const':'b'},{'const':'c'}]}`, `{'type':'string','enum':['a','b']}`},
		{`{'type':'number','minimum':0}`, `{'type':'number','exclusiveMinimum':0}`},
		{`{'type':'integer','maximum':9007199254740993}`, `{'type':'integer','maximum':9007199254740992}`},
		{`{'type':'string'}`, `{'type':'string','minLength':1}`},
		{`{'type':'string'}`, `{'type':'string','pattern':'^a'}`},
		{`{'type':'string'}`, `{'type':'string','format':'email'}`},
		{`{'type':'number','multipleOf':0.1}`, `{'type':'number','multipleOf':0.3}`},
		{`{'type':'array'}`, `{'type':'array','items':{'type':'string'}}`},
		{`{'type':'array'}`, `{'type':'array','uniqueItems':true}`},
		{`{'prefixItems':[{'type':'number'}]}`, `{'prefixItems':[{'type':'integer'}]}`},
		{`{'type':'object'}`, `{'type':'object','additionalProperties':false}`},
		{`{'additionalProperties':{'type':'number'}}`, `{'additionalProperties':{'type':'integer'}}`},
		{`{'type':'object'}`, `{'type':'object','propertyNames':{'maxLength':3}}`},
		{`{'properties':{'a':{'default':1}}}`, `{'properties':{'a':{}},'required':['a']}`},
		{`{'oneOf':[` + cat + `,` + dog + `]}`, `{'oneOf':[` + cat + `]}`},
		{`{'allOf':[{'$ref':'#/$defs/E'}],'$defs':{'E':{'enum':[1,2]}}}`, `{'allOf':[{'$ref':'#/$defs/E'}],'$defs':{'E':{'enum':[1]}}}`},
		{`{'$ref':'#/$defs/S','$defs':{'S':{'type':'string'}}}`, `{'$ref':'#/$defs/S','maxLength':5,'$defs':{'S':{'type':'string'}}}`},
		{tree(`{'type':'number'}`), tree(`{'type':'integer'}`)},
	} {
		loose, strict := row[0], row[1]
		g := NewWithT(t)
		g.Expect(gravest(diffOf(t, "inputSchema", loose, strict))).To(Equal(Breaking), "input %s to %s", loose, strict)
		g.Expect(gravest(diffOf(t, "outputSchema", strict, loose))).To(Equal(Breaking), "output %s to %s", strict, loose)
		g.Expect(diffOf(t, "inputSchema", strict, loose)).To(HaveEach(HaveField("Kind", Compatible)), "input %s to %s", strict, loose)
		g.Expect(diffOf(t, "outputSchema", loose, strict)).To(HaveEach(HaveField("Kind", Compatible)), "output %s to %s", loose, strict)
	}
}

func TestChangesOfAnInputThatAreNoMatterOfDegree(t *testing.T) {
	for _, row := range []struct {
		before, after string
		kind          Kind
		sentence      string
	}{
		{`{'properties':{'a':{}}}`, `{'properties':{}}`, Breaking, "tool t, argument a: was removed"},
		{`{'type':'object'}`, `{'type':'object','properties':{'a':{}},'required':['a']}`, Breaking, "was added, and is required"},
		{`{'type':'object'}`, `{'type':'object','properties':{'a':{'type':'string'}}}`, Compatible, "argument a: was added"},
		{`{'additionalProperties':{'type':'number'}}`, `{'additionalProperties':{'type':'number'},'properties':{'a':{'type':'string'}}}`, Breaking, "no longer accepts a number"},
		{`{'additionalProperties':true}`, `{'properties':{'a':{'type':'string'}}}`, Breaking, "argument a: no longer accepts an object"},
		{`{'enum':[0.5,1]}`, `{'type':'integer'}`, Breaking, "no longer accepts 0.5"},
		{`{'properties':{'m':{'type':'object'}}}`, `{'properties':{'m':{'properties':{'a':{'type':'string'}}}}}`, Breaking, "argument m.a: no longer accepts"},
		{`{'additionalProperties':{'type':'string'}}`, `{'properties':{'a':{'type':'string'}}}`, Unclassified, "it took any names"},
		{`{'pattern':'a'}`, `{'pattern':'b'}`, Unclassified, `pattern changed from "a" to "b"`},
		{`{'properties':{'a':{'default':1}}}`, `{'properties':{'a':{'default':2}}}`, Unclassified, "the default changed from 1 to 2"},
		{`{'oneOf':[{'type':'number'}]}`, `{'oneOf':[{'type':'number'},{'type':'integer'}]}`, Unclassified, "several branches"},
		{`{'not':{'$ref':'#/$defs/A'},'$defs':{'A':{'const':1}}}`, `{'not':{'$ref':'#/$defs/A'},'$defs':{'A':{}}}`, Unclassified, "its not refers to"},
		{`{'$ref':'#a','$defs':{'A':{'$anchor':'a'}}}`, `{'$ref':'#a','$defs':{'A':{'$anchor':'a','type':'null'}}}`, Unclassified, "anchors"},
		{`{'$ref':'https://example.com/a'}`, `{'$ref':'https://example.com/b'}`, Unclassified, "cannot be followed"},
		{`{'$ref':'#'}`, `{'$ref':'#','type':'null'}`, Unclassified, "too deep"},
		{`{'x-mcp-header':'A'}`, `{'x-mcp-header':'B'}`, Unclassified, "x-mcp-header"},
		{`{'properties':{'description':{'type':'string'}}}`, `{'properties':{'description':{'type':'null'}}}`, Breaking, "argument description: no longer accepts a string"},
		{`{'description':'a'}`, `{'description':'b'}`, Reworded, "the description changed"},
		{`{'type':['string','null']}`, `{'anyOf':[{'type':'null'},{'$ref':'#/$defs/S'}],'$defs':{'S':{'type':'string'}}}`, Reworded, "means the same"},
	} {
		changes := diffOf(t, "inputSchema", row.before, row.after)
		NewWithT(t).Expect(gravest(changes)).To(Equal(row.kind), "%s to %s: %v", row.before, row.after, changes)
		NewWithT(t).Expect(changes.Of(row.kind)).To(ContainElement(ContainSubstring(row.sentence)))
	}
}

func TestAFractionIsNoIntegerOfAnOutput(t *testing.T) {
	NewWithT(t).Expect(diffOf(t, "outputSchema", `{'type':'integer'}`, `{'enum':[1,1.5]}`).Of(Breaking)).To(ConsistOf(HaveSuffix("may now also be 1.5")))
}

func TestAPromptsArgumentThatMovesIsShownBesideOtherChanges(t *testing.T) {
	prompt := func(arguments string) *Snapshot { return parsed(t, "prompts", `{'p':{'arguments':[`+arguments+`]}}`) }
	for arguments, kind := range map[string]Kind{
		`{'name':'b','description':'d'},{'name':'a'}`: Unclassified,
		`{'name':'new'},{'name':'a'},{'name':'b'}`:    Unclassified,
		`{'name':'a'},{'name':'b'},{'name':'new'}`:    Compatible,
	} {
		NewWithT(t).Expect(gravest(Diff(prompt(`{'name':'a'},{'name':'b'}`), prompt(arguments)))).To(Equal(kind), arguments)
	}
}

func TestReferencesThatMultiplyEndAsUnclassified(t *testing.T) {
	schema := func(leaf string) string {
		definitions := []byte(`'d40':` + leaf)
		for i := range 40 {
			definitions = fmt.Appendf(definitions, `,'d%d':{'allOf':[{'$ref':'#/$defs/d%d'},{'$ref':'#/$defs/d%[2]d'}]}`, i, i+1)
		}
		return `{'$ref':'#/$defs/d20','$defs':{` + string(definitions) + `}}`
	}
	NewWithT(t).Expect(diffOf(t, "inputSchema", schema(`{'type':'null'}`), schema(`{'type':'string'}`))).To(HaveEach(HaveField("Kind", Unclassified)))
}

func TestChangesOutsideSchemas(t *testing.T) {
	for _, row := range []struct {
		member, before, after string
		want                  Change
	}{
		{"tools", `{'t':{}}`, `{}`, Change{Breaking, "tool t", "was removed"}},
		{"tools", `{}`, `{'t':{}}`, Change{Compatible, "tool t", "was added"}},
		{"tools", `{'t':{'description':'a'}}`, `{'t':{'description':'b'}}`, Change{Reworded, "tool t", "the description changed"}},
		{"tools", `{'t':{'annotations':{'readOnlyHint':true}}}`, `{'t':{}}`, Change{Breaking, "tool t", "is no longer marked read-only"}},
		{"tools", `{'t':{'annotations':{'destructiveHint':false}}}`, `{'t':{}}`, Change{Breaking, "tool t", "is no longer marked non-destructive"}},
		{"tools", `{'t':{}}`, `{'t':{'annotations':{'readOnlyHint':false}}}`, Change{Compatible, "tool t", "readOnlyHint is now false, which means the same"}},
		{"tools", `{'t':{'outputSchema':{}}}`, `{'t':{}}`, Change{Breaking, "tool t", "no longer has an output schema"}},
		{"tools", `{'t':{'outputSchema':{'properties':{'a':{}}}}}`, `{'t':{'outputSchema':{}}}`, Change{Breaking, "tool t, output a", "was removed"}},
		{"tools", `{'t':{}}`, `{'t':{'execution':{'taskSupport':'required'}}}`, Change{Breaking, "tool t", `taskSupport is now "required"`}},
		{"tools", `{'t':{}}`, `{'t':{'_meta':{'a':1}}}`, Change{Unclassified, "tool t", `_meta is now {"a":1}`}},
		{"prompts", `{'p':{'arguments':[{'name':'a'}]}}`, `{'p':{'arguments':[{'name':'a','required':true}]}}`, Change{Breaking, "prompt p, argument a", "is now required"}},
		{"prompts", `{'p':{'arguments':[{'name':'a'}]}}`, `{'p':{}}`, Change{Breaking, "prompt p, argument a", "was removed"}},
		{"prompts", `{'p':{}}`, `{'p':{'arguments':[{'name':'a'}]}}`, Change{Compatible, "prompt p, argument a", "was added"}},
		{"resourceTemplates", `{'a/{b}':{'mimeType':'x'}}`, `{'a/{b}':{'mimeType':'y'}}`, Change{Breaking, "resource template a/{b}", `mimeType changed from "x" to "y"`}},
		{"capabilities", `{'resources':{'subscribe':true}}`, `{'resources':{'subscribe':false}}`, Change{Breaking, "capability resources.subscribe", "was removed"}},
		{"capabilities", `{}`, `{'logging':{}}`, Change{Compatible, "capability logging", "was added"}},
	} {
		NewWithT(t).Expect(Diff(parsed(t, row.member, row.before), parsed(t, row.member, row.after))).To(Equal(Changes{row.want}))
	}
}

func TestAFileThatIsNoSnapshotIsRefused(t *testing.T) {
	const start = `{"mcpconformSnapshot":1,"revision":"2025-11-25","capabilities":{},"prompts":{},"resourceTemplates":{}`
	for text, want := range map[string]string{
		``:                                     "line 1",
		`{"tools":[]}`:                         "not a file that",
		start + `}`:                            "must all be there",
		start + `,"tools":{},"tool":{}}`:       `unknown field "tool"`,
		start + ",\n\"tools\":{},\"tools\":1}": "line 2: duplicate",
		start + ",\n<<<<<<< HEAD":              "line 2",
	} {
		NewWithT(t).Expect(Parse([]byte(text))).Error().To(MatchError(ContainSubstring(want)), text)
	}
}
