package main

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

func TestTheSandboxPrintsWhatConnectsAndThenTheVerdicts(t *testing.T) {
	g, out, ended := NewWithT(t), gbytes.NewBuffer(), make(chan error, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cmd := sandboxCommand()
	cmd.SetOut(out)
	cmd.SetArgs([]string{"--quirk", "no-sessions", "--revision", "2025-06-18"})
	go func() { ended <- cmd.ExecuteContext(ctx) }()
	g.Eventually(out, time.Minute).Should(gbytes.Say("Ctrl-C"))

	printed := regexp.MustCompile(`(?s)URL +(\S+).*Token +(\S+)`).FindStringSubmatch(string(out.Contents()))
	g.Expect(mcp.Connect(ctx, mcp.Config{URL: printed[1], Token: printed[2]})).
		To(And(HaveField("Revision", mcp.Rev20250618), HaveField("SessionID", "")))
	interrupt()
	g.Expect(<-ended).To(Succeed())
	g.Expect(out).To(gbytes.Say(`[1-9]\d* passed, 0 failed`))
}

func TestTheSandboxPrintsNothingButJSONIfAsked(t *testing.T) {
	g, out, console, ended := NewWithT(t), gbytes.NewBuffer(), gbytes.NewBuffer(), make(chan error, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cmd := sandboxCommand()
	cmd.SetOut(out)
	cmd.SetErr(console)
	cmd.SetArgs([]string{"--json"})
	go func() { ended <- cmd.ExecuteContext(ctx) }()
	g.Eventually(out, time.Minute).Should(gbytes.Say("\n"))
	var access map[string]string
	g.Expect(wire.Decode(out.Contents(), &access)).To(Succeed())
	g.Expect(access).To(And(HaveKey("pageUrl"), HaveKey("user"), HaveKey("password")))
	g.Expect(mcp.Connect(ctx, mcp.Config{URL: access["url"], Token: access["token"]})).Error().NotTo(HaveOccurred())
	interrupt()
	g.Expect(<-ended).To(Succeed())
	g.Expect(strings.Count(string(out.Contents()), "\n")).To(Equal(1))
	g.Expect(console).To(gbytes.Say(`[1-9]\d* passed, 0 failed`))
}

func TestTheSandboxNamesTheFlagThatIsWrong(t *testing.T) {
	for _, flag := range []string{"--quirk", "--revision", "--allow-origin", "--redirect-uri"} {
		cmd := sandboxCommand()
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetArgs([]string{flag, "::"})
		NewWithT(t).Expect(cmd.ExecuteContext(t.Context())).To(MatchError(ContainSubstring(flag)))
	}
}
