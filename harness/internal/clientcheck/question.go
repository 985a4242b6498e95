package clientcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

// question is something that the server asked of the client: a request of its own, or since
// 2026-07-28 an entry of inputRequests.
type question struct {
	// key is that of the entry, and empty for a request.
	key, method string
	params      jsontext.Value
	// result and refusal are both nil while there is no answer. An entry cannot be refused.
	result  jsontext.Value
	refusal *mcp.Error
	// asked carried the question, and answered the answer.
	asked, answered *exchange
}

// round is a result that requires input, and the retry of its request, if there is one.
type round struct {
	result, retry *message
}

func (h *history) rounds() []round {
	var rounds []round
	for _, m := range h.log.received() {
		if m.request == nil || shape.Text(m.Result, "resultType") != mcp.InputRequired {
			continue
		}
		// While a person uses the client, a request that carries nothing over may be a new one.
		retries := h.log.after(m).sent(m.request.Method).where(func(next *message) bool {
			return subjectOf(next) == subjectOf(m.request) && (h.Whole || next.Param("requestState") != nil || next.Param("inputResponses") != nil)
		})
		retry := retries.first(always)
		// The first may be that of a parallel call.
		if own := retries.first(func(next *message) bool { return next.exchange.returnsStateOf(m.exchange) }); own != nil && !h.Whole {
			retry = own
		}
		rounds = append(rounds, round{m, retry})
	}
	return rounds
}

// subjectOf is the tool, prompt or resource that a request is about.
func subjectOf(m *message) string {
	return cmp.Or(shape.Text(m.Params, "name"), shape.Text(m.Params, "uri"))
}

func (r round) questions() []*question {
	var questions []*question
	for key, entry := range shape.Members(shape.Member(r.result.Result, "inputRequests")) {
		q := &question{key: key, method: shape.Text(entry, "method"), params: shape.Member(entry, "params"), asked: r.result.exchange}
		if r.retry != nil {
			q.result, q.answered = r.retry.Param("inputResponses", key), r.retry.exchange
		}
		questions = append(questions, q)
	}
	return questions
}

// questions lists those with a method. An entry's answer of another kind counts as none, and is
// left to client.rounds.answers.
func (h *history) questions(method string) []*question {
	var questions []*question
	for _, m := range h.log.received(method) {
		q := &question{method: method, params: m.Params, asked: m.exchange}
		if m.response != nil {
			q.result, q.refusal, q.answered = m.response.Result, m.response.Error, m.response.exchange
		}
		questions = append(questions, q)
	}
	for _, r := range h.rounds() {
		for _, q := range where(r.questions(), func(q *question) bool { return q.method == method }) {
			if q.answersAnother() {
				q.result = nil
			}
			questions = append(questions, q)
		}
	}
	return questions
}

// resultMarks has, for each method, a member that only its results have.
var resultMarks = map[string]string{testserver.Elicit: "action", testserver.Sample: "role", testserver.ListRoots: "roots"}

// answersAnother reports whether the answer is a result of another method, or wraps the result as a response does.
func (q *question) answersAnother() bool {
	has := func(name string) bool { return shape.Member(q.result, name) != nil }
	marks := []string{"action", "role", "roots", "result", "error"}
	return !has(resultMarks[q.method]) && slices.ContainsFunc(marks, has)
}

func (q *question) hasResult() bool { return q.result != nil }

func (q *question) refusedWith(code int) bool { return q.refusal != nil && q.refusal.Code == code }

// answer names the answer in a finding.
func (q *question) answer() string {
	if q.refusal != nil {
		return fmt.Sprint("error ", q.refusal.Code)
	}
	return string(q.result)
}

// fitsSchema objects to a result that the schema of its revision does not allow.
func (j *judge) fitsSchema(q *question) bool {
	faults := shape.Result(q.asked.revision, q.method, q.result)
	if len(faults) > 0 {
		j.broken("a result of "+q.method+" as the schema describes it", strings.Join(faults, "; "), q.asked, q.answered)
	}
	return len(faults) == 0
}

// expectServed objects to a client that declares a capability, and does not know its method.
func (j *judge) expectServed(q *question) {
	switch {
	case q.refusedWith(mcp.CodeMethodNotFound):
		j.broken("an answer to "+q.method+", whose capability the client declares", q.answer(), q.asked, q.answered)
	case q.refusal != nil:
		j.skip(inconclusive("the client answered "+q.method+" with "+q.answer()), q.asked, q.answered)
	}
}
