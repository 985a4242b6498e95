package toolschema_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/toolschema"
)

func verdict(err error) string {
	switch {
	case err == nil:
		return "valid"
	case errors.Is(err, toolschema.ErrUndecided):
		return "undecided"
	}
	return "invalid"
}

func TestOnlyASchemaThatIsSurelyWrongIsInvalid(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer elsewhere.Close()
	for schema, want := range map[string]string{
		`{"type":"object","x-own":1}`:                                           "valid",
		`{"properties":{"a":{"pattern":"^(?!x)"}}}`:                             "valid",
		`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{},{}]}`: "valid",
		`{"items":[{},{}]}`:                                                     "invalid",
		`{"properties":{"a":{"type":"text"}}}`:                                  "invalid",
		`{"required":null}`:                                                     "invalid",
		`{"$ref":"#/$defs/missing"}`:                                            "invalid",
		`{"$schema":"https://dialect.invalid/own"}`:                             "undecided",
		`{"$ref":"` + elsewhere.URL + `"}`:                                      "undecided",
	} {
		if err := toolschema.Check(jsontext.Value(schema)); verdict(err) != want {
			t.Errorf("%s: got %v, want %s", schema, err, want)
		}
	}
}

func TestOnlyAValueThatIsSurelyWrongIsInvalid(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"string"}`: "valid",
		`{"$schema":"http://json-schema.org/draft-07/schema#","format":"date"}`: "valid",
		`{"type":"integer"}`:          "invalid",
		`{"pattern":"^b"}`:            "invalid",
		`{"not":{"pattern":"(?=b)"}}`: "undecided",
		`{"type":"text"}`:             "undecided",
	} {
		if err := toolschema.Validate(jsontext.Value(schema), jsontext.Value(`"a"`)); verdict(err) != want {
			t.Errorf("%s: got %v, want %s", schema, err, want)
		}
	}
}

func TestMadeUpArgumentsFitAndSpoiltOnesDoNot(t *testing.T) {
	for _, property := range []string{
		`{"type":"string","minLength":9}`, `{"type":"string","maxLength":2}`, `{"type":"integer","exclusiveMinimum":4}`,
		`{"type":"number","maximum":-3}`, `{"type":["null","boolean"]}`, `{"enum":["x","y"]}`, `{"$ref":"#/$defs/id"}`,
		`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `{"type":"array","minItems":2,"items":{"type":"integer"}}`,
		`{"type":"string","oneOf":[{"const":"x","title":"X"}]}`,
	} {
		g := NewWithT(t)
		schema := jsontext.Value(fmt.Sprintf(`{"type":"object","$defs":{"id":{"const":7}},"properties":{"a":%s,"b":{}},"required":["a"]}`, property))
		judge := func(arguments mcp.Object) string {
			encoded, _ := json.Marshal(arguments)
			return verdict(toolschema.Validate(schema, encoded))
		}
		arguments := toolschema.Arguments(schema)
		g.Expect(arguments).To(And(HaveLen(1), WithTransform(judge, Equal("valid"))), property)
		g.Expect(toolschema.Spoil(schema, arguments)).To(And(HaveLen(2), HaveEach(HaveField("Arguments", WithTransform(judge, Equal("invalid"))))), property)
	}
}

func TestARecursiveSchemaGetsFiniteArguments(t *testing.T) {
	schema := jsontext.Value(`{"type":"object","properties":{"a":{"$ref":"#"},"b":{"$ref":"#"}},"required":["a","b"]}`)
	NewWithT(t).Expect(json.Marshal(toolschema.Arguments(schema))).To(WithTransform(func(text []byte) int { return len(text) }, BeNumerically("<", 10000)))
}

func TestAnExponentialSchemaIsUndecidedAndLeavesOthersAlone(t *testing.T) {
	var definitions strings.Builder
	definitions.WriteString(`"d0":{"type":"integer"}`)
	for i := range 60 {
		fmt.Fprintf(&definitions, `,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	g := NewWithT(t)
	g.Expect(toolschema.Validate(jsontext.Value(`{"$ref":"#/$defs/d60","$defs":{`+definitions.String()+`}}`), jsontext.Value(`"a"`))).To(MatchError(toolschema.ErrUndecided))
	g.Expect(verdict(toolschema.Validate(jsontext.Value(`{"type":"integer"}`), jsontext.Value(`"a"`)))).To(Equal("invalid"))
}

func TestAWaitIsMadeShortWhereItsSchemaAllows(t *testing.T) {
	schema := jsontext.Value(`{"type":"object","properties":{"duration":{"type":"number","default":10},"delay":{"type":"number","minimum":1}}}`)
	NewWithT(t).Expect(toolschema.Arguments(schema)).To(Equal(mcp.Object{"duration": 0.25}))
}
