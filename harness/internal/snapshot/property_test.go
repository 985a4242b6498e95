package snapshot

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// choices replays the decisions that made one schema, so that changing a few makes a near relative.
type choices struct {
	made []int
	next int
}

func (c *choices) of(n int) int {
	c.next++
	return c.made[c.next%len(c.made)] % n
}

func (c *choices) small() json.Number { return json.Number(fmt.Sprint(c.of(3))) }

func (c *choices) schema(depth int) any {
	kinds := 8
	if depth < 3 {
		kinds = 18
	}
	list := func() []any { return []any{c.schema(depth + 1), c.schema(depth + 1)} }
	switch c.of(kinds) {
	case 0:
		return object{"type": []string{"integer", "number", "string", "null", "boolean"}[c.of(5)]}
	case 1:
		return object{"type": []any{"null", []string{"integer", "number", "string"}[c.of(3)]}}
	case 2:
		return object{[]string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}[c.of(4)]: c.small()}
	case 3:
		return object{"type": "string", []string{"minLength", "maxLength"}[c.of(2)]: c.small()}
	case 4:
		return object{"enum": []any{scalars[c.of(len(scalars))], scalars[c.of(len(scalars))]}}
	case 5:
		return object{"const": scalars[c.of(len(scalars))]}
	case 6:
		return c.of(3) > 0
	case 7:
		return object{"type": "integer", "multipleOf": json.Number(fmt.Sprint(1 + c.of(3)))}
	case 8, 9:
		return object{"anyOf": list()}
	case 10:
		return object{"oneOf": list()}
	case 11:
		return object{"allOf": list()}
	case 12:
		return object{"not": c.schema(depth + 1)}
	case 13:
		return object{"type": "array", "items": c.schema(depth + 1), "maxItems": c.small(), "uniqueItems": c.of(2) == 0}
	case 14:
		return object{"$ref": "#/$defs/shared"}
	case 15:
		return object{"$ref": "#/$defs/shared", "minimum": c.small()}
	}
	// Both properties are always listed: that a new one breaks nothing is a convention, not a theorem.
	return object{
		"type": "object", "properties": object{"a": c.schema(depth + 1), "b": c.schema(depth + 1)},
		"required": []any{"a", "b"}[:c.of(3)], "additionalProperties": c.schema(3),
	}
}

func (c *choices) document() object {
	return object{"$defs": object{"shared": c.schema(3)}, "allOf": []any{c.schema(0)}}
}

var scalars = []any{nil, true, false, "", "a", "abc", json.Number("-1"), json.Number("0"), json.Number("0.5"), json.Number("1"), json.Number("2"), json.Number("3")}

func sampleValues() []any {
	values := append(slices.Clone(scalars), object{}, []any{})
	for i, value := range scalars {
		other := scalars[(i*5+1)%len(scalars)]
		values = append(values, []any{value}, []any{value, value}, object{"a": value}, object{"b": value}, object{"c": value},
			object{"a": value, "b": value}, object{"a": value, "b": other})
	}
	return values
}

func compiled(t *testing.T, schema object) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", schema); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

// A validator is the judge: after a harmless change, an input still accepts every value that it
// did, and an output allows none that it did not.
func TestNoChangeIsCalledHarmlessThatAValidatorCanTellFromIt(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 1))
	values, harmless := sampleValues(), 0
	for range 3000 {
		made := make([]int, 24)
		for i := range made {
			made[i] = random.IntN(1 << 20)
		}
		before := (&choices{made: made}).document()
		made[2+random.IntN(10)] = random.IntN(1 << 20)
		after := (&choices{made: made}).document()
		output := random.IntN(2) == 0
		changes := compareSchemas("t", before, after, output)
		addsProperty := slices.ContainsFunc(changes, func(c Change) bool { return c.What == "was added" })
		if equal(before, after) || gravest(changes) <= Unclassified || addsProperty {
			continue
		}
		harmless++
		narrow, wide := compiled(t, before), compiled(t, after)
		if output {
			narrow, wide = wide, narrow
		}
		for _, value := range values {
			if narrow.Validate(value) == nil && wide.Validate(value) != nil {
				was, _ := json.Marshal(before)
				isNow, _ := json.Marshal(after)
				t.Fatalf("%s tells these apart (output: %v):\n%s\n%s\n%v", spell(value), output, was, isNow, changes)
			}
		}
	}
	if harmless < 300 {
		t.Errorf("only %d changes were called harmless, so little was tried", harmless)
	}
}
