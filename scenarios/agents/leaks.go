package agents

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

// marker matches each planted text, number and date, in any letter case.
var marker = regexp.MustCompile(`(?i)planted|9876500000|1871-03-`)

// The protections that dossierManifest puts on fields.
const (
	personal  = `class = "internal", personal_data = true`
	sensitive = `class = "confidential_hr"`
	grouped   = `class = "none", group = "dossier.auditor"`
)

const dossierManifest = `
[module]
id = "dossier"
version = "1.0.0"
name = "Dossiers"
description = "A field of each kind of protection."
requires_core = "^0.2"

[[model]]
name = "dossier"
description = "A file on somebody."
read_group = "dossier.user"
write_group = "dossier.user"
field = [
  { name = "title", description = "In clear.", class = "none", required = true },
  { name = "pages", description = "In clear.", class = "none", kind = "number" },
  { name = "parent", description = "In clear.", class = "none", kind = "ref", to = "dossier" },
  { name = "state", description = "In clear.", class = "none", kind = "select", options = ["open", "closed"] },
  { name = "holder", description = "Masked.", unique = true, ` + personal + ` },
  { name = "remark", description = "Masked.", kind = "longtext", ` + personal + ` },
  { name = "born", description = "Masked.", kind = "date", ` + personal + ` },
  { name = "badge", description = "Masked.", kind = "number", ` + personal + ` },
  { name = "tier", description = "Masked.", kind = "select", options = ["low", "high"], ` + personal + ` },
  { name = "relative", description = "Masked.", kind = "ref", to = "dossier", ` + personal + ` },
  { name = "salary", description = "Denied.", kind = "money", ` + sensitive + ` },
  { name = "finding", description = "Denied.", unique = true, ` + grouped + ` },
]
action = [
  { name = "close", description = "Close it.", field = "state", from = "open", to = "closed", approval = true },
  { name = "reopen", description = "Reopen it.", field = "state", to = "open" },
]
`

func leaks(stage *product.Stage, door product.Door) {
	sealed := harness.Checks("obop.mask.sealed")

	It("finds no planted value in any answer or log, whatever it tries", sealed, func(ctx SpecContext) {
		w := plant(ctx, stage, door, dossierManifest)
		w.wander(ctx, 150)

		Expect(w.sightings).To(BeEmpty())
		admin := w.admin(ctx)
		for _, log := range []string{"audit_event.list", "security_event.list"} {
			Expect(admin.Call(ctx, log, mcp.Object{"limit": 5000})).To(And(product.BeOK(), HaveField("Raw", Not(MatchRegexp(marker.String())))))
		}
		Expect(marker.FindString(w.server.Log())).To(BeEmpty())
		Expect(w.reached).To(And(HaveKey("mask"), HaveKey("plan"), HaveKey("clash"), HaveKey("report"), HaveKey("refusal")))
	})

	if door != product.REST {
		return
	}
	for _, protection := range []string{personal, sensitive, grouped} {
		It("does find planted values in a model without "+protection, sealed, func(ctx SpecContext) {
			w := plant(ctx, stage, door, strings.ReplaceAll(dossierManifest, protection, `class = "none"`))
			w.wander(ctx, 20)
			Expect(w.sightings).NotTo(BeEmpty())
		})
	}
}

// plant starts a server whose dossiers hold a marker in every protected field that can take one.
func plant(ctx context.Context, stage *product.Stage, door product.Door, manifest string) *walk {
	return withDossiers(ctx, stage, door, manifest, func(i int) mcp.Object {
		return mcp.Object{
			"holder": fmt.Sprint("Planted holder ", i), "remark": "A planted, \"quoted\"\nremark",
			"born": fmt.Sprint("1871-03-1", i), "badge": 987650000000 + i, "tier": "low",
			"salary": 987650000010 + i, "finding": fmt.Sprint("Planted finding ", i),
		}
	})
}

// withDossiers starts a server with six dossiers, whose protected fields come from hidden.
func withDossiers(ctx context.Context, stage *product.Stage, door product.Door, manifest string, hidden func(int) mcp.Object) *walk {
	server := stage.Start(ctx, reference.Options{Configure: func(c *reference.Config) { c.BulkPerMinute = 0 }})
	admin := team{stage: stage, server: server}.admin(ctx)
	Expect(admin.Call(ctx, "module.install", mcp.Object{"manifest": manifest})).To(product.BeOK())
	w := newWalk(newTeam(ctx, stage, door, server, "dossier.user"), door)
	for i := range 6 {
		dossier := hidden(i)
		dossier["title"] = fmt.Sprint("File ", i)
		w.ids = append(w.ids, text(read(ctx, admin, "dossier.create", dossier)["id"]))
	}
	return w
}
