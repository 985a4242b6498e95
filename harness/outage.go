package harness

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// outage is a cause that stops many checks. Reports state it once, under its name. It wraps
// nothing, since the scenarios that repeat it have not waited themselves.
type outage struct {
	name, reason, remedy string
}

func (o *outage) Error() string { return o.reason }

func (o *outage) verdict(rule catalogue.Requirement) report.Result {
	return verdict.Outage(rule, o.name, o.reason, o.remedy)
}

const (
	stoppedServing = "The server stopped serving during the run"
	readItsLog     = "Read the server's log. A request of this check, or of the one before, may have brought it down."
)

// Serving ends the scenario as an error if an ordinary request did not reach the server's own code.
func Serving(reply *mcp.Reply) {
	if stopped := turnedAway(reply); stopped != nil {
		Try(stopped)
	}
}

// turnedAway is nil unless a request of a kind that was served before now gets 401, or a gateway's error.
func turnedAway(reply *mcp.Reply) *outage {
	switch {
	case reply.Status == http.StatusUnauthorized:
		return &outage{
			"The server stopped accepting the run's credentials", "an ordinary request got " + reply.String(),
			"The token may have expired or been revoked. Use one that lasts longer; or use --login, which renews it.",
		}
	case gatewayStatus(reply.Status):
		return &outage{stoppedServing, "an ordinary request got " + reply.String(), readItsLog}
	}
	return nil
}

func gatewayStatus(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// unanswered names the error of a first handshake that got no answer.
func unanswered(err error) *outage {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	name, remedy := "The server gave no usable answer", "Read the server's log."
	switch {
	case errors.Is(err, mcp.ErrExited):
		name, remedy = "The server exited", "Start the command by hand, in this folder and with these variables, and read its output."
	case errors.Is(err, wire.ErrTimeout):
		name = "The server does not answer"
		remedy = "Check that it is an MCP server on this transport. If it is slow to start, raise the time limit with --timeout."
	case unknownHost:
		name, remedy = "The server's name is not known", "Check the host in the address."
	case untrusted:
		name, remedy = "The server's certificate is not trusted", "Check its names and dates. Name a private authority with --ca."
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		name, remedy = "The server does not speak TLS", "Try the address with http://."
	case isNetwork && network.Op == "dial":
		name, remedy = "Nothing listens at the address", "Start the server, and check the host and the port."
	}
	return &outage{name, err.Error(), remedy}
}

// obstacle names a refusal of the first handshake that is not about the revision, and is nil for any other.
func obstacle(refused *mcp.RefusedError) *outage {
	reason := refused.Error()
	switch status := refused.Reply.Status; {
	case status == http.StatusUnauthorized:
		return &outage{"The server wants a valid token", reason, "Check that the token is current and meant for this server. " +
			"Give one with --token-env. Sign in with --login."}
	case status == http.StatusForbidden, status == http.StatusMisdirectedRequest:
		return &outage{"The server forbids the handshake", reason, "The token may lack a scope, a guard may not admit this Host " +
			"(a proxy's public name must be on its list), or a bot filter stands in front."}
	case status/100 == 3:
		location := wire.Excerpt(refused.Reply.Header.Get("Location"), 200)
		return &outage{"The address redirects", reason + ", which leads to " + location, "If that is the MCP endpoint, check it directly."}
	case gatewayStatus(status):
		return &outage{"The server is unavailable", reason, "Check that the server behind the proxy is running."}
	}
	return nil
}

// noRevision names what stands at an address, or behind a command, that refuses every handshake.
func (d *Door) noRevision(ctx context.Context) error {
	if d.down != nil {
		return d.down
	}
	_, err := d.open(ctx, mcp.Rev20251125)
	unspoken, isUnspoken := errors.AsType[*unspokenError](err)
	if !isUnspoken {
		return err
	}
	refused, _ := unspoken.refusal()
	_, repeated := d.OnlyHandshake(ctx)
	var agreed mcp.Server
	spoken := fmt.Sprintf("The checks cover the revisions from %s on.", mcp.Rev20250326)
	switch reason := refused.Error(); {
	case repeated != nil:
		d.down = &outage{
			"The server accepted only the first initialize", "the same request now gets " + repeated.String(),
			"Make a new transport object for each session, or for each request if there are no sessions. Then restart the server.",
		}
	case refused.Reply.Decode(&agreed) == nil && agreed.ProtocolVersion != "":
		d.down = &outage{"The server speaks another revision of MCP", "it agrees only to " + string(agreed.ProtocolVersion), spoken}
	case d.Transport == HTTP && d.announcesEndpoint(ctx):
		d.down = &outage{
			"The server uses the old HTTP+SSE transport", "GET opens a stream with an endpoint event, and " + reason,
			"Streamable HTTP replaced it in 2025-03-26. Check the server's endpoint for that, often /mcp, or add one.",
		}
	case d.Transport == HTTP && refused.Reply.Error == nil && refused.Reply.Status < http.StatusInternalServerError:
		d.down = &outage{"The address is no MCP endpoint", reason, "Check the path, which is often /mcp."}
	case d.Transport == HTTP:
		const used = "A server with one transport object for all clients refuses each after the first. "
		d.down = &outage{"The server refuses the handshake", reason, "Read the server's log. " + used + spoken}
	default:
		d.down = &outage{"The server refuses the handshake", reason, "Read the server's log. " + spoken}
	}
	return d.down
}

// announcesEndpoint looks for the event with which a server of 2024-11-05 opens its stream.
func (d *Door) announcesEndpoint(ctx context.Context) bool {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Second, wire.ErrHungUp)
	defer cancel()
	header := http.Header{"Accept": {"text/event-stream"}}
	if token, _ := d.target.bearer(ctx); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	res, err := wire.Open(ctx, d.target.HTTP, wire.Request{URL: d.target.URL, Header: header})
	if err != nil {
		return false
	}
	defer func() { _ = res.Body.Close() }()
	if !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		return false
	}
	for lines := bufio.NewScanner(res.Body); lines.Scan(); {
		if event, named := strings.CutPrefix(lines.Text(), "event:"); named {
			return strings.TrimSpace(event) == "endpoint"
		}
	}
	return false
}
