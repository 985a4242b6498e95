package authorization

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func clientMetadata(s *suite) {
	s.once("oauth.cimd.private-address", "fetches no client metadata from loopback", func(p *probe) {
		var refusals []*login.Visit
		for _, host := range p.documentHosts() {
			visit := p.open(p.requestAs(host.URL + "/valid"))
			if host.connections.Load() > 0 {
				harness.Broken("no connection to a loopback client_id", "one to "+host.URL)
			}
			refusals = append(refusals, p.decided(visit))
		}
		p.stillAuthorizes(p.client(), refusals...)
	})

	s.once("oauth.cimd.validated", "validates a client metadata document", func(p *probe) {
		host := p.acceptedHost("")
		p.stillAuthorizes(p.requestAs(host+"/valid").Client,
			p.expectNoCode(p.requestAs(host+"/not-json"), "a document that is not JSON"),
			p.expectNoCode(p.requestAs(host+"/other-id"), "a document whose client_id is not its URL"),
			p.expectNoCode(p.requestAs(host+"/other-redirect"), "a redirect URI that the document does not list"),
		)
	})

	s.once("oauth.consent.redirect-host", "shows where a client with a metadata document is sent", (*probe).showsRedirectHost)
}

func (p *probe) showsRedirectHost() {
	p.readsDocuments()
	var visit *login.Visit
	client := p.client()
	if strings.HasPrefix(client.ID, "https://") {
		visit = p.journey()
	} else {
		client = p.requestAs(p.acceptedHost(p.documentRemedy()) + "/hosted").Client
		client.RedirectURI = webRedirectURI
		visit = p.visit(p.session().NewRequest(p.ctx, client))
	}
	if visit.Consent == "" {
		harness.Untested(p.session().PagesRemedy(), "no consent page was seen: the request ends with %s", visit)
	}
	host := harness.Must(url.Parse(client.RedirectURI)).Hostname()
	// The document's own address does not count.
	if text := strings.ReplaceAll(visit.Consent, client.ID, ""); !strings.Contains(strings.ToLower(text), strings.ToLower(host)) {
		harness.Broken(host+" on the consent page", wire.Excerpt(visit.Consent, 300))
	}
}

func (p *probe) documentRemedy() string {
	const remedy = "pass the URL of a client's metadata document"
	return p.advice("client-id", remedy+" as --client-id", remedy+" as the client's id")
}

func (p *probe) readsDocuments() {
	if !p.discovery().Server.ReadsClientMetadata {
		harness.Skipf("the server does not support client metadata documents")
	}
}

// acceptedHost returns the address of a host from which the server takes a valid document.
func (p *probe) acceptedHost(remedy string) string {
	if p.readsDocuments(); oauth.IsLoopback(p.discovery().Server.AuthorizationEndpoint) {
		for _, host := range p.documentHosts() {
			control := p.asControl().open(p.requestAs(host.URL + "/valid"))
			if p.conclusive(control.Status()); control.Code() != "" || control.Stuck != "" && host.connections.Load() > 0 {
				return host.URL
			}
		}
	}
	harness.Untested(remedy, "the server takes no document from loopback, and the harness can serve none elsewhere")
	return ""
}

// documentHost serves client metadata documents on loopback, and counts who dials it.
type documentHost struct {
	*httptest.Server
	connections atomic.Int64
}

// documentHosts starts one host with a self-signed certificate and one with plain HTTP, which
// servers in development accept. For a remote server their addresses would name ports of its
// own machine, so it is never sent them.
func (p *probe) documentHosts() []*documentHost {
	if p.readsDocuments(); !oauth.IsLoopback(p.discovery().Server.AuthorizationEndpoint) {
		harness.Untested("check a copy of the server on this machine", "documents are served on loopback only, and the authorization server is elsewhere")
	}
	p.control()
	secure, plain := newDocumentHost(p.client().RedirectURI), newDocumentHost(p.client().RedirectURI)
	secure.StartTLS()
	plain.Start()
	ginkgo.DeferCleanup(secure.Close)
	ginkgo.DeferCleanup(plain.Close)
	return []*documentHost{secure, plain}
}

func newDocumentHost(redirectURI string) *documentHost {
	host := &documentHost{}
	host.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		id, redirect := host.URL+r.URL.Path, redirectURI
		switch strings.TrimPrefix(r.URL.Path, "/") {
		case "not-json":
			_, _ = fmt.Fprint(w, "this is not JSON")
			return
		case "other-id":
			id = host.URL + "/valid"
		case "hosted":
			redirect = webRedirectURI
		case "other-redirect":
			redirect = login.WithoutQuery(redirectURI) + "/elsewhere"
		}
		_ = json.MarshalWrite(w, oauth.ClientMetadata{
			Name: "mcpconform", RedirectURIs: []string{redirect}, AuthMethod: oauth.AuthNone,
			GrantTypes: []string{"authorization_code"}, ResponseTypes: []string{"code"},
			Extra: map[string]any{"client_id": id},
		})
	}))
	// A server that rejects the certificate is expected, and no news for the person's terminal.
	host.Config.ErrorLog = log.New(io.Discard, "", 0)
	host.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			host.connections.Add(1)
		}
	}
	return host
}

func (p *probe) requestAs(clientID string) *oauth.Request {
	client := p.discovery().ClientOf(p.target.HTTP, oauth.Registration{ID: clientID}, p.client().RedirectURI)
	return p.session().NewRequest(p.ctx, client)
}
