package report

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/mcpconform/harness/catalogue"
)

// The parts of SARIF 2.1.0 that code scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID          string          `json:"id"`
		Description sarifText       `json:"shortDescription"`
		Full        sarifText       `json:"fullDescription"`
		Help        sarifText       `json:"help"`
		Properties  sarifProperties `json:"properties"`
	}
	sarifProperties struct {
		Tags []catalogue.Impact `json:"tags"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// WriteSARIF writes failures and warnings as results, and what stayed undecided as notifications. It
// leaves out what the baseline accepts, because GitHub ignores suppressions and would keep those alerts open.
func (r *Report) WriteSARIF(w io.Writer) error {
	r = r.inert()
	var run sarifRun
	run.Invocations = []sarifInvocation{r.sarifInvocation()}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "mcpconform", r.Version
	seen := map[string]int{}
	for _, result := range r.where(func(result Result) bool { return result.broken() && !result.Known }) {
		run.Results = append(run.Results, r.sarifResult(result, seen))
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == result.ID }) {
			rule := result.rule()
			driver.Rules = append(driver.Rules, sarifRule{
				ID: result.ID, Description: sarifMessage(rule.Rule), Full: sarifMessage(citation(rule)), Help: sarifMessage(result.fix()),
				Properties: sarifProperties{[]catalogue.Impact{impactOf(rule)}},
			})
		}
	}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// sarifInvocation is unsuccessful only if the run means too little. GitHub then drops the upload, and
// so does not close the alerts that this run could not look at.
func (r *Report) sarifInvocation() sarifInvocation {
	invocation := sarifInvocation{Successful: r.Partial == "" && r.outages() == nil && r.tested() && !r.largelyInconclusive()}
	notify := func(text string) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage(text)})
	}
	for _, problem := range r.problems() {
		notify(problem.Text)
	}
	for _, group := range r.undecided() {
		notify(group[0].String())
	}
	for _, group := range r.untested() {
		text := "Not tested: " + strings.Join(group.ids(), ", ") + ": " + group.explanation()
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifMessage(text)})
	}
	return invocation
}

// sarifEscapes keeps a peer's text from becoming a placeholder or a link (SARIF §3.11.5 and §3.11.6).
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifMessage(text string) sarifText { return sarifText{sarifEscapes.Replace(text)} }

// sarifResult counts in seen how often each check has been reported, since equal fingerprints would make one alert.
func (r *Report) sarifResult(result Result, seen map[string]int) sarifResult {
	// GitHub wants a place in the repository, although a running server has none.
	var location sarifLocation
	location.Physical.Artifact.URI, location.Physical.Region = "mcpconform", sarifRegion{1, 1, 1, 2}
	check := strings.Join([]string{result.ID, result.where(), result.Scenario}, "/")
	seen[check]++
	hash := sha256.Sum256([]byte(check))
	finding := sarifResult{
		RuleID: result.ID, Level: "warning", Message: sarifMessage(result.String()), Locations: []sarifLocation{location},
		Fingerprints: map[string]string{"check/v1": check, "primaryLocationLineHash": fmt.Sprintf("%x:%d", hash[:8], seen[check])},
	}
	if r.fails(result) {
		finding.Level = "error"
	}
	return finding
}
