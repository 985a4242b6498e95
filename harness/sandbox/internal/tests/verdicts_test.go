package tests

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

// longPause is more than parallel calls can lie apart.
const longPause = 1100 * time.Millisecond

func (f *fixture) list(client *mcp.Client, params mcp.Object) *mcp.Reply {
	return must(client.Send(f.t.Context(), client.Request("tools/list", params)))
}

func TestAFailureStaysUntilClear(t *testing.T) {
	const id = "client.session.reinitialize"
	f := start(t, sandbox.Options{})
	stubborn, good := f.dial("stubborn"), f.dial("good")
	f.DropSessions()
	f.list(stubborn, nil)
	time.Sleep(longPause)
	f.list(stubborn, nil)
	f.list(f.dial("stubborn"), nil)
	f.Expect(f.list(good, nil).Status).To(Equal(http.StatusNotFound))
	try(good.With(nil, nil).Handshake(t.Context()))

	f.Expect(f.Verdicts()).To(ContainElements(
		And(HaveField("ID", id), HaveField("Status", report.Fail)), And(HaveField("ID", id), HaveField("Status", report.Pass))))
	f.Expect(f.Passed(id)).To(MatchError(ContainSubstring("in the ended session again")))
	f.Clear()
	f.Expect(f.Passed(id)).To(MatchError(ContainSubstring("Press Drop sessions")))
}

func TestARestartEarnsNoPass(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.dial("gives up")
	f.DropSessions()
	f.list(client, nil)
	f.dial("gives up")
	f.Expect(f.rule("client.session.reinitialize")).To(And(ContainSubstring("unclear"), ContainSubstring("may have been restarted")))
}

func TestADeadTokenThatIsSentAgainAndAgainIsAFinding(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.connect()
	try(f.ExpireTokens(t.Context()))
	f.ping(client)
	f.ping(client)
	f.Expect(f.rule("client.token.expired")).To(ContainSubstring("not yet"))
	for range 7 {
		f.ping(client)
	}
	f.Eventually(f.rule, "3s", "200ms").WithArguments("client.token.expired").Should(ContainSubstring(`"status warn"`))
}

func TestAMistakeIsFoundAgainAfterClear(t *testing.T) {
	f := start(t, sandbox.Options{})
	try(f.SetQuirks("three-tools-a-page"))
	for range 2 {
		client := f.connect()
		f.list(client, nil)
		f.list(client, mcp.Object{"cursor": "mangled"})
		f.Expect(f.Check()).To(MatchError(ContainSubstring("client.cursor.opaque")))
		f.Clear()
		f.Expect(f.Verdicts()).To(BeEmpty())
	}
}

func TestAHintThatCannotWorkSaysWhy(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.Expect(f.rule("client.iss")).To(And(ContainSubstring("not yet"), ContainSubstring("<code>wrong-iss</code>")))
	f.signIn()
	f.Expect(f.rule("client.iss")).To(And(ContainSubstring("does not bind a client of 2025-11-25"), Not(ContainSubstring("wrong-iss"))))
}

func TestAClientThatGivesUpAfter429HasAVerdict(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.connect()
	try(f.SetQuirks("throttled"))
	for range 4 {
		f.ping(client)
	}
	refused := client.Request("ping", nil)
	must(client.Send(t.Context(), refused))
	f.Expect(f.rule("client.http.retry-after")).To(And(ContainSubstring(`"status pass"`), ContainSubstring("so far")))
	must(client.Send(t.Context(), refused))
	f.Expect(f.rule("client.http.retry-after")).To(ContainSubstring("a pause of 1s"))
}

func TestThePageCountsAsTheConsoleDoes(t *testing.T) {
	f := start(t, sandbox.Options{})
	must(mcp.Connect(t.Context(), mcp.Config{URL: f.URL, Token: f.Token()}))
	f.pingCarelessly(f.dial("one"), "application/json")
	f.pingCarelessly(f.dial("two"), "application/json")
	counts, page := (&report.Report{Results: f.Results()}).Counts(), f.read("")
	f.Expect(counts[report.Fail]).To(Equal(2))
	f.Expect(page).To(And(ContainSubstring(">2 failed<"), ContainSubstring(fmt.Sprintf(">%d passed<", counts[report.Pass]))))
	f.Expect(regexp.MustCompile(`<summary><span class="status pass"`).FindAllString(page, -1)).To(HaveLen(counts[report.Pass]))
}

func TestThePagePromisesNoVerdictThatCannotCome(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.Expect(f.rule("client.era.stdio")).To(BeEmpty())
	f.Expect(f.read("")).To(MatchRegexp(`<code>mcpconform client</code> tests [1-9]\d* more`))
	f.Expect(f.Passed("client.era.stdio")).To(MatchError(ContainSubstring("tests no requirement")))
}
