package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// streaming dials a server that answers with event streams, which end when the script returns.
func streaming(t *testing.T, config mcp.Config, script func(r received, send func(event string))) *mcp.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request received
		_ = json.UnmarshalRead(r.Body, &request)
		request.Request = r
		script(request, func(event string) {
			w.Header().Set("Content-Type", mcp.MediaStream)
			_, _ = io.WriteString(w, event+"\n\n")
			_ = http.NewResponseController(w).Flush()
		})
	}))
	t.Cleanup(server.Close)
	config.URL = server.URL
	client, err := mcp.Dial(config)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { client.Close(t.Context()) })
	return client
}

func started(t *testing.T, client *mcp.Client, method string) *mcp.Call {
	call, err := client.Start(t.Context(), client.Request(method, nil))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return call
}

const progress = `data: {"jsonrpc":"2.0","method":"notifications/progress"}`

func TestACallIsReadMessageByMessageAndCancelledWithANotification(t *testing.T) {
	g := NewWithT(t)
	cancelled := make(chan mcp.Object, 1)
	client := streaming(t, mcp.Config{Revision: mcp.Rev20251125}, func(r received, send func(string)) {
		if r.Name == "notifications/cancelled" {
			cancelled <- r.Params
			return
		}
		send(progress)
		send("data: " + r.answer(fmt.Sprint((<-cancelled)["requestId"])))
	})
	call := started(t, client, "tools/call")
	g.Expect(call.Next(t.Context())).To(HaveField("Method", "notifications/progress"))
	g.Expect(call.Cancel(t.Context())).To(Succeed())
	g.Expect(call.Next(t.Context())).To(HaveField("Result", MatchJSON(`1`)))
	g.Expect(call.Next(t.Context())).Error().To(MatchError(io.EOF))
	g.Expect(call.Wait(t.Context())).To(And(HaveField("Messages", HaveLen(2)), HaveField("Result", MatchJSON(`1`))))
}

func TestAModernCallIsCancelledByHangingUp(t *testing.T) {
	g := NewWithT(t)
	left := make(chan string, 2)
	client := streaming(t, mcp.Config{Revision: mcp.Rev20260728}, func(r received, send func(string)) {
		send(progress)
		<-r.Context().Done()
		left <- r.Name
	})
	call := started(t, client, "tools/call")
	g.Expect(call.Opened(t.Context())).To(HaveField("Status", http.StatusOK))
	g.Expect(call.Cancel(t.Context())).To(Succeed())
	g.Expect(<-left).To(Equal("tools/call"))
	g.Expect(failure(call.Wait(t.Context()))).To(MatchError(wire.ErrHungUp))
}

func TestOnlyAHeldStreamOutlastsTheTimeLimit(t *testing.T) {
	g := NewWithT(t)
	timedOut := make(chan struct{})
	config := mcp.Config{Revision: mcp.Rev20251125, HTTP: wire.NewClient(wire.Options{Timeout: 500 * time.Millisecond})}
	client := streaming(t, config, func(r received, send func(string)) {
		send(": open")
		select {
		case <-timedOut:
			send(progress)
		case <-r.Context().Done():
		}
	})
	held, err := client.Listen(t.Context(), "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(held.Opened(t.Context())).To(HaveField("Status", http.StatusOK))
	g.Expect(failure(client.Call(t.Context(), "ping", nil))).To(MatchError(wire.ErrTimeout))
	close(timedOut)
	g.Expect(held.Next(t.Context())).To(HaveField("Method", "notifications/progress"))
}

func TestTheHandlerAnswersUnlessTheServerCancels(t *testing.T) {
	g := NewWithT(t)
	answers, stopped := make(chan received, 2), make(chan struct{})
	client := streaming(t, mcp.Config{Revision: mcp.Rev20251125}, func(r received, send func(string)) {
		if r.Name == "" {
			answers <- r
			return
		}
		send(`data: {"jsonrpc":"2.0","id":"slow","method":"sampling/createMessage"}`)
		send(`data: {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"slow"}}`)
		<-stopped
		send(`data: {"jsonrpc":"2.0","id":7,"method":"roots/list"}`)
		answer := <-answers
		send("data: " + r.answer(fmt.Sprintf("[%s,%s]", answer.ID, answer.Result)))
	})
	client.Handler = func(ctx context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
		if asked.Method != "roots/list" {
			<-ctx.Done()
			close(stopped)
		}
		return mcp.Object{"roots": []string{}}, nil
	}
	g.Expect(client.Call(t.Context(), "tools/call", nil)).To(HaveField("Result", MatchJSON(`[7,{"roots":[]}]`)))
}

func TestAModernCallDeclaresCapabilitiesAndAnswersInputRequests(t *testing.T) {
	client := scripted(t, mcp.Rev20260728, func(r received, _ http.Header) (int, string) {
		if r.Params["inputResponses"] == nil {
			return http.StatusOK, r.answer(`{"resultType":"input_required","inputRequests":{"where":{"method":"roots/list"}}}`)
		}
		meta, _ := r.Params["_meta"].(mcp.Object)
		got, _ := json.Marshal([]any{meta[mcp.MetaCapabilities], r.Params["inputResponses"]})
		return http.StatusOK, r.answer(fmt.Sprintf(`{"structuredContent":%s}`, got))
	})
	able := client.With(mcp.Object{"roots": mcp.Object{}}, func(context.Context, mcp.Message) (mcp.Object, *mcp.Error) {
		return mcp.Object{"roots": []string{}}, nil
	})
	g := NewWithT(t)
	g.Expect(able.CallTool(t.Context(), "t", nil)).To(HaveField("StructuredContent", MatchJSON(`[{"roots":{}},{"where":{"roots":[]}}]`)))
	g.Expect(client.CallTool(t.Context(), "t", nil)).Error().To(MatchError(ContainSubstring("never offered")))
}

func TestRequestsOverlapOnStdio(t *testing.T) {
	g := NewWithT(t)
	client := shell(t, `read first; read second; echo '{"jsonrpc":"2.0","id":2,"result":"second"}'
		echo '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1000001}}'
		echo '{"jsonrpc":"2.0","id":1,"result":"first"}'; read end`, 0)
	client.Verbose = true
	first := started(t, client, "tools/call")
	g.Expect(client.Call(t.Context(), "ping", nil)).To(And(HaveField("Result", MatchJSON(`"second"`)), HaveField("Messages", HaveLen(1))))
	g.Expect(first.Wait(t.Context())).To(And(HaveField("Result", MatchJSON(`"first"`)), HaveField("Messages", HaveLen(2))))
}

func TestALateLineWaitsForTheNextExchange(t *testing.T) {
	g := NewWithT(t)
	client := shell(t, `read first; read second; echo late; read end`, 0)
	heard := func(reply *mcp.Reply) bool { return reply.Junk != nil }
	g.Expect(client.Process.Exchange(t.Context(), "first", 0, heard)).To(HaveField("Junk", BeEmpty()))
	g.Expect(failure(client.Send(t.Context(), client.Raw("second")))).To(Succeed())
	g.Expect(client.Process.Exchange(t.Context(), "", time.Minute, heard)).To(HaveField("Junk", ConsistOf("late")))
}

func TestAServerThatIsStillStartingEndsWithTheContext(t *testing.T) {
	g := NewWithT(t)
	folder := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	connected := make(chan error)
	go func() {
		const script = `trap 'touch ended; exit' TERM; touch started; sleep 600 & wait`
		_, err := mcp.Connect(ctx, mcp.Config{Command: &mcp.Command{Argv: []string{"sh", "-c", script}, Dir: folder}})
		connected <- err
	}()
	g.Eventually(func() string { return filepath.Join(folder, "started") }, time.Minute).Should(BeAnExistingFile())
	cancel()
	g.Expect(<-connected).To(MatchError(context.Canceled))
	g.Expect(os.Stat(filepath.Join(folder, "ended"))).NotTo(BeNil())
}
