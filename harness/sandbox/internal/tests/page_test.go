package tests

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/browser"
	"example.com/mcpconform/harness/sandbox"
)

func TestOnlyItsOwnPagePressesTheButtons(t *testing.T) {
	f := start(t, sandbox.Options{Origins: []string{"http://localhost:6274"}})
	client, drop := f.connect(), f.PageURL+"drop"
	f.Expect(f.press(f.origin()+"/sandbox/guess/drop", "", http.Header{}).Status).To(Equal(http.StatusNotFound))
	f.Expect(f.do(wire.Request{URL: f.origin() + "/sandbox/"}).Status).To(Equal(http.StatusNotFound))
	f.Expect(f.do(wire.Request{URL: drop}).Status).To(Equal(http.StatusMethodNotAllowed))
	for _, header := range []http.Header{
		{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://localhost:6274"}}, {"Origin": {"null"}},
	} {
		f.Expect(f.press(drop, "", header).Status).To(Equal(http.StatusForbidden), "%v", header)
	}
	read := f.do(wire.Request{URL: f.PageURL, Header: http.Header{"Origin": {"http://localhost:6274"}}})
	f.Expect(read.Header).NotTo(HaveKey("Access-Control-Allow-Origin"), "an origin that may call /mcp may not read the page")
	// After DNS rebinding, a stranger's page is of the same origin but has its own name.
	for method, address := range map[string]string{http.MethodGet: f.PageURL, http.MethodPost: drop} {
		request := must(http.NewRequestWithContext(t.Context(), method, address, nil))
		request.Host = "localhost.rebound.invalid:" + request.URL.Port()
		request.Header.Set("Sec-Fetch-Site", "same-origin")
		response, err := f.http.Do(request)
		try(err)
		f.Expect(response).To(HaveHTTPStatus(http.StatusMisdirectedRequest))
		try(response.Body.Close())
	}
	f.Expect(f.ping(client)).To(Equal(http.StatusOK))

	f.Expect(f.press(drop, "", http.Header{"Origin": {f.origin()}}).Status).To(Equal(http.StatusNoContent))
	f.Expect(f.ping(client)).To(Equal(http.StatusNotFound))
	f.Expect(fmt.Sprint(f.Conversation())).NotTo(ContainSubstring("/sandbox/"))
}

func TestABadPressNamesItsCause(t *testing.T) {
	f := start(t, sandbox.Options{})
	for _, bad := range []struct{ button, form, cause string }{
		{"advance", "by=soon", "a duration"}, {"advance", "by=-1h", "forward only"}, {"advance", "by=900000h", "100 years"},
		{"quirks", "quirk=none", "no quirk named"}, {"approve", "plan=../x", "not approved"}, {"reject", "", "not rejected"},
		{"drop", strings.Repeat("x", 20_000), "too large"},
	} {
		response := f.press(f.PageURL+bad.button, bad.form, http.Header{})
		f.Expect(fmt.Sprint(response.Status, " ", string(response.Body))).To(And(HavePrefix("400"), ContainSubstring(bad.cause)))
	}
	f.Expect(f.read("")).To(ContainSubstring("Nothing yet"))
}

func TestThePageIsSentAgainOnlyAfterAChange(t *testing.T) {
	f := start(t, sandbox.Options{})
	again := wire.Request{URL: f.PageURL, Header: http.Header{"If-None-Match": f.do(wire.Request{URL: f.PageURL}).Header["Etag"]}}
	f.Expect(f.do(again).Status).To(Equal(http.StatusNotModified))
	f.connect()
	f.Expect(f.do(again).Status).To(Equal(http.StatusOK))
}

func openPage(t *testing.T) playwright.Page {
	if testing.Short() {
		t.Skip("-short leaves out Chromium")
	}
	chromium, err := browser.Launch(browser.Options{})
	if errors.Is(err, browser.ErrMissing) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	try(err)
	t.Cleanup(func() { try(chromium.Close()) })
	return must(chromium.NewPage())
}

func TestThePageInChromium(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	f, page := start(t, sandbox.Options{}), openPage(t)
	see := func(selector, text string) {
		try(page.Locator(selector, playwright.PageLocatorOptions{HasText: text}).First().WaitFor())
	}
	press := func(name string) { try(page.GetByRole("button", playwright.PageGetByRoleOptions{Name: name}).Click()) }
	must(page.Goto(f.PageURL))
	see("#silence", f.URL)

	client := f.connect()
	lead := f.propose(client, markup)
	f.pingCarelessly(client, markup)
	must(client.Call(t.Context(), markup, nil))
	see("#step-4", "approval_required")
	see("#step-5 .fail", "client.http.accept")
	see("#step-6", markup)
	see(".rule[open]", markup)
	see(".plan", markup)
	try(page.Locator(`.rule[open] a[href="#step-5"]`).First().Click())
	see("#step-5 pre", "Accept: "+markup)
	f.Expect(page.Locator("img").Count()).To(BeZero())

	try(page.GetByRole("button", playwright.PageGetByRoleOptions{Name: "Approve"}).Dblclick())
	see(".note", "approved")
	f.Expect(f.exists(client, lead)).To(BeFalse())
	spared := f.propose(client, "Spared")
	see(".plan", "Spared")
	press("Reject")
	see(".note", "rejected")
	f.Expect(f.exists(client, spared)).To(BeTrue())
	try(page.GetByLabel("sse-answers").Check())
	press("1 min")
	see("#ahead", "1 min ahead")
	f.Expect(page.Locator("#problem").TextContent()).To(BeEmpty())
	f.Expect(must(client.Call(t.Context(), "ping", nil)).Header.Get("Content-Type")).To(Equal(mcp.MediaStream))
	f.Expect(page.Locator("#step-5 pre").First().IsVisible()).To(BeTrue(), "an unfolded step stays so")

	strangerIsKeptOut(f, must(page.Context().Browser().NewPage()))
	f.Expect(f.ping(client)).To(Equal(http.StatusOK))

	press("Drop sessions")
	see(".note", "Sessions dropped")
	f.Expect(f.ping(client)).To(Equal(http.StatusNotFound))
	press("Expire tokens")
	see(".note", "Tokens expired")
	f.Expect(f.ping(client)).To(Equal(http.StatusUnauthorized))
	see("#token", f.Token())

	try(page.SetViewportSize(360, 640))
	f.Expect(page.Evaluate("document.documentElement.scrollWidth")).To(Equal(360))
	press("Clear")
	see(".note", "Cleared")
	f.Expect(page.Locator(".step, .fail").Count()).To(BeZero())
	try(f.Close())
	see("#pulse", "has stopped")
}

// strangerIsKeptOut opens a page on another port that has even learnt the secret address.
func strangerIsKeptOut(f *fixture, page playwright.Page) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s"></iframe><form method=post action="%[1]sdrop"><button>Go</button></form>`, f.PageURL)
	}))
	defer site.Close()
	defer site.CloseClientConnections()
	must(page.Goto(strings.Replace(site.URL, "127.0.0.1", "localhost", 1)))
	f.Expect(page.FrameLocator("iframe").Locator("#controls").Count()).To(BeZero())
	f.Expect(page.Evaluate(`async address => {
		await fetch(address + "drop", {method: "POST", mode: "no-cors"}).catch(() => {});
		return fetch(address).then(response => response.text(), () => "unreadable");
	}`, f.PageURL)).To(Equal("unreadable"))
	try(page.GetByRole("button").Click())
	try(page.GetByText("cross-origin request detected").WaitFor())
	try(page.Close())
}
