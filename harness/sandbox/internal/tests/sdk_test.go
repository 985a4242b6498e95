package tests

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/peers"
	"example.com/mcpconform/harness/sandbox"
)

func TestTheOfficialClientSignsInAndOutlivesItsToken(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.Expect(f.SetQuirks("sse-answers")).To(Succeed())
	person := peers.Hook(t, func(address string) (string, error) {
		query, err := f.Authorize(t.Context(), address)
		return query.Encode(), err
	})
	expire := peers.Hook(t, func(string) (string, error) { return "", f.ExpireTokens(t.Context()) })

	got := peers.RunClient(t, peers.Build(t, "sdkclient"), "-person", person, "-connected", expire, f.URL, "lead__list", "{}")
	f.Expect(got.Calls).To(ConsistOf(And(HaveField("Error", ""), HaveField("IsError", false))))
	f.Expect(f.Check()).To(Succeed())
}
