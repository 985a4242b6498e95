package mcp_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
)

func TestOfALargeErrorOnlyTheBeginningIsKept(t *testing.T) {
	text, zeros := strings.Repeat(`a \u00e9`, 400_000), strings.Repeat("0,", 1_500_000)
	for _, members := range []string{
		`"message":"no ` + text + `"`,
		`"data":[` + zeros + `0],"message":"no"`,
		`"data":{"a":{"b":{"c":["` + text + `"]}}},"message":"no"`,
	} {
		client := scripted(t, mcp.Rev20251125, func(received, http.Header) (int, string) {
			return http.StatusOK, `{"jsonrpc":"2.0","error":{` + members + `,"code":-32602},"id":1}`
		})
		g := NewWithT(t)
		reply, err := client.Call(t.Context(), "ping", nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(reply.Error).To(And(HaveField("Code", mcp.CodeInvalidParams), HaveField("Message", HavePrefix("no"))))
		g.Expect(len(reply.Body)).To(BeNumerically("<", 512<<10))
	}
}
