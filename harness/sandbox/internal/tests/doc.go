// Package tests holds the tests of package sandbox. They use Playwright and Docker, which
// `go mod tidy` would fetch for every importer of the sandbox if they stood beside it.
package tests
