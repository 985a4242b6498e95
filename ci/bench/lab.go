//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/ci/bench/peer"
)

const (
	groups    = "base.user,crm.user,invoicing.user,invoicing.manager,privacy.officer,flashcards.user"
	leadCount = 1000
	pageRows  = 20
	// sessionsPerToken is obop's limit.
	sessionsPerToken = 25
	// minTokens gives each load its own, so that none ends the sessions of another.
	minTokens = 8
)

// lab is a folder with the same tokens, tools and leads for obop and for its peers.
type lab struct {
	effort
	dir    string
	tokens []string
	tools  []tool
	leads  []peer.Lead

	// obops are this build, then any to compare it with.
	obops               []server
	goSDK, mcpGo, floor server
}

func (l *lab) prepare(ctx context.Context, baseline string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	// The rate limit stays on, out of reach.
	env := []string{"OBOP_LOG_LEVEL=warn", "OBOP_MCP_RATE_PER_MINUTE=60000000"}
	l.obops = []server{{name: "obop", program: filepath.Join(root, "bin/obop"), env: env, masks: true}}
	if baseline != "" {
		if baseline, err = filepath.Abs(baseline); err != nil {
			return err
		}
		l.obops = append(l.obops, server{name: "obop, baseline", program: baseline, env: env, masks: true})
	}
	// The peers' garbage collectors get the setting that obop serve gives its own.
	env = []string{"GOGC=400"}
	l.goSDK = server{name: "Go SDK", program: filepath.Join(root, "bin/bench/gosdk"), env: env}
	l.mcpGo = server{name: "mcp-go", program: filepath.Join(root, "bin/bench/mcpgo"), env: env}
	l.floor = server{name: "net/http floor", program: filepath.Join(root, "bin/bench/floor"), env: env}

	if err := l.fill(ctx); err != nil {
		return err
	}
	if err := l.copyTools(ctx); err != nil {
		return err
	}
	return peer.Create(ctx, filepath.Join(l.dir, peer.DatabaseFile), l.tokens, l.leads)
}

// fill has any baseline write the database, and keep a copy: it could not open one that this build has upgraded.
func (l *lab) fill(ctx context.Context) (err error) {
	oldest := &l.obops[len(l.obops)-1]
	if l.tokens, err = l.issueTokens(ctx, *oldest, max(minTokens, l.sessions/sessionsPerToken)); err != nil {
		return err
	}
	if err := l.importLeads(ctx, *oldest); err != nil || len(l.obops) == 1 {
		return err
	}
	_, err = l.obop(ctx, *oldest, "", "backup", "baseline.db")
	*oldest = oldest.with("OBOP_DATABASE_URL=sqlite://baseline.db")
	return err
}

// withSDKs are the servers that have sessions and stdio.
func (l *lab) withSDKs() []server { return append(slices.Clone(l.obops), l.goSDK, l.mcpGo) }

// command runs a server's program on the lab's files, with none of the caller's settings.
func (l *lab) command(ctx context.Context, s server, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir, cmd.Env = l.dir, append([]string{}, s.env...)
	if len(l.tokens) > 0 {
		cmd.Env = append(cmd.Env, "OBOP_TOKEN="+l.tokens[0])
	}
	return cmd
}

func (l *lab) obop(ctx context.Context, s server, input string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := l.command(ctx, s, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("obop %s: %w: %s", args[0], err, complaint.Bytes())
	}
	return bytes.TrimSpace(out), nil
}

func (l *lab) issueTokens(ctx context.Context, s server, count int) (tokens []string, err error) {
	if _, err := l.obop(ctx, s, "a password for the benchmark\n", "admin", "create", "ada", "--groups", groups); err != nil {
		return nil, err
	}
	for range count {
		token, err := l.obop(ctx, s, "", "agent-token", "ada", "--scopes", groups)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, string(token))
	}
	return tokens, nil
}

// importLeads gives the personal fields about the length of their masks.
func (l *lab) importLeads(ctx context.Context, s server) error {
	csv := []byte("title,contact_name,contact_email,expected_revenue_minor\n")
	for n := range leadCount {
		lead := peer.Lead{
			Title: fmt.Sprint("Roof repair at Mill Lane ", n), ContactName: fmt.Sprint("Sample Person ", n),
			ContactEmail: fmt.Sprintf("p%d@example.com", n), Revenue: int64(250_000 + n), Stage: "new",
		}
		l.leads = append(l.leads, lead)
		csv = fmt.Appendf(csv, "%s,%s,%s,%d\n", lead.Title, lead.ContactName, lead.ContactEmail, lead.Revenue)
	}
	out, err := l.obop(ctx, s, string(csv), "import", "lead", "-")
	if err != nil {
		return err
	}
	var report struct {
		IDs [leadCount]string `json:"ids"`
	}
	err = json.Unmarshal(out, &report)
	for n, id := range report.IDs {
		l.leads[n].ID = id
	}
	return err
}

func (l *lab) copyTools(ctx context.Context) error {
	out, err := l.obop(ctx, l.obops[0], string(appendRequest(nil, firstID, listTools)), "mcp")
	if err != nil {
		return err
	}
	listed, err := resultOf[jsontext.Value](out, firstID)
	if err != nil {
		return err
	}
	if l.tools, err = toolsIn(listed); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(l.dir, peer.ToolsFile), listed, 0o600)
}
