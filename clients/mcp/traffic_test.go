package mcp_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
)

func TestTheLogHoldsAStreamInOrderUpToItsEnd(t *testing.T) {
	g := NewWithT(t)
	var log mcp.Traffic
	returned := make(chan struct{})
	client := streaming(t, mcp.Config{Revision: mcp.Rev20260728, Traffic: &log}, func(r received, send func(string)) {
		send("id: a\nretry: 5\ndata:")
		send("id: b\ndata: " + r.answer(`{}`))
		<-returned
		send("data: afterwards")
	})
	client.Capabilities = mcp.Object{"roots": mcp.Object{}}
	reply, err := client.Call(t.Context(), "tools/list", nil)
	g.Expect(err).NotTo(HaveOccurred())
	close(returned)
	g.Eventually(log.Events).WithArguments(mcp.Rev20260728).Should(HaveLen(6))
	events := log.Events(mcp.Rev20260728)
	g.Expect(events).To(HaveExactElements(
		And(HaveField("From", mcp.FromClient), HaveField("Method", "tools/list")),
		And(HaveField("Kind", mcp.KindOpened), HaveField("Stream.Status", http.StatusOK)),
		And(HaveField("Kind", mcp.KindBlank), HaveField("EventID", "a"), HaveField("Retry", "5")),
		And(HaveField("Result", MatchJSON(`{}`)), HaveField("EventID", "b"), HaveField("Record", BeIdenticalTo(reply.Record))),
		And(HaveField("Kind", mcp.KindJunk), HaveField("Raw", BeEquivalentTo("afterwards"))),
		And(HaveField("Kind", mcp.KindClosed), HaveField("From", mcp.FromServer)),
	))
	g.Expect(events[1:]).To(HaveEach(And(
		HaveField("Request", BeIdenticalTo(events[0])), HaveField("Capabilities", MatchJSON(`{"roots":{}}`)), HaveField("Probe", false))))
}

func TestTheLogTellsProbesFromOrdinaryRequests(t *testing.T) {
	var log mcp.Traffic
	client := streaming(t, mcp.Config{Revision: mcp.Rev20260728, Traffic: &log}, func(received, func(string)) {})
	for name, change := range map[string]func(*mcp.Request){
		"":        func(r *mcp.Request) { r.Params["cursor"] = "c" },
		"marked":  func(r *mcp.Request) { r.Probe = true },
		"body":    func(r *mcp.Request) { r.Body = []byte(`{"jsonrpc":"1.1","id":1,"method":"tools/list"}`) },
		"version": func(r *mcp.Request) { r.Meta()[mcp.MetaVersion] = "2099-01-01" },
		"header":  func(r *mcp.Request) { r.Header.Del(mcp.HeaderMethod) },
		"origin":  func(r *mcp.Request) { r.Header.Set("Origin", "http://other.invalid") },
	} {
		request, before := client.Request("tools/list", nil), len(log.Events(mcp.Rev20260728))
		change(request)
		NewWithT(t).Expect(failure(client.Send(t.Context(), request))).To(Succeed())
		NewWithT(t).Expect(log.Events(mcp.Rev20260728)[before:]).To(HaveEach(HaveField("Probe", name != "")), name)
	}
}

func said(log *mcp.Traffic, from mcp.Side, text string) *mcp.Event {
	return log.Add(mcp.Event{Message: mcp.ParseMessages([]byte(text))[0], From: from, Revision: mcp.Rev20251125})
}

func TestTheLogLinksAMessageToTheRequestThatItNames(t *testing.T) {
	g := NewWithT(t)
	log := &mcp.Traffic{}
	said(log, mcp.FromClient, `{"id":0,"method":"initialize","params":{"capabilities":{"roots":{}}}}`)
	ours := said(log, mcp.FromClient, `{"id":1,"method":"tools/call","params":{"_meta":{"progressToken":0}}}`)
	theirs := said(log, mcp.FromServer, `{"id":1,"method":"roots/list"}`)
	const report = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%d}}`
	g.Expect(theirs).To(And(HaveField("Request", BeNil()), HaveField("Capabilities", MatchJSON(`{"roots":{}}`))))
	g.Expect(said(log, mcp.FromClient, `{"id":1,"result":{}}`).Request).To(BeIdenticalTo(theirs))
	g.Expect(said(log, mcp.FromServer, fmt.Sprintf(report, 0)).Request).To(BeIdenticalTo(ours))
	g.Expect(said(log, mcp.FromServer, fmt.Sprintf(report, 1)).Request).To(BeNil())
	g.Expect(said(log, mcp.FromServer, `{"id":1,"result":{}}`).Request).To(BeIdenticalTo(ours))
}

func TestTheLogIsBounded(t *testing.T) {
	g := NewWithT(t)
	log := &mcp.Traffic{}
	said(log, mcp.FromClient, `{"id":1,"method":"tools/list"}`)
	cut := func(size int) bool {
		return said(log, mcp.FromServer, fmt.Sprintf(`{"id":1,"result":"%s"}`, strings.Repeat("x", size))).Cut
	}
	g.Expect([]bool{cut(5000), cut(5000), cut(3 << 20)}).To(Equal([]bool{false, true, true}), "a repeat, and a large one")
	for i := range 7 {
		g.Expect(cut(1<<20 + i)).To(BeFalse())
	}
	g.Expect([]bool{cut(1<<20 + 7), cut(1)}).To(Equal([]bool{true, false}), "beyond the budget")
	for !log.Full(mcp.Rev20251125) {
		log.Add(mcp.Event{Revision: mcp.Rev20251125})
	}
	g.Expect(log.Add(mcp.Event{Revision: mcp.Rev20251125})).To(BeNil())
	g.Expect(log.Add(mcp.Event{Revision: mcp.Rev20260728})).NotTo(BeNil())
}

func TestReadingALongArrayCostsLessThanItsText(t *testing.T) {
	zeros := "[" + strings.Repeat("0,", 1<<20) + "0]"
	for text, count := range map[string]int{
		zeros:                             0,
		`{"id":1,"result":` + zeros + `}`: 1,
		"[" + strings.Repeat(`{"id":1},`, 2<<20) + `{"id":1}]`: 0,
	} {
		data := []byte(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		messages := mcp.ParseMessages(data)
		runtime.ReadMemStats(&after)
		NewWithT(t).Expect(messages).To(HaveLen(count))
		NewWithT(t).Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", len(data)))
	}
}

func TestTwoThousandToolsInPagesOfTenAreListed(t *testing.T) {
	pages := 0
	client := scripted(t, mcp.Rev20251125, func(r received, _ http.Header) (int, string) {
		tools := `{"tools":[{}` + strings.Repeat(",{}", 9) + "]"
		if pages++; pages < 200 {
			tools += fmt.Sprintf(`,"nextCursor":"%d"`, pages)
		}
		return http.StatusOK, r.answer(tools + "}")
	})
	NewWithT(t).Expect(client.ListTools(t.Context())).To(HaveLen(2000))
}
