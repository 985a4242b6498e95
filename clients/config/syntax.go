package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// document is a configuration file in the JSON that most clients share.
type document struct {
	Inputs     []input          `json:"inputs,omitempty"`
	Servers    map[string]entry `json:"servers,omitempty"`
	MCPServers map[string]entry `json:"mcpServers,omitempty"`
}

type input struct {
	Type        string `json:"type"`
	ID          string `json:"id"`
	Description string `json:"description"`
	Password    bool   `json:"password"`
}

type entry struct {
	Type      string            `json:"type,omitempty"`
	URL       string            `json:"url,omitempty"`
	ServerURL string            `json:"serverUrl,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	OAuth     *switchedOn       `json:"oauth,omitempty"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
}

type switchedOn struct {
	Enabled bool `json:"enabled"`
}

// entry describes the server, with each secret as refer spells it.
func (s Server) entry(refer func(variable string) string) entry {
	switch {
	case s.oauth():
		return entry{URL: s.url}
	case !s.stdio():
		return entry{URL: s.url, Headers: map[string]string{"Authorization": "Bearer " + refer(TokenVariable)}}
	}
	env := map[string]string{DatabaseVariable: s.database}
	for _, name := range s.secrets {
		env[name] = refer(name)
	}
	return entry{Command: s.command, Args: []string{"mcp"}, Env: env}
}

func (e entry) typed() entry {
	if e.Type = "http"; e.URL == "" {
		e.Type = "stdio"
	}
	return e
}

func variable(format string) func(string) string {
	return func(name string) string { return fmt.Sprintf(format, name) }
}

// Placeholder stands for a variable's value where the client reads no variables.
func Placeholder(variable string) string { return "YOUR_" + variable }

func named(server entry) map[string]entry { return map[string]entry{Name: server} }

func mcpServers(server entry) string { return document{MCPServers: named(server)}.String() }

func (d document) String() string {
	text, _ := json.Marshal(d, jsontext.WithIndent("  "), json.Deterministic(true)) // checkLiteral has refused what cannot be encoded
	return strings.Replace(string(text), "[\n        \"mcp\"\n      ]", `["mcp"]`, 1)
}

var plainWord = regexp.MustCompile(`^[\w./:=-]+$`)

// shell spells a command for a POSIX shell.
func shell(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
