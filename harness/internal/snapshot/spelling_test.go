package snapshot

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

// eitherWay returns the changes between two schemas in both directions, as an input and as an output.
func eitherWay(t *testing.T, a, b string) []Changes {
	return []Changes{diffOf(t, "inputSchema", a, b), diffOf(t, "inputSchema", b, a), diffOf(t, "outputSchema", a, b), diffOf(t, "outputSchema", b, a)}
}

func TestAnotherSpellingOfTheSameValuesIsHarmless(t *testing.T) {
	tagged := func(union, cat, dog string) string {
		return `{'` + union + `':[{'type':'object','properties':{'kind':` + cat + `},'required':['kind']},` +
			`{'type':'object','properties':{'kind':` + dog + `,'bark':{'type':'boolean'}},'required':['kind']}]}`
	}
	for _, row := range [][2]string{
		{`{'type':'boolean'}`, `{'enum':[true,false]}`},
		{`{'type':['boolean','null']}`, `{'oneOf':[{'const':false},{'const':null},{'type':'boolean','const':true}]}`},
		{`{'type':'null'}`, `{'enum':[null]}`},
		{`{'const':'a'}`, `{'type':'string','enum':['a'],'minLength':1,'pattern':'^a'}`},
		{`{'enum':['a']}`, `{'enum':['a','bb','a'],'maxLength':1}`},
		{`{'type':['string','null'],'maxLength':3}`, `{'anyOf':[{'type':'string','maxLength':3},{'type':'null'}]}`},
		{`{'type':['string','null'],'format':'date'}`, `{'anyOf':[{'type':'string','format':'date'},{'type':'null'}]}`},
		{`{'type':'string','nullable':true}`, `{'type':['string','null']}`},
		{`{'type':'string','nullable':false}`, `{'anyOf':[{'not':{}},{'type':'string','pattern':'.*','minLength':0}]}`},
		{`{'type':'number'}`, `{'type':['integer','number']}`},
		{`{'type':'integer'}`, `{'type':'number','multipleOf':1}`},
		{`{'type':'integer'}`, `{'type':'integer','minimum':-9007199254740991,'maximum':9007199254740991}`},
		{`{'type':'integer','minimum':1,'maximum':9}`, `{'type':'integer','exclusiveMinimum':0,'maximum':9.5}`},
		{`{'type':'number','exclusiveMinimum':0}`, `{'type':'number','minimum':0,'exclusiveMinimum':true}`},
		{`{'type':'integer','minimum':1,'maximum':3}`, `{'enum':[1,2,3.0]}`},
		{`{'type':'number','minimum':0}`, `{'anyOf':[{'const':0},{'type':'number','exclusiveMinimum':0,'maximum':5},{'type':'number','minimum':5}]}`},
		{`{'type':'array','items':[{'type':'string'}],'additionalItems':false}`, `{'type':'array','prefixItems':[{'type':'string'}],'maxItems':1}`},
		{`{'type':'array','items':[{'type':'string'}],'additionalItems':{'type':'null'}}`, `{'type':'array','prefixItems':[{'type':'string'}],'items':{'type':'null'}}`},
		{`{'type':'array','items':{'type':'string'},'maxItems':2}`, `{'type':'array','prefixItems':[{'type':'string'},{'type':'string'}],'items':false}`},
		{`{'type':'array'}`, `{'type':'array','items':{},'minItems':0,'uniqueItems':false}`},
		{`{'type':'object'}`, `{'type':'object','propertyNames':{'type':'string'},'additionalProperties':{},'required':[]}`},
		{`{'additionalProperties':false}`, `{'additionalProperties':{'not':{}}}`},
		{`{'required':['a']}`, `{'required':['a'],'minProperties':1}`},
		{`{'allOf':[{'$ref':'#/definitions/E'}],'definitions':{'E':{'enum':['a']}}}`, `{'$ref':'#/$defs/E','$defs':{'E':{'const':'a','type':'string'}}}`},
		{tagged("anyOf", `{'enum':['cat']}`, `{'enum':['dog']}`), tagged("oneOf", `{'const':'cat'}`, `{'const':'dog'}`)},
	} {
		for _, changes := range eitherWay(t, row[0], row[1]) {
			if gravest(changes) <= Unclassified {
				t.Errorf("%s and %s: %v", row[0], row[1], changes.Of(Breaking, Unclassified))
			}
		}
	}
}

func TestWhatMayBeAnotherSpellingIsNotClassified(t *testing.T) {
	kind := func(schema string) string {
		return `{'type':'object','properties':{'kind':` + schema + `},'required':['kind']}`
	}
	for _, row := range [][2]string{
		{`{'type':'string','format':'uuid'}`, `{'type':'string','format':'uuid','pattern':'^[0-9a-f-]{36}$'}`},
		{`{'type':'string','pattern':'^a{3}$'}`, `{'type':'string','pattern':'^a{3}$','maxLength':3}`},
		{`{'type':'string','pattern':'^(a|b)$'}`, `{'enum':['a','b']}`},
		{`{'type':'string','minLength':1}`, `{'type':'string','pattern':'.'}`},
		{`{'type':'integer'}`, `{'type':'integer','format':'int64'}`},
		{`{'type':'string','contentEncoding':'base64'}`, `{'type':'string','contentEncoding':'base64','format':'base64','pattern':'^[\\w+/=]*$'}`},
		{`{'type':'string'}`, `{'anyOf':[{'type':'string','maxLength':3},{'type':'string','minLength':4}]}`},
		{`{'type':'integer','multipleOf':2,'minimum':1}`, `{'type':'integer','multipleOf':2,'minimum':2}`},
		{`{'type':['string','null'],'not':{'type':'null'}}`, `{'type':'string'}`},
		{kind(`{'enum':['a','b']}`), `{'oneOf':[` + kind(`{'const':'a'}`) + `,` + kind(`{'const':'b'}`) + `]}`},
		{`{'properties':{'a':{}},'required':['a'],'additionalProperties':false}`, `{'required':['a'],'propertyNames':{'enum':['a']}}`},
	} {
		var kinds []Kind
		for _, changes := range eitherWay(t, row[0], row[1]) {
			kinds = append(kinds, gravest(changes))
		}
		if slices.Min(kinds) != Unclassified {
			t.Errorf("%s and %s: %v", row[0], row[1], eitherWay(t, row[0], row[1]))
		}
	}
}

func TestANearSpellingThatLosesAValueIsBreaking(t *testing.T) {
	for _, row := range [][3]string{
		{`{'type':'boolean'}`, `{'enum':[true]}`, "no longer accepts false"},
		{`{'type':['boolean','string']}`, `{'type':'string'}`, "no longer accepts a boolean"},
		{`{'type':'integer','minimum':1,'maximum':3}`, `{'enum':[1,3]}`, "no longer accepts an integer"},
		{`{'enum':[1,2,3]}`, `{'type':'integer','maximum':2}`, "no longer accepts 3"},
		{`{'enum':['a','b']}`, `{'type':'string','pattern':'^a'}`, `no longer accepts "b"`},
		{`{'type':'number'}`, `{'anyOf':[{'exclusiveMaximum':5},{'exclusiveMinimum':5}]}`, "is now 5"},
		{`{'type':'integer'}`, `{'type':'integer','maximum':9007199254740990}`, "maximum is now"},
		{`{'type':'string','format':'email','maxLength':99}`, `{'type':'string','format':'email','maxLength':50}`, "maxLength changed"},
		{`{'items':[{'type':'string'}]}`, `{'prefixItems':[{'type':'string'}],'items':false}`, "maxItems is now 1"},
		{`{'type':'object','properties':{'a':{},'b':{}}}`, `{'properties':{'a':{},'b':{}},'anyOf':[{'required':['a']},{'required':['b']}]}`, "is now required"},
	} {
		NewWithT(t).Expect(diffOf(t, "inputSchema", row[0], row[1]).Of(Breaking)).To(ContainElement(ContainSubstring(row[2])), "%s to %s", row[0], row[1])
	}
}

// respell rewrites a schema at random without changing which values it accepts.
func respell(random *rand.Rand, value any) any {
	schema, isObject := value.(object)
	if !isObject {
		return []any{value, map[any]object{true: {}, false: {"not": object{}}}[value]}[random.IntN(2)]
	}
	schema = maps.Clone(schema)
	for _, keyword := range allKeys(schema, nil) {
		switch member := schema[keyword].(type) {
		case []any:
			if slices.Contains([]string{"anyOf", "oneOf", "allOf"}, keyword) {
				schema[keyword] = []any{respell(random, member[len(member)-1]), respell(random, member[0])}[:len(member)]
			}
		case object:
			if keyword == "properties" {
				schema[keyword] = object{"a": respell(random, member["a"]), "b": respell(random, member["b"])}
			} else if keyword != "$defs" {
				schema[keyword] = respell(random, member)
			}
		}
	}
	types, _ := schema["type"].([]any)
	values, _ := schema["enum"].([]any)
	constant, isConstant := schema["const"]
	cut := json.Number("1")
	switch {
	case schema["$defs"] != nil, random.IntN(3) == 0:
		return schema
	case schema["type"] == "boolean":
		return object{"enum": []any{false, true}}
	case schema["type"] == "null":
		return object{"const": nil}
	case schema["type"] == "integer", schema["type"] == "number":
		schema["anyOf"] = []any{object{"maximum": cut}, object{"exclusiveMinimum": cut}}
		return schema
	case types != nil:
		return object{"anyOf": []any{object{"type": types[1]}, object{"type": types[0]}}}
	case values != nil:
		return object{"anyOf": []any{object{"const": values[0]}, object{"const": values[1]}}}
	case isConstant:
		return object{"type": typeOf(constant), "enum": []any{constant}}
	}
	return object{"allOf": []any{schema}}
}

func TestNoOtherSpellingIsCalledBreaking(t *testing.T) {
	random, harmless := rand.New(rand.NewPCG(14, 2)), 0
	for range 2000 {
		made := make([]int, 24)
		for i := range made {
			made[i] = random.IntN(1 << 20)
		}
		before := (&choices{made: made}).document()
		after, _ := respell(random, before).(object)
		changes := compareSchemas("t", before, after, random.IntN(2) == 0)
		if gravest(changes) == Breaking {
			was, _ := json.Marshal(before)
			isNow, _ := json.Marshal(after)
			t.Fatalf("%s\n%s\n%v", was, isNow, changes.Of(Breaking))
		}
		if !equal(before, after) && gravest(changes) > Unclassified {
			harmless++
		}
	}
	if harmless < 1000 {
		t.Errorf("only %d other spellings were recognised", harmless)
	}
}

func TestAKeywordThatComesIntoEffectDoesNotMakeAWiderSchemaBreaking(t *testing.T) {
	for _, row := range [][2]string{
		{`{'type':'array','uniqueItems':true,'maxItems':1}`, `{'type':'array','uniqueItems':true,'maxItems':5}`},
		{`{'properties':{'a':{}},'required':['a'],'minProperties':1}`, `{'properties':{'a':{}},'minProperties':1}`},
	} {
		var kinds []Kind
		for _, changes := range eitherWay(t, row[0], row[1]) {
			kinds = append(kinds, gravest(changes))
		}
		NewWithT(t).Expect(kinds).To(Equal([]Kind{Compatible, Breaking, Breaking, Compatible}), row[0])
	}
}
