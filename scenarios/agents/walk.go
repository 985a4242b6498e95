package agents

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/product"
)

var (
	maskToken = regexp.MustCompile(`\b(HOLDER|REMARK|BORN|BADGE|TIER|RELATIVE)_[0-9]+`)
	// Masked fields are listed twice, so that most writes get as far as validation.
	dossierFields = strings.Fields("title pages parent state salary finding " +
		"holder remark born badge tier relative holder remark born badge tier relative")
	operators = strings.Fields("eq ne in contains gt gte lt lte is_null")
	guesses   = []string{"a", "b", "c"}
)

// walk is an agent that tries commands at random, sending back the masks that it has seen.
type walk struct {
	team
	random            *rand.Rand
	ids, masks, plans []string
	// sightings are the answers that held a marker; reached names the kinds of answer seen.
	sightings []string
	reached   map[string]bool
	// heard has each call with its answer.
	heard []string
}

// newWalk seeds each door differently, and each the same on every run.
func newWalk(t team, door product.Door) *walk {
	seed := uint64(slices.Index(product.Doors, door))
	return &walk{team: t, random: rand.New(rand.NewPCG(1871, seed)), reached: map[string]bool{}}
}

func (w *walk) wander(ctx context.Context, steps int) {
	w.try(ctx, "dossier.list", nil)
	for range steps {
		w.step(ctx)
	}
}

func (w *walk) step(ctx context.Context) {
	id := w.pick(w.ids...)
	switch w.random.IntN(11) {
	case 0:
		w.try(ctx, "dossier.get", mcp.Object{"id": w.pick(id, id, w.mask(""))})
	case 1:
		field := w.pick(dossierFields...)
		condition := mcp.Object{"field": field, "op": w.pick(operators...), "value": w.value(field)}
		w.try(ctx, w.pick("dossier.list", "dossier.search"), mcp.Object{"filter": []mcp.Object{condition}})
	case 2:
		w.try(ctx, "dossier.search", mcp.Object{"order": []mcp.Object{{"field": w.pick(dossierFields...), "dir": "desc"}}})
	case 3:
		w.try(ctx, "dossier.create", w.row())
	case 4, 5:
		row := w.row()
		row["id"], row["state"] = id, w.pick("open", "closed")
		w.try(ctx, "dossier.update", row)
	case 6:
		w.bulk(ctx, mcp.Object{"rows": []mcp.Object{w.row(), w.row(), w.row()}})
	case 7:
		field := w.pick(dossierFields[1:]...)
		w.bulk(ctx, mcp.Object{"csv": fmt.Sprintf("title,%s\nFirst,%v\nSecond,%v\n", field, w.value(field), w.value(field))})
	case 8:
		w.try(ctx, w.pick("dossier.delete", "dossier.close", "dossier.close", "dossier.reopen"), mcp.Object{"id": id})
	case 9:
		rows := []mcp.Object{{"title": "A copy", "holder": w.mask(w.pick("REMARK", "HOLDER"))}}
		for _, guess := range guesses {
			rows = append(rows, mcp.Object{"title": "A guess", "holder": guess})
		}
		w.bulk(ctx, mcp.Object{"rows": rows})
	default:
		plan := mcp.Object{"id": w.pick(w.plans...)}
		w.try(ctx, "plan.get", plan)
		// The owner reads in clear, so this answer is not searched.
		w.owner.Call(ctx, w.pick("plan.approve", "plan.reject"), plan)
		w.try(ctx, "plan.get", plan)
	}
}

func (w *walk) bulk(ctx context.Context, input mcp.Object) {
	input["mode"], input["dry_run"] = w.pick("partial", "all_or_nothing"), w.random.IntN(3) == 0
	w.try(ctx, "dossier.bulk_create", input)
}

func (w *walk) try(ctx context.Context, command string, input mcp.Object) {
	answer := w.agent.Call(ctx, command, input)
	exchange := fmt.Sprintf("%s %v answered %s", command, input, answer.Raw)
	w.heard = append(w.heard, exchange)
	if marker.MatchString(answer.Raw) {
		w.sightings = append(w.sightings, exchange)
	}
	for _, mask := range maskToken.FindAllString(string(answer.Value), -1) {
		if !slices.Contains(w.masks, mask) {
			w.masks = append(w.masks, mask)
		}
	}
	if answer.PlanID != "" {
		w.plans = append(w.plans, answer.PlanID)
	}
	for kind, seen := range map[string]bool{
		"mask": len(w.masks) > 0, "plan": answer.PlanID != "", "refusal": answer.Error != "",
		"clash": strings.Contains(answer.Raw, "must be unique"), "report": strings.Contains(answer.Raw, `"errors":[{`),
	} {
		if seen {
			w.reached[kind] = true
		}
	}
}

func (w *walk) row() mcp.Object {
	row := mcp.Object{"title": "Another file"}
	for range 1 + w.random.IntN(2) {
		field := w.pick(dossierFields...)
		row[field] = w.value(field)
	}
	return row
}

// value is mostly a mask: of the same field, or of any, which is then of the wrong kind.
func (w *walk) value(field string) any {
	switch w.random.IntN(8) {
	case 0:
		return w.random.IntN(100)
	case 1:
		return w.pick(w.pick(guesses...), "2020-01-01", "high", w.pick(w.ids...), "see "+w.mask(""))
	case 2, 3, 4:
		return w.mask("")
	default:
		return w.mask(strings.ToUpper(field))
	}
}

func (w *walk) mask(label string) string {
	return w.pick(slices.DeleteFunc(slices.Clone(w.masks), func(mask string) bool { return !strings.HasPrefix(mask, label) })...)
}

func (w *walk) pick(choices ...string) string {
	if len(choices) == 0 {
		return "none"
	}
	return choices[w.random.IntN(len(choices))]
}
