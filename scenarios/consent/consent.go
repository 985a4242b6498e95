// Package consent holds the scenarios for obop's sign-in and consent pages, in real Chromium.
package consent

import (
	. "github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/walkthrough"
)

// Register declares the scenarios.
func Register(stage *product.Stage) { Illustrate(stage, nil) }

// Illustrate declares the same scenarios, and has them note each step in journal.
func Illustrate(stage *product.Stage, journal *walkthrough.Journal) {
	t := theatre{stage, journal}
	// No scenario needs another: the order is for the reader of a walkthrough.
	Describe("", Ordered, ContinueOnFailure, func() {
		t.consentPage()
		t.signingIn()
		t.connectedApps()
		t.approvals()
		t.strangers()
		t.doubleClicks()
		t.office()
	})
}
