package tests

import (
	"context"
	"regexp"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/sandbox"
	"example.com/mcpconform/harness/shape"
)

// person does what the steps of the example client cannot, with the library that it is built on.
type person struct {
	ctx    context.Context
	box    *sandbox.Sandbox
	config mcp.Config
	quirks []string
}

var byHand = map[string]func(person){
	"client.agent.approval": person.deleteLead,
	"client.agent.masks":    person.sendMaskBack,
	"client.cancel.target":  person.cancel,
	"client.cursor.session": person.dropBetweenPages,
	"client.progress.token": person.callTwiceAtOnce,
	"client.rpc.schema":     person.refuseSample,
}

// open connects a client that declares sampling if it has a handler.
func (p person) open(sample mcp.Handler) *mcp.Client {
	client := must(mcp.Dial(p.config))
	if sample != nil {
		client.Capabilities, client.Handler = mcp.Object{"sampling": mcp.Object{}}, sample
	}
	try(client.Handshake(p.ctx))
	return client
}

func refuse(context.Context, mcp.Message) (mcp.Object, *mcp.Error) {
	return nil, &mcp.Error{Code: -1, Message: "The user rejected the request"}
}

func (p person) deleteLead() {
	client := p.open(nil)
	created := must(client.CallTool(p.ctx, "lead__create", mcp.Object{"title": "Spare"}))
	must(client.CallTool(p.ctx, "lead__delete", mcp.Object{"id": shape.Text(created.StructuredContent, "value", "id")}))
}

func (p person) sendMaskBack() {
	client := p.open(nil)
	leads := must(client.CallTool(p.ctx, "lead__list", mcp.Object{}))
	mask := regexp.MustCompile(`"contact_name":"(\w+)"`).FindSubmatch(leads.StructuredContent)[1]
	must(client.CallTool(p.ctx, "lead__create", mcp.Object{"title": "Another", "contact_name": string(mask)}))
}

// cancel gives up a handshake that a quirk stalls, and else a call whose answer it crosses.
func (p person) cancel() {
	if p.quirks == nil {
		client := p.open(nil)
		request := client.ToolRequest("lead__list", mcp.Object{})
		must(client.Send(p.ctx, request))
		must(client.Send(p.ctx, client.Notification("notifications/cancelled", mcp.Object{"requestId": request.ID})))
		return
	}
	client := must(mcp.Dial(p.config))
	call := must(client.Start(p.ctx, client.InitializeRequest(p.config.Revision)))
	defer call.Close()
	for len(p.box.Conversation()) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
}

func (p person) dropBetweenPages() {
	client := p.open(nil)
	list := func(params mcp.Object) *mcp.Reply {
		return must(client.Send(p.ctx, client.Request("tools/list", params)))
	}
	cursor := shape.Text(list(nil).Result, "nextCursor")
	p.box.DropSessions()
	list(mcp.Object{"cursor": cursor})
	try(client.Handshake(p.ctx))
	list(nil)
}

// callTwiceAtOnce answers the question of either call only when both have asked.
func (p person) callTwiceAtOnce() {
	var asked, calls sync.WaitGroup
	asked.Add(2)
	client := p.open(func(ctx context.Context, question mcp.Message) (mcp.Object, *mcp.Error) {
		asked.Done()
		asked.Wait()
		return refuse(ctx, question)
	})
	for _, token := range []string{"one", "two"} {
		params := mcp.Object{"name": "ask_me", "_meta": mcp.Object{"progressToken": token}}
		calls.Go(func() { must(client.Send(p.ctx, client.Request("tools/call", params))) })
	}
	calls.Wait()
}

func (p person) refuseSample() { must(p.open(refuse).CallTool(p.ctx, "ask_me", mcp.Object{})) }
