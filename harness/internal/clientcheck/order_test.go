package clientcheck

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
)

type talk = []wire.Exchange

// calling is a request in session a with a token. Status 200 comes with a result.
func calling(token string, id, status int) wire.Exchange {
	exchange := listing("a", fmt.Sprint(id), status)
	if token != "" {
		exchange.RequestHeader.Set("Authorization", "Bearer "+token)
	}
	switch status {
	case http.StatusOK:
		exchange.ResponseBody = fmt.Sprintf(`{"id":%d,"result":{}}`, id)
	case http.StatusTooManyRequests:
		exchange.ResponseHeader.Set("Retry-After", "1")
	}
	return exchange
}

// refusedCalls have the ids from 2 on.
func refusedCalls(count, status int) (exchanges talk) {
	for i := range count {
		exchanges = append(exchanges, calling("t", i+2, status))
	}
	return exchanges
}

// modernCall has no session. It may carry a state, and its result another.
func modernCall(id, status int, sent, issued string) wire.Exchange {
	state := ""
	if sent != "" {
		state = fmt.Sprintf(`"requestState":%q,`, sent)
	}
	exchange := calling("t", id, status)
	exchange.RequestHeader = http.Header{}
	exchange.RequestBody = fmt.Sprintf(`{"id":%d,"method":"tools/call","params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`, id, state)
	if issued != "" {
		exchange.ResponseBody = fmt.Sprintf(`{"id":%d,"result":{"resultType":"input_required","requestState":%q}}`, id, issued)
	}
	return exchange
}

func oauthExchange(method, path, body string, status int, answer string) wire.Exchange {
	return wire.Exchange{Method: method, URL: "http://server.test" + path, RequestBody: body, Status: status, ResponseBody: answer}
}

// pause stands for two seconds between exchanges.
var pause wire.Exchange

// queued puts the exchanges on one connection, each answered in that time and followed by the next at once.
func queued(work time.Duration, exchanges talk) Conversation {
	now := time.Unix(0, 0)
	var conversation Conversation
	for _, exchange := range exchanges {
		if exchange.URL == pause.URL {
			now = now.Add(2 * time.Second)
			continue
		}
		number := len(conversation.Exchanges) + 1
		conversation.Exchanges = append(conversation.Exchanges, Exchange{Exchange: exchange, Connection: "one", Number: number, Started: now, Answered: now.Add(work)})
		now = now.Add(work + time.Millisecond)
	}
	conversation.Taken = now
	return conversation
}

// shownOn is the status on a page that looks after each exchange, and keeps its findings.
func shownOn(id string, work time.Duration, exchanges talk) (status report.Status) {
	for i := range exchanges {
		if !IsBroken(status) {
			status = ""
		}
		for _, found := range Grade(queued(work, exchanges[:i+1])) {
			if found.ID == id && Graver(found.Status, status) {
				status = found.Status
			}
		}
	}
	return status
}

func TestOnlyAPauseOrAnIdShowsWhatAClientKnew(t *testing.T) {
	opened, worked := opening("", "a"), calling("t", 1, 200)
	start, silence := talk{opened, worked}, talk{pause}
	renewed, deadGrant := refreshing(200, `{"access_token":"u","refresh_token":"s"}`), refreshing(400, `{"error":"invalid_grant"}`)
	registered := talk{
		oauthExchange(http.MethodPost, "/oauth/register", "{}", 201, `{"client_id":"c"}`),
		oauthExchange(http.MethodPost, "/oauth/token", "client_id=c", 200, "{}"),
	}
	forgotten := talk{
		oauthExchange(http.MethodPost, "/oauth/token", "client_id=c", 401, `{"error":"invalid_client"}`),
		oauthExchange(http.MethodGet, "/oauth/authorize?client_id=c", "", 302, ""),
	}
	scoped := talk{
		calling("", 9, 401),
		oauthExchange(http.MethodGet, "/.well-known/oauth-protected-resource", "", 200, `{"scopes_supported":["a"]}`),
		oauthExchange(http.MethodGet, "/oauth/authorize?client_id=c&scope=a+b", "", 302, ""),
	}
	join := slices.Concat[talk]
	for _, test := range []struct {
		name, id  string
		exchanges talk
		want      report.Status
	}{
		{"a queue", "session.reinitialize", join(start, refusedCalls(12, 404), silence), report.Skip},
		{"a queue, and a new session later", "session.reinitialize", join(start, refusedCalls(3, 404), talk{pause, opening("", "b")}), report.Skip},
		{"a new session for the next call", "session.reinitialize", join(start, refusedCalls(1, 404), talk{pause, opening("", "b")}), report.Pass},
		{"a call after a pause", "session.reinitialize", join(start, refusedCalls(1, 404), talk{pause, calling("t", 3, 404)}), report.Fail},
		{"one id again and again", "session.reinitialize", join(start, slices.Repeat(refusedCalls(1, 404), 5)), report.Fail},
		{"a new session that is not used", "session.reinitialize", join(start, refusedCalls(1, 404), talk{opening("", "b"), calling("t", 3, 404)}), report.Skip},
		{
			"a call that crossed the new session", "session.reinitialize",
			join(start, refusedCalls(1, 404), talk{opening("", "b"), calling("t", 3, 404), listing("b", "4", 200)}), report.Pass,
		},
		{"no id after a pause", "session.reinitialize", talk{opened, listing("a", "1", 404), pause, listing("", "2", 400)}, report.Fail},
		{"a call that crossed the new session", "session.echo", talk{opened, listing("a", "1", 404), opening("", "b"), listing("", "2", 400)}, report.Skip},
		{"no id after a pause", "session.echo", talk{opened, listing("a", "1", 404), opening("", "b"), pause, listing("", "2", 400)}, report.Fail},

		{"a queue", "token.expired", join(start, refusedCalls(8, 401), silence), report.Skip},
		{"a queue, and a refresh", "token.expired", join(start, refusedCalls(20, 401), talk{renewed, pause}), report.Pass},
		{"a refresh, and a queue", "token.expired", join(start, refusedCalls(1, 401), talk{renewed}, refusedCalls(20, 401)[1:], silence), report.Pass},
		{"a queue, and another token", "token.expired", join(start, refusedCalls(12, 401), talk{calling("u", 14, 200), pause}), report.Skip},
		{"a loop", "token.expired", join(start, refusedCalls(9, 401), silence), report.Warn},
		{"one id again and again", "token.expired", join(start, slices.Repeat(refusedCalls(1, 401), 5)), report.Warn},
		{"calls after a pause", "token.expired", join(start, refusedCalls(1, 401), silence, refusedCalls(5, 401)[1:]), report.Warn},
		{"a call that crossed the refresh", "token.header", join(start, talk{calling("t", 2, 401), renewed, calling("u", 2, 200), calling("", 3, 401)}), report.Pass},
		{"no token after a pause", "token.header", join(start, talk{calling("t", 2, 401), renewed, calling("u", 2, 200), pause, calling("", 3, 401)}), report.Fail},
		{"a call that crossed a refusal", "scope.initial", join(start, refusedCalls(1, 401), scoped), ""},
		{"no refusal", "scope.initial", join(start, scoped), report.Warn},

		{"a queue", "http.retry-after", join(start, talk{calling("t", 2, 429), calling("t", 3, 200)}), report.Skip},
		{"a doubt, and then a pass", "http.retry-after", join(start, talk{calling("t", 2, 429), calling("t", 3, 200), calling("t", 4, 429)}), report.Skip},
		{"a queue, and a late retry", "http.retry-after", join(start, talk{calling("t", 2, 429), calling("t", 3, 200), pause, calling("t", 2, 200)}), report.Pass},
		{"the same id at once", "http.retry-after", join(start, talk{calling("t", 2, 429), calling("t", 2, 200)}), report.Warn},
		{"the same id of one copy", "http.retry-after", talk{modernCall(1, 200, "", ""), modernCall(2, 429, "", ""), modernCall(2, 200, "", "")}, report.Warn},
		{
			"the same id of two copies", "http.retry-after",
			talk{modernCall(1, 200, "", ""), modernCall(1, 200, "", ""), modernCall(2, 429, "", ""), modernCall(2, 200, "", "")}, report.Skip,
		},

		{"a race that the new token overtook", "refresh.replace", join(start, refusedCalls(2, 401), talk{renewed, calling("u", 2, 200), deadGrant}), report.Warn},
		{
			"the old token for the next expiry", "refresh.replace",
			join(start, refusedCalls(2, 401), talk{renewed, calling("u", 2, 200), calling("u", 4, 401), deadGrant}), report.Fail,
		},
		{"a refresh for each call", "refresh.refused", join(start, refusedCalls(9, 401), slices.Repeat(talk{deadGrant}, 9), silence), report.Skip},
		{"a loop", "refresh.refused", join(start, refusedCalls(1, 401), slices.Repeat(talk{deadGrant}, 9), silence), report.Warn},
		{"a sign-in for each call", "registration.forgotten", join(registered, start, refusedCalls(2, 401), forgotten), report.Skip},
		{"one call", "registration.forgotten", join(registered, start, refusedCalls(1, 401), forgotten), report.Warn},

		{"two calls, each with its state", "modern.result", talk{modernCall(1, 200, "", "x"), modernCall(2, 200, "", "y"), modernCall(3, 200, "y", "")}, report.Pass},
		{"a state that was never issued", "modern.result", talk{modernCall(1, 200, "", "x"), modernCall(2, 200, "z", "")}, report.Fail},
	} {
		t.Run(test.id+"/"+test.name, func(t *testing.T) {
			for _, work := range []time.Duration{time.Millisecond, 300 * time.Millisecond} {
				NewWithT(t).Expect(shownOn("client."+test.id, work, test.exchanges)).To(Equal(test.want), "answers take %s", work)
			}
		})
	}
}

func TestCallsOnManyConnectionsAreNoLoop(t *testing.T) {
	exchanges := append(talk{calling("t", 1, 200)}, refusedCalls(9, 401)...)
	for connections, want := range map[string]report.Status{"1123456789": report.Skip, strings.Repeat("12", 5): report.Warn} {
		NewWithT(t).Expect(Grade(spread(connections, exchanges...))).To(ContainElement(And(HaveField("ID", "client.token.expired"), HaveField("Status", want))))
	}
}
