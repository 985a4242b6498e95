package query_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/query"
	"example.com/mcpconform/server/internal/store"
)

func TestOnlyAShortPageNearTheStartIsPlain(t *testing.T) {
	for input, plain := range map[string]bool{
		`{}`: true, `{"limit":100,"offset":1000}`: true,
		`{"limit":101}`: false, `{"offset":1001}`: false, `{"order":[{"field":"id"}]}`: false,
	} {
		parsed, err := query.Parse(&store.DB{}, &command.Model{Name: "lead"}, command.Caller{}, []byte(input))
		NewWithT(t).Expect(parsed.Plain, err).To(Equal(plain), input)
	}
}
