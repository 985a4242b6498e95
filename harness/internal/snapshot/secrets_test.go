package snapshot

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
)

func withTools(t *testing.T, tools string) *Snapshot {
	text := `{'mcpconformSnapshot':1,'revision':'2025-11-25','capabilities':{},'prompts':{},'resourceTemplates':{},'tools':{` + tools + `}}`
	parsed, err := Parse([]byte(strings.ReplaceAll(text, "'", `"`)))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return parsed
}

func namesAsSecrets() *wire.Secrets {
	var secrets wire.Secrets
	secrets.Add("variable", "getUser")
	secrets.Add("variable", "addUser")
	return &secrets
}

func toolWithEnum(values string) string {
	return `'t':{'inputSchema':{'type':'object','properties':{'a':{'enum':[` + values + `]}}}}`
}

func TestANameThatOnlyOneSnapshotHidesIsNotBreaking(t *testing.T) {
	for _, tools := range []string{
		`'getUser':{}`, `'getUser':{},'addUser':{}`, toolWithEnum(`'getUser','x'`),
		`'t':{'inputSchema':{'type':'object','properties':{'getUser':{}},'required':['getUser']}}`,
	} {
		g, shown, hidden := NewWithT(t), withTools(t, tools), withTools(t, tools)
		hidden.Hide(namesAsSecrets())
		g.Expect(gravest(Diff(shown, hidden))).To(Equal(Unclassified), tools)
		g.Expect(gravest(Diff(hidden, shown))).To(Equal(Unclassified), tools)
		g.Expect(DiffLive(shown, withTools(t, tools), namesAsSecrets())).To(BeEmpty(), tools)
	}
}

func TestTheLossOfWhatLooksLikeASecretIsBreaking(t *testing.T) {
	for _, row := range [][2]string{
		{`'getUser':{},'t':{}`, `'t':{}`},
		{`'getUser':{},'addUser':{}`, `'addUser':{}`},
		{toolWithEnum(`'getUser','x'`), toolWithEnum(`'x'`)},
		{toolWithEnum(`'getUser','addUser'`), toolWithEnum(`'addUser'`)},
	} {
		g, before, after := NewWithT(t), withTools(t, row[0]), withTools(t, row[1])
		g.Expect(gravest(DiffLive(before, after, namesAsSecrets()))).To(Equal(Breaking), row[0])
		before.Hide(namesAsSecrets())
		after.Hide(namesAsSecrets())
		g.Expect(gravest(Diff(before, after))).To(Equal(Breaking), row[0])
	}
	renamed := DiffLive(withTools(t, `'getUser':{}`), withTools(t, `'addUser':{}`), namesAsSecrets())
	NewWithT(t).Expect(renamed.Of(Breaking, Compatible)).To(ConsistOf("tool getUser: was removed", "tool [secret]: was added"))
}
