package agents

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
)

const foreignMask = "takes no mask but the one that it now shows"

// incidental matches what differs between any two servers: ids, times and generated user names.
var incidental = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[0-9:.]+Z|"(proposer|owner|decided_by)":"[^"]*"`)

func guessing(stage *product.Stage) {
	guess := harness.Checks("obop.mask.guess")

	for seed := range uint64(3) {
		It(fmt.Sprint("hears the same whether its guesses are right or wrong, seed ", seed), guess, func(ctx SpecContext) {
			right := hear(ctx, stage, dossierManifest, guessable, seed, 120)
			wrong := hear(ctx, stage, dossierManifest, unguessable, seed, 120)
			for i := range min(len(right), len(wrong)) {
				Expect(right[i]).To(Equal(wrong[i]))
			}
			Expect(right).To(ContainElement(ContainSubstring(foreignMask)))
		})
	}

	It("does hear a difference where nothing is masked", guess, func(ctx SpecContext) {
		open := strings.ReplaceAll(dossierManifest, personal, `class = "none"`)
		Expect(hear(ctx, stage, open, guessable, 0, 1)).NotTo(Equal(hear(ctx, stage, open, unguessable, 0, 1)))
	})

	It("can send a unique field its own mask, and no other", guess, func(ctx SpecContext) {
		w := withDossiers(ctx, stage, product.REST, dossierManifest, guessable)
		first, second := read(ctx, w.agent, "dossier.get", mcp.Object{"id": w.ids[0]}), mcp.Object{"id": w.ids[1]}

		saved := read(ctx, w.agent, "dossier.update", mcp.Object{"id": first["id"], "holder": first["holder"], "pages": 2})
		Expect(saved["holder"]).To(Equal(first["holder"]))
		Expect(read(ctx, w.owner, "dossier.get", first.id())).To(haveFields(record{"holder": "Right holder 0"}))

		second["holder"] = first["remark"]
		for command, input := range map[string]mcp.Object{
			"dossier.update":      second,
			"dossier.create":      {"title": "A copy", "holder": first["remark"]},
			"dossier.bulk_create": {"csv": fmt.Sprintf("title,holder\nA copy,%s\nA guess,a\n", first["remark"]), "dry_run": true},
		} {
			Expect(w.agent.Call(ctx, command, input).Raw).To(And(ContainSubstring(foreignMask), Not(ContainSubstring("must be unique"))))
		}
	})
}

// guessable holds values that the walk tries. The unique field does not, since that leak is documented.
func guessable(i int) mcp.Object {
	return mcp.Object{
		"holder": fmt.Sprint("Right holder ", i), "remark": guesses[i%len(guesses)], "born": "2020-01-01",
		"badge": i, "tier": "high", "salary": i, "finding": fmt.Sprint("Right finding ", i),
	}
}

func unguessable(i int) mcp.Object {
	return mcp.Object{
		"holder": fmt.Sprint("Wrong holder ", i), "remark": fmt.Sprint("Wrong remark ", i), "born": fmt.Sprint("1871-03-1", i),
		"badge": 1000 + i, "tier": "low", "salary": 1000 + i, "finding": fmt.Sprint("Wrong finding ", i),
	}
}

// hear returns what an agent is told on a seeded walk through a new server.
func hear(ctx context.Context, stage *product.Stage, manifest string, hidden func(int) mcp.Object, seed uint64, steps int) []string {
	w := withDossiers(ctx, stage, product.REST, manifest, hidden)
	w.random = rand.New(rand.NewPCG(619, seed))
	w.wander(ctx, steps)
	for i, exchange := range w.heard {
		w.heard[i] = incidental.ReplaceAllString(exchange, "…")
	}
	return w.heard
}
