package fault

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/grade"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

// The tool cannot finish before the client has seen its request, so nothing may hold the stream back.
func TestAConversationPassesTheProxyAndTheRecorder(t *testing.T) {
	g := NewWithT(t)
	upstream := testserver.New()
	defer upstream.Close()
	var front Proxy
	front.Set(Fault{Wrap: proxy.Messages(func(_ *Request, message Body) []Body {
		if message.Text("method") != testserver.Elicit {
			return []Body{message}
		}
		return []Body{Body(`{"jsonrpc":"2.0","method":"notifications/added"}`), message.With("Changed?", "params", "message")}
	})})
	heard := make(chan string, 100)
	recorder := grade.Recorder{Sent: func(_ int, event grade.Event) { heard <- Body(event.Data).Text("method") }}
	server := httptest.NewServer(new(Proxy).Front(recorder.Front(front.Front(upstream.Handler()))))
	defer server.Close()

	client, err := mcp.Dial(mcp.Config{URL: server.URL + proxy.MCPPath, Revision: mcp.Rev20251125})
	g.Expect(err).NotTo(HaveOccurred())
	defer client.Close(t.Context())
	var open grade.Exchange
	client.Capabilities = mcp.Object{"elicitation": mcp.Object{}}
	client.Handler = func(_ context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
		exchanges := recorder.Conversation().Exchanges
		open = exchanges[len(exchanges)-1]
		return mcp.Object{"action": "accept", "content": mcp.Object{"name": Body(asked.Params).Text("message")}}, nil
	}
	g.Expect(client.Handshake(t.Context())).To(Succeed())
	result, err := client.CallTool(t.Context(), testserver.AskingTool, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Text()).To(ContainSubstring("Changed?"))

	g.Expect(open.Status).To(Equal(http.StatusOK))
	g.Expect(open.Answered).To(BeZero())
	g.Expect(open.Events).To(HaveExactElements(
		HaveField("Data", ""),
		And(HaveField("ID", ""), HaveField("Data", ContainSubstring("notifications/added"))),
		And(HaveField("ID", Not(BeEmpty())), HaveField("Data", ContainSubstring("Changed?")))))
	g.Eventually(heard).Should(Receive(Equal(testserver.Elicit)))
}

func TestAStreamThatAFaultDiscardsIsEnded(t *testing.T) {
	ended := false
	endless := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mcp.MediaStream)
		_, _ = io.WriteString(w, "data: {}\n\n")
		<-r.Context().Done()
		ended = true
	})
	var front Proxy
	front.Set(Fault{Wrap: proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) { *answer = *proxy.Bare(http.StatusGone) })})
	answer := httptest.NewRecorder()
	front.Front(endless).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, proxy.MCPPath, nil))
	NewWithT(t).Expect([]any{answer.Code, ended}).To(HaveExactElements(http.StatusGone, true))
}

func TestSeveralMessagesMakeABodyAStream(t *testing.T) {
	var front Proxy
	front.Set(Fault{Wrap: proxy.Messages(func(*Request, Body) []Body { return []Body{Body("1"), Body("2")} })})
	answer := httptest.NewRecorder()
	front.Front(echo).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, proxy.MCPPath, strings.NewReader("{}")))
	g := NewWithT(t)
	g.Expect(answer.Header().Get("Content-Type")).To(Equal(mcp.MediaStream))
	g.Expect(answer.Body.String()).To(Equal("data: 1\n\ndata: 2\n\n"))
}
