package limits_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/limits"
)

func TestARefusedCallMakesWayButItsRequestKeepsEarlierResults(t *testing.T) {
	const mib = 1 << 20
	g := NewWithT(t)
	var all limits.Answers
	_, batch := all.Begin(t.Context())
	_, single := all.Begin(t.Context())
	g.Expect(batch.Grow("token", 2*mib)).To(Succeed())
	batch.Settle()
	g.Expect(batch.Grow("token", 6*mib)).To(Succeed())
	g.Expect(single.Grow("token", 8*mib)).To(Succeed())

	g.Expect(batch.Grow("token", mib)).To(HaveField("Code", "busy"))
	g.Expect(single.Grow("token", 6*mib)).To(Succeed())
	g.Expect(single.Grow("token", mib)).To(HaveField("Code", "busy"))

	batch.End()
	single.End()
	_, next := all.Begin(t.Context())
	g.Expect(next.Grow("token", limits.MaxAnswer)).To(Succeed())
}
