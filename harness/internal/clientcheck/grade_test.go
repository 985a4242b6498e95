package clientcheck

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
)

// post is a legacy message and its answer.
func post(session, request string, status int, answer string) wire.Exchange {
	return wire.Exchange{
		Method: http.MethodPost, URL: "http://server.test/mcp", RequestHeader: http.Header{mcp.HeaderSession: {session}}, RequestBody: request,
		Status: status, ResponseHeader: http.Header{}, ResponseBody: answer,
	}
}

func opening(old, session string) wire.Exchange {
	exchange := post(old, `{"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`, 200, `{"result":{"protocolVersion":"2025-11-25"}}`)
	exchange.ResponseHeader.Set(mcp.HeaderSession, session)
	return exchange
}

func listing(session, id string, status int) wire.Exchange {
	return post(session, `{"id":`+id+`,"method":"tools/list"}`, status, "")
}

func refreshing(status int, answer string) wire.Exchange {
	return wire.Exchange{
		Method: http.MethodPost, URL: "http://server.test/oauth/token", RequestBody: "grant_type=refresh_token&refresh_token=r",
		Status: status, ResponseBody: answer,
	}
}

// statusOf grades exchanges that came 10 ms apart. It is empty if there is no verdict.
func statusOf(id string, whole bool, exchanges []wire.Exchange) report.Status {
	conversation := Conversation{Whole: whole, Revision: mcp.Rev20251125}
	for i, exchange := range exchanges {
		started := time.Unix(0, 0).Add(time.Duration(i) * 10 * time.Millisecond)
		conversation.Exchanges = append(conversation.Exchanges, Exchange{Exchange: exchange, Connection: "one", Number: i + 1, Started: started, Answered: started.Add(time.Millisecond)})
	}
	for _, verdict := range Grade(conversation) {
		if verdict.ID == id {
			return verdict.Status
		}
	}
	return ""
}

// The selftest has the plain cases. These lie near the line between legal and not.
func TestBorderlineConversations(t *testing.T) {
	opened, gone := opening("", "a"), listing("a", "1", 404)
	notice := post("a", `{"method":"notifications/initialized"}`, 202, "")
	stream := post("a", "", 404, "")
	stream.Method = http.MethodGet
	for _, test := range []struct {
		name, id          string
		exchanges         talk
		whole, unfinished report.Status
	}{
		{"a new session", "session.reinitialize", talk{opened, gone, opening("", "b")}, report.Pass, report.Pass},
		{"a call that waited in a queue", "session.reinitialize", talk{opened, gone, listing("a", "2", 404), opening("", "b")}, report.Pass, report.Skip},
		{"initialize with the old id", "session.reinitialize", talk{opened, gone, opening("a", "b")}, report.Fail, report.Fail},
		{"nothing after the 404", "session.reinitialize", talk{opened, gone}, report.Skip, ""},
		{"the call again, and no new session", "session.reinitialize", talk{opened, gone, listing("a", "2", 404)}, report.Fail, report.Skip},
		{"a 404 for the stream", "session.reinitialize", talk{opened, stream}, "", ""},
		{"a request that overtook the notification", "init.order", talk{opened, listing("a", "1", 200), notice}, report.Pass, report.Pass},
		{"no notification yet", "init.order", talk{opened, listing("a", "1", 200)}, report.Fail, ""},
		{"an id again after 401", "rpc.ids", talk{opened, listing("a", "1", 401), listing("a", "1", 200)}, report.Pass, report.Pass},
		{"an id again in a new session", "rpc.ids", talk{opened, listing("a", "1", 200), opening("", "b"), listing("b", "1", 200)}, report.Pass, report.Pass},
		{"an id as number and as string", "rpc.ids", talk{opened, listing("a", "1", 200), listing("a", `"1"`, 200)}, report.Pass, report.Pass},
		{"a fraction as id", "rpc.ids", talk{opened, listing("a", "1.5", 200)}, report.Fail, report.Fail},
		{"a refresh token that was not replaced", "refresh.replace", talk{refreshing(200, `{}`), refreshing(200, `{}`)}, "", ""},
		{"a refresh again after 503", "refresh.replace", talk{refreshing(503, ""), refreshing(200, `{"refresh_token":"s"}`)}, "", ""},
		{
			"a race that the first to arrive lost", "refresh.replace",
			talk{refreshing(400, `{"error":"invalid_grant"}`), refreshing(200, `{"refresh_token":"s"}`)}, report.Warn, report.Warn,
		},
	} {
		g := NewWithT(t)
		g.Expect(statusOf("client."+test.id, true, test.exchanges)).To(Equal(test.whole), "whole: "+test.name)
		g.Expect(statusOf("client."+test.id, false, test.exchanges)).To(Equal(test.unfinished), "unfinished: "+test.name)
	}
}

// spread gives each exchange a connection, named by one character. They come 10 ms apart, and two seconds have passed since.
func spread(connections string, exchanges ...wire.Exchange) Conversation {
	conversation := Conversation{Taken: time.UnixMilli(2000)}
	for i, exchange := range exchanges {
		started := time.UnixMilli(int64(10 * i))
		conversation.Exchanges = append(conversation.Exchanges,
			Exchange{Exchange: exchange, Connection: connections[i : i+1], Number: i + 1, Started: started, Answered: started.Add(time.Millisecond)})
	}
	return conversation
}

func TestClientsThatShareAPoolOfConnectionsAreKeptApart(t *testing.T) {
	challenged := func(name string) wire.Exchange {
		exchange := post("", `{"id":0,"method":"initialize","params":{"clientInfo":{"name":"`+name+`"}}}`, 401, "")
		exchange.ResponseHeader.Set("WWW-Authenticate", "Bearer")
		return exchange
	}
	metadata := wire.Exchange{Method: http.MethodGet, URL: "http://server.test/.well-known/oauth-protected-resource/mcp", Status: 200}
	client := func(name string, exchanges int) OmegaMatcher {
		return And(HaveField("Name", name), HaveField("Exchanges", HaveLen(exchanges)))
	}
	g := NewWithT(t)
	g.Expect(spread("121", challenged("a"), challenged("b"), metadata).ByClient()).To(ConsistOf(client("a", 2), client("b", 1)))
	g.Expect(spread("1211", challenged("a"), challenged("b"), metadata, challenged("b")).ByClient()).To(ConsistOf(client("a", 1), client("b", 3)))
	g.Expect(spread("12", challenged("a"), opening("", "s")).ByClient()).To(ConsistOf(client("a", 1), client("an unnamed client", 1)))
}

func TestMalformedMessagesEarnNoPass(t *testing.T) {
	for _, body := range []string{"", "null", "[]", "[[]]", "{", "\xff", `{"method":7}`, `{"params":[]}`, strings.Repeat("[", 20000)} {
		conversation := Conversation{Whole: true, Exchanges: []Exchange{{Exchange: post("", body, 400, body), Number: 1}}}
		NewWithT(t).Expect(Grade(conversation)).NotTo(ContainElement(HaveField("Status", report.Pass)), "%.20q", body)
	}
}

func TestTheRecorderForgetsTheOldest(t *testing.T) {
	var recorder Recorder
	server := recorder.Front(http.NotFoundHandler())
	for i := range keptExchanges + 2 {
		server.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", strings.NewReader(fmt.Sprint(i))))
	}
	kept := recorder.Conversation().Exchanges
	g := NewWithT(t)
	g.Expect(kept).To(HaveLen(keptExchanges))
	g.Expect(kept[0]).To(And(HaveField("Number", 3), HaveField("RequestBody", "2"), HaveField("Status", http.StatusNotFound)))
}

func TestAProgramThatRefusesAGrantAtItsStartIsNotTested(t *testing.T) {
	verdicts := Grade(Conversation{Whole: true, Revision: mcp.Rev20260728, Run: Run{Situation: ownCredentials}})
	NewWithT(t).Expect(verdicts).To(ContainElement(And(HaveField("ID", "client.ext.credentials"), HaveField("Skipped", report.NotTested))))
}
