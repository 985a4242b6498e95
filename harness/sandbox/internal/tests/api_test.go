package tests

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

type sandboxState struct {
	Token  string         `json:"token"`
	Quirks []string       `json:"quirks"`
	Plans  []sandbox.Plan `json:"plans"`
}

func get[T any](f *fixture, name string) (value T) {
	try(wire.Decode([]byte(f.read(name)), &value))
	return value
}

func (f *fixture) post(name, form string) int {
	return f.press(f.PageURL+name, form, http.Header{}).Status
}

func TestAProgramDrivesTheSandboxOverHTTP(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.signInWith(func(_ context.Context, address string) (url.Values, error) {
		var callback map[string]string
		try(wire.Decode(f.press(f.PageURL+"authorize", "address="+url.QueryEscape(address), http.Header{}).Body, &callback))
		return url.Values{"code": {callback["code"]}, "state": {callback["state"]}, "iss": {callback["iss"]}}, nil
	})
	f.Expect([]int{f.post("quirks?quirk=sse-answers", ""), f.post("expire", ""), f.ping(client)}).To(Equal([]int{204, 204, 200}))
	f.Expect(get[sandboxState](f, "state")).To(And(HaveField("Token", f.Token()), HaveField("Quirks", ConsistOf("sse-answers"))))
	f.Expect(get[report.Report](f, "verdicts").Results).To(ContainElement(And(HaveField("ID", "client.token.expired"), HaveField("Status", report.Pass))))
	f.Expect(get[[]wire.Exchange](f, "conversation")).To(ContainElement(HaveField("Status", http.StatusUnauthorized)))

	asJSON := f.do(wire.Request{Method: http.MethodPost, URL: f.PageURL + "quirks", Header: http.Header{"Content-Type": {mcp.MediaJSON}}, Body: []byte(`{}`)})
	f.Expect(string(asJSON.Body)).To(ContainSubstring("send the fields as"))
	f.Expect(get[sandboxState](f, "state").Quirks).To(HaveLen(1))
}

func TestAPlanWhoseRecordHasChangedIsSeenAnewAndApprovedOnce(t *testing.T) {
	f := start(t, sandbox.Options{})
	client := f.connect()
	lead := f.propose(client, "Before")
	approval := func() string {
		plan := get[sandboxState](f, "state").Plans[0]
		return fmt.Sprintf("plan=%s&version=%d", plan.ID, plan.Version)
	}
	outdated := approval()
	update := must(client.CallTool(t.Context(), "lead__update", mcp.Object{"id": lead["id"], "title": "After"}))
	f.Expect(update.IsError).To(BeFalse(), update.Text())

	f.Expect(f.post("approve", outdated)).To(Equal(http.StatusBadRequest))
	f.Expect(f.read("")).To(MatchRegexp(`The record has changed.*After`))
	seen := approval()
	f.Expect([]int{f.post("approve", seen), f.post("approve", seen), f.post("reject", seen)}).To(Equal([]int{204, 204, 400}))
	f.Expect(f.exists(client, lead)).To(BeFalse())
}
