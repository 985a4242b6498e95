package clientcheck

import (
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// Skip says why a requirement has no verdict.
type Skip func(catalogue.Requirement) report.Result

// inapplicable is for a client that the requirement does not bind.
func inapplicable(reason string) Skip {
	return func(rule catalogue.Requirement) report.Result { return verdict.NotApplicable(rule, reason) }
}

// undeclared is for a client without that capability.
func undeclared(capability string) Skip {
	return func(rule catalogue.Requirement) report.Result { return verdict.Undeclared(rule, "client", capability) }
}

// untested is for a client that it may bind, in a program that does not let us try.
func untested(remedy, reason string) Skip {
	return func(rule catalogue.Requirement) report.Result { return verdict.NotTested(rule, reason, remedy) }
}

// inconclusive is for a try that proves nothing either way.
func inconclusive(reason string) Skip {
	return func(rule catalogue.Requirement) report.Result { return verdict.Inconclusive(rule, reason) }
}
