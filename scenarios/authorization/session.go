package authorization

import (
	"fmt"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func sessions(s *suite) {
	s.each("oauth.rs.session-no-auth", "wants the token within a session too", func(p *probe) {
		client := p.openSession()
		list, end := client.Request("tools/list", nil), client.Bodiless(http.MethodDelete)
		list.Header.Del("Authorization")
		end.Header.Del("Authorization")
		if knock := p.send(client, list); knock.Admitted() {
			harness.Broken("a refusal of tools/list with a session id and no token", knock)
		}
		p.stillLists(client)
		if knock := p.send(client, end); knock.Status/100 == 2 && !p.asControl().list(client).Admitted() {
			p.stillAdmits()
			harness.Broken("a refusal of DELETE with a session id and no token", fmt.Sprintf("%d, and the session has ended", knock.Status))
		}
	})

	s.each("oauth.rs.session-owner", "keeps a session from another user", func(p *probe) {
		client, other := p.openSession(), p.session().OtherToken
		if other == "" {
			harness.Untested("pass a second user's token with --other-token-env", "this needs a second user")
		}
		request := client.Request("tools/list", nil)
		request.Header.Set("Authorization", "Bearer "+other)
		if knock := p.send(client, request); knock.Admitted() {
			harness.Broken("a 4xx for another user's token", knock)
		}
		if knock := p.asControl().knock(login.Bearer(other)); !knock.Admitted() {
			harness.Inconclusive("the second user's token gets %s even in a session of its own", knock)
		}
	})
}

// openSession opens a session in which tools/list works.
func (p *probe) openSession() *mcp.Client {
	p.guarded()
	p.token()
	client := p.target.Doors()[0].Connect(p.asControl().ctx, p.revision)
	if client.SessionID == "" {
		harness.Skipf("the server keeps no sessions")
	}
	p.stillLists(client)
	return client
}

// stillLists is the control of a session.
func (p *probe) stillLists(client *mcp.Client) {
	if knock := p.asControl().list(client); !knock.Admitted() {
		harness.Inconclusive("even a correct request gets %s", knock)
	}
}

func (p *probe) list(client *mcp.Client) login.Knock {
	return p.send(client, client.Request("tools/list", nil))
}

func (p *probe) send(client *mcp.Client, request *mcp.Request) login.Knock {
	reply := harness.Must(client.Send(p.ctx, request))
	p.conclusive(reply.Status)
	return login.Knock{Reply: reply}
}
