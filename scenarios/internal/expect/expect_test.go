package expect

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"
)

func TestASubsetAllowsFurtherMembersAndNothingElse(t *testing.T) {
	for _, row := range []struct {
		want, got string
		diff      []string
	}{
		{`{"a":1,"b":[{"c":"é"}]}`, `{"z":0,"b":[{"d":1,"c":"\u00e9"}],"a":1.0}`, nil},
		{`{"a":null}`, `{}`, []string{"- structured.a = null", "+ structured.a is missing"}},
		{`{"a":true}`, `{"a":false}`, []string{"- structured.a = true", "+ structured.a = false"}},
		{`{"a":1}`, `{"a":"1"}`, []string{"- structured.a = 1", `+ structured.a = "1"`}},
		{`[9007199254740993]`, `[9007199254740992]`, []string{"- structured[0] = 9007199254740993", "+ structured[0] = 9007199254740992"}},
		{`{"a":[]}`, `{"a":[1]}`, []string{"- structured.a = []", "+ structured.a = [1]"}},
	} {
		NewWithT(t).Expect(Subset(jsontext.Value(row.want), jsontext.Value(row.got))).To(Equal(row.diff))
	}
	NewWithT(t).Expect(Subset(jsontext.Value(`{}`), nil)).To(ContainElement("+ structured is missing"))
}

func TestADiffOfTextsShowsOnlyWhatDiffers(t *testing.T) {
	NewWithT(t).Expect(Lines("a\nb\nc", "a\nb \nc")).To(Equal([]string{"at line 2:", `- "b"`, `+ "b "`}))
	NewWithT(t).Expect(Lines("a", "a\n")).To(Equal([]string{"at line 2:", `+ ""`}))
}
