package faults

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// route is a place that reads a body of up to limit bytes. Only the first two need a token.
type route struct {
	path, mediaType string
	limit           int
}

var routes = []route{
	{"/mcp", "application/json", mib},
	{"/api/lead/bulk_create", "application/json", 2 * mib},
	{"/api/auth/login", "application/json", 16 * kib},
	{"/api/agent/send-code", "application/json", 16 * kib},
	{"/oauth/register", "application/json", 16 * kib},
	{"/oauth/token", "application/x-www-form-urlencoded", 16 * kib},
}

// head begins a request whose body has size bytes, or comes in chunks if that is negative.
func (f flooded) head(to route, size int) string {
	length := fmt.Sprint("Content-Length: ", size)
	if size < 0 {
		length = "Transfer-Encoding: chunked"
	}
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\n%s\r\n\r\n",
		to.path, f.tokens[0], to.mediaType, length)
}

// send writes on a new connection for as long as the server reads, and at most for patience.
func (f flooded) send(ctx context.Context, patience time.Duration, parts ...string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", f.addr)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// What the server leaves unread must not pile up in the kernel.
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(64 * kib)
	}
	_ = conn.SetWriteDeadline(time.Now().Add(patience))
	for _, part := range parts {
		if _, err := io.Copy(conn, io.LimitReader(strings.NewReader(part), int64(len(part)))); err != nil {
			break
		}
	}
	return conn, nil //nolint:nilerr // Refusing to read on is the server's right.
}

// statuses sends n requests at once, and counts the answers of each status.
func (f flooded) statuses(ctx context.Context, n int, request func(i int) []string) map[int]int {
	ctx, hangUp := context.WithTimeout(ctx, 2*wire.DefaultTimeout)
	defer hangUp()
	counts := map[int]int{}
	for _, status := range harness.Together(n, func(i int) (int, error) {
		conn, err := f.send(ctx, wire.DefaultTimeout, request(i)...)
		if err != nil {
			return 0, err
		}
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return 0, err
		}
		return answer.StatusCode, answer.Body.Close()
	}) {
		counts[status]++
	}
	return counts
}

// slowSenders stall just before the end of their headers or of their body.
func (f flooded) slowSenders(ctx context.Context) {
	stalling, hangUp := context.WithCancel(ctx)
	defer hangUp()
	filler := strings.Repeat("x", 2*mib)
	const patience = time.Second
	harness.Together(600, func(i int) (net.Conn, error) {
		to := routes[i%len(routes)]
		if i/len(routes)%2 == 0 {
			return f.send(stalling, patience, f.head(to, to.limit), filler[:to.limit-1])
		}
		return f.send(stalling, patience, f.head(to, -1), fmt.Sprintf("%x\r\n", len(filler)), filler[:len(filler)-1])
	})
	f.expectServing(ctx, kib)
	harness.Together(4000, func(int) (net.Conn, error) {
		return f.send(stalling, patience, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nCookie: ", filler[:60*kib])
	})
	f.expectServing(ctx, kib)
}

func (f flooded) hugeBodies(ctx context.Context) {
	body := strings.Repeat("x", 50*mib)
	Expect(f.statuses(ctx, 2*len(routes), func(i int) []string {
		if i%2 == 0 {
			return []string{f.head(routes[i/2], len(body)), body}
		}
		return []string{f.head(routes[i/2], -1), fmt.Sprintf("%x\r\n", len(body)), body, "\r\n0\r\n\r\n"}
	})).To(Equal(map[int]int{http.StatusRequestEntityTooLarge: 2 * len(routes)}))

	// Only a token earns the room for a large body.
	open, body := routes[2:], body[:65*kib]
	Expect(f.statuses(ctx, len(open), func(i int) []string { return []string{f.head(open[i], len(body)), body} })).
		To(Equal(map[int]int{http.StatusRequestEntityTooLarge: len(open)}))
}

func (f flooded) deepJSON(ctx context.Context) {
	const depth, requests = 100_000, 100
	bodies := []string{
		strings.Repeat("[", depth) + strings.Repeat("]", depth),
		strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth),
	}
	Expect(f.statuses(ctx, requests, func(i int) []string {
		return []string{f.head(routes[i/2%2], len(bodies[i%2])), bodies[i%2]}
	})).To(haveOnly(http.StatusBadRequest, http.StatusServiceUnavailable))
}

// fullBodies are made of the smallest values, which take the most room when parsed.
func (f flooded) fullBodies(ctx context.Context) {
	var names strings.Builder
	for i := 0; names.Len() < 2*mib-100; i++ {
		fmt.Fprintf(&names, `"%x":0,`, i)
	}
	bodies := []string{`{"rows":[` + strings.Repeat("{},", 2*mib/3-10) + "{}]}", `{"rows":[{` + names.String() + `"":0}]}`}
	Expect(f.statuses(ctx, 8, func(i int) []string { return []string{f.head(routes[1], len(bodies[i%2])), bodies[i%2]} })).
		To(haveOnly(http.StatusBadRequest, http.StatusServiceUnavailable))
}

// unreadAnswers asks 60 times for 15 MiB of records, and reads only the status.
func (f flooded) unreadAnswers(ctx context.Context) {
	ctx, hangUp := context.WithTimeout(ctx, 2*wire.DefaultTimeout)
	defer hangUp()
	ask := func(command, input string) (int, error) {
		conn, err := f.send(ctx, wire.DefaultTimeout, f.head(route{path: "/api/lead/" + command, mediaType: "application/json"}, len(input)), input)
		if err != nil {
			return 0, err
		}
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // Closing would read it.
		if err != nil {
			return 0, err
		}
		return answer.StatusCode, nil
	}
	large := `{"rows":[{"title":"` + strings.Repeat("x", mib) + `","expected_revenue_minor":1}]}`
	for range 15 {
		Expect(ask("bulk_create", large)).To(Equal(http.StatusOK))
	}
	const query = `{"filter":[{"field":"expected_revenue_minor","op":"eq","value":1}]}`
	Expect(harness.Together(60, func(int) (int, error) { return ask("list", query) })).
		To(And(ContainElement(http.StatusOK), HaveEach(BeElementOf(http.StatusOK, http.StatusServiceUnavailable))))
	f.expectServing(ctx, kib)
}

func (f flooded) abandonedSessions(ctx context.Context) {
	const workers, each = 8, 25
	clients := harness.Together(workers, func(worker int) (last *mcp.Client, err error) {
		for i := worker; err == nil && i < each*len(f.tokens); i += workers {
			if last, err = mcp.Dial(f.Config(f.server, f.tokens[i/each])); err == nil {
				// The report would otherwise have 5,000 ids to redact.
				_, err = last.Initialize(wire.WithLog(ctx, &wire.Log{}), mcp.Rev20251125)
			}
		}
		return last, err
	})
	for _, client := range clients {
		Expect((&product.Caller{MCP: client}).Call(ctx, "lead.list", mcp.Object{"limit": 1})).To(product.BeOK())
	}
}

func (f flooded) signIns(ctx context.Context) {
	Expect(f.statuses(ctx, 50, func(i int) []string {
		// Each name differs, or its lockout would spare the server the hashing.
		body := fmt.Sprintf(`{"username":"stranger%d","password":"not the password"}`, i)
		return []string{f.head(routes[2], len(body)), body}
	})).To(haveOnly(http.StatusUnauthorized, http.StatusServiceUnavailable))
}

// haveOnly matches counts of statuses in which some requests were answered, and the rest put off.
func haveOnly(answered, putOff int) OmegaMatcher {
	return harness.Want(fmt.Sprintf("some %d, and otherwise only %d", answered, putOff), func(counts map[int]int) bool {
		return counts[answered] > 0 && len(counts) == 1+min(counts[putOff], 1)
	})
}
