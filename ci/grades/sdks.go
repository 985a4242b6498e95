package main

import (
	"fmt"
	"os"
	"regexp"

	"example.com/mcpconform/harness/report"
)

// client is one column of the table.
type client struct {
	// name is that of its reports. title is also what the findings call it.
	name, title string
	// arguments are the last ones of `mcpconform client`.
	arguments []string
	// pin is the file that sets its version, which the pattern finds.
	pin, pattern string

	version string
	results []report.Result
}

// sdks are run from where ci/grades/install puts them.
func sdks() []*client {
	const (
		npm, modules = "clients/sdk/typescript/package.json", "ci/peers/go.mod"
		goSDK        = `github\.com/modelcontextprotocol/go-sdk v(\S+)`
	)
	return []*client{{
		name: "typescript1", title: "TypeScript 1", arguments: node("client.mjs"),
		pin: npm, pattern: `"@modelcontextprotocol/sdk": "(.+)"`,
	}, {
		name: "typescript2", title: "TypeScript 2", arguments: node("client2.mjs"),
		pin: npm, pattern: `"@modelcontextprotocol/client": "(.+)"`,
	}, {
		name: "python", title: "Python", arguments: []string{"--", ".tools/targets/python/bin/python", "clients/sdk/python/client.py"},
		pin: "ci/targets/install", pattern: ` mcp=([\d.]+)`,
	}, {
		name: "go", title: "Go SDK", arguments: []string{"--", ".tools/grades/gosdk"},
		pin: modules, pattern: goSDK,
	}, {
		name: "mcp-go", title: "mcp-go", arguments: []string{"--", ".tools/grades/mcpgo"},
		pin: modules, pattern: `github\.com/mark3labs/mcp-go v(\S+)`,
	}, {
		name: "everything-client", title: "everything-client", arguments: []string{"--adapter", "official", "--", ".tools/grades/everything-client"},
		pin: modules, pattern: goSDK,
	}}
}

// node spares a program that lives for a moment most of its optimising and collecting.
func node(adapter string) []string {
	return []string{"--", "node", "--single-threaded", "--liftoff-only", "--min-semi-space-size=64", ".tools/grades/typescript/" + adapter}
}

func (c *client) addVersion() error {
	text, err := os.ReadFile(c.pin)
	if err != nil {
		return err
	}
	match := regexp.MustCompile(c.pattern).FindSubmatch(text)
	if match == nil {
		return fmt.Errorf("%s names no version of it", c.pin)
	}
	c.version = string(match[1])
	return nil
}
