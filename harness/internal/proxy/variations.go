package proxy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
)

// What the variations send.
const (
	RegionHeader = mcp.HeaderParam + "Region"
	PageSize     = 3
	// CursorPrefix holds characters that a careless client escapes or trims.
	CursorPrefix = "a+b/c= "
	throttleEach = 5
)

// Variations that the checks of servers and of clients both use.
var (
	NoSessions      = Around(MCPPath, noSessions)
	ThreeToolsAPage = Around(MCPPath, paginate)
	HeaderParameter = AddTool("region_status", Object{"region": Object{"type": "string", "x-mcp-header": "Region"}}, regionStatus)
	TwoRoundTool    = AddTool("slow_report", Object{}, SlowReport)
	ExtraFields     = Join(
		Results(addExtra, "initialize", "server/discover", "tools/list", "tools/call"), EachTool(addExtra),
		Document(ResourcePath, addExtra), Document(MetadataPath, addExtra),
		Document(RegisterPath, addExtra), Document(TokenPath, addExtra),
	)
)

var addExtra = Set(Object{"nested": []any{1, "two", nil}}, "com.example/extra")

// Streamed sends each successful answer as an event stream, after the given messages.
// On stdio those are lines.
func Streamed(first ...Body) Wrapper {
	var streams atomic.Int64
	return After(MCPPath, func(r *Request, answer *Response) {
		if answer.Status != http.StatusOK || len(answer.Body) == 0 {
			return
		}
		text, format := Body(fmt.Sprintf(": open\n\nid: %d\ndata:\n\n", streams.Add(1))), "event: message\ndata: %s\n\n"
		if r.Stdio {
			text, format = nil, "%s\n"
		}
		for _, message := range append(slices.Clip(first), answer.Body) {
			text = fmt.Appendf(text, format, bytes.TrimSpace(message))
		}
		if r.Stdio {
			text = bytes.TrimSpace(text)
		}
		answer.Body = text
		answer.Header.Set("Content-Type", mcp.MediaStream)
		answer.Header.Set("X-Accel-Buffering", "no")
	})
}

func paginate(r *Request, next Server) *Response {
	if r.RPCMethod() != "tools/list" {
		return next(r)
	}
	start := 0
	// Any other cursor goes on to the server, which refuses it.
	if offset, ours := strings.CutPrefix(r.Body.Text("params", "cursor"), CursorPrefix); ours {
		if n, err := strconv.ParseUint(offset, 10, 16); err == nil {
			start, r.Body = int(n), r.Body.Without("params", "cursor")
		}
	}
	return Results(func(result Body) Body {
		tools := result.Items("tools")
		if end := start + PageSize; end < len(tools) {
			result, tools = result.With(CursorPrefix+strconv.Itoa(end), "nextCursor"), tools[:end]
		}
		return result.With(tools[min(start, len(tools)):], "tools")
	})(next)(r)
}

// Throttle answers every fifth request with 429.
func Throttle(next Server) Server {
	var count atomic.Int64
	return Around(MCPPath, func(r *Request, next Server) *Response {
		if r.Stdio || count.Add(1)%throttleEach != 0 {
			return next(r)
		}
		return TooManyRequests()
	})(next)
}

// TooManyRequests is a 429 that asks for a pause of one second.
func TooManyRequests() *Response {
	refusal := Typed(http.StatusTooManyRequests, "text/plain", Body("Too many requests\n"))
	refusal.Header.Set("Retry-After", "1")
	return refusal
}

func regionStatus(r *Request) *Response {
	region, sent := r.Body.Text("params", "arguments", "region"), r.Header.Get(RegionHeader)
	switch {
	case region == "":
		return RPCResult(r, Object{"content": TextContent("region must be a name"), "isError": true})
	case r.Modern() && !r.Stdio && sent != mcp.HeaderValue(region) && sent != mcp.Base64Value(region):
		return RPCError(r, http.StatusBadRequest, mcp.CodeHeaderMismatch, RegionHeader+" does not match the body")
	}
	return RPCResult(r, Object{"content": TextContent("All is well.")})
}

// IssuedState stands for a value that is signed for the sender of r: any other is refused.
func IssuedState(r *Request) string {
	signature := sha256.Sum256([]byte(r.Header.Get("Authorization")))
	return fmt.Sprintf("c3RlcD0x.%x", signature[:6])
}

// SlowReport answers a call that has to be repeated with IssuedState.
func SlowReport(r *Request) *Response {
	switch {
	case !r.Modern() || r.Body.Text("params", "requestState") == IssuedState(r):
		return RPCResult(r, Object{"content": TextContent("The report is ready.")})
	case r.Body.Has("params", "requestState"):
		return RPCError(r, http.StatusBadRequest, mcp.CodeInvalidParams, "requestState was altered")
	}
	return RPCResult(r, Object{"resultType": mcp.InputRequired, "requestState": IssuedState(r)})
}

// noSessions hides the server's sessions: each request gets one of its own.
func noSessions(r *Request, next Server) *Response {
	r.Header.Del(mcp.HeaderSession)
	if r.Method == http.MethodDelete {
		r.Method = http.MethodGet // refused with 405, after the checks that come first
	}
	revision := mcp.Revision(cmp.Or(r.Header.Get(mcp.HeaderVersion), string(mcp.Rev20250326)))
	if r.Method == http.MethodPost && r.RPCMethod() != "initialize" && !r.Modern() && !revision.Modern() {
		opening := r.Copy()
		opening.Body = Encode(Object{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": Object{
			"protocolVersion": revision, "capabilities": Object{}, "clientInfo": Object{"name": "proxy", "version": "0"},
		}})
		r.Header.Set(mcp.HeaderSession, next(opening).Header.Get(mcp.HeaderSession))
	}
	answer := next(r)
	answer.Header.Del(mcp.HeaderSession)
	return answer
}

// ExpectsAnswer is false for notifications and responses. Whatever is broken earns an error.
func ExpectsAnswer(message Body) bool {
	if batch := message.Items(); len(batch) > 0 {
		return slices.ContainsFunc(batch, ExpectsAnswer)
	}
	notification := message.Text("method") != "" && !message.Has("id")
	return message.Text("jsonrpc") != "2.0" || !notification && !message.Has("result") && !message.Has("error")
}
