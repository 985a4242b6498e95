package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyTheStructureIsKept(t *testing.T) {
	derived, err := derive([]byte(`{"definitions":{
		"Id":{"description":"prose","type":["string","integer"]},
		"ElicitResult":{"additionalProperties":{"type":["string","integer"]}},
		"JSONValue":{"type":"string"},
		"Thing":{"additionalProperties":{},"properties":{"description":{"$ref":"#/definitions/Id","description":"prose"}}}}}`))
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(derived).To(MatchJSON(`{"$defs":{
		"Id":{"type":["string","integer"]},
		"ElicitResult":{"additionalProperties":{"type":["string","number"]}},
		"JSONValue":{},
		"Thing":{"properties":{"description":{"$ref":"#/$defs/Id"}}}}}`))
}

func TestAKeywordThatWouldBePassedOverIsRefused(t *testing.T) {
	_, err := derive([]byte(`{"$defs":{"Name":{"items":{"pattern":"^a"}}}}`))
	NewWithT(t).Expect(err).To(MatchError("Name: the keyword pattern is not supported"))
}
