package login_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/browser"
	"example.com/mcpconform/harness/login"
)

// oddPages asks for the name, then the password, then a tenant, then consent, and remembers the person.
type oddPages struct {
	callback string

	mu     sync.Mutex
	posted []url.Values
	// last is the latest request that posted a form.
	last *http.Request
}

func (o *oddPages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	if r.Method == http.MethodPost && r.ParseForm() == nil {
		o.mu.Lock()
		o.posted, o.last = append(o.posted, r.PostForm), r
		o.mu.Unlock()
	}
	form := func(action, controls string) {
		fmt.Fprintf(w, `<form method=post action=%q>%s</form>`, action, controls)
	}
	_, unknown := r.Cookie("person")
	switch r.URL.Path {
	case "/authorize":
		if unknown == nil {
			http.Redirect(w, r, "/consent", http.StatusFound)
			return
		}
		fmt.Fprint(w, `<button>Continue with Elsewhere</button>`)
		form("/name", `<input type=email name=who><button>Next</button>`)
	case "/name":
		form("/password", `<input type=password name=word><button>Next</button>`)
	case "/password":
		http.SetCookie(w, &http.Cookie{Name: "person", Value: "known"})
		form("/consent", `<input id=tenant name=tenant><input type=checkbox id=terms name=terms><button>Onward</button>`)
	case "/consent":
		form("/decision", `<button name=answer value=no>Deny</button><button name=answer value=yes>Approve access</button>`)
	case "/decision":
		http.Redirect(w, r, o.callback+"?code=issued", http.StatusSeeOther)
	case "/scopes":
		http.SetCookie(w, &http.Cookie{Name: "site", Value: "same", SameSite: http.SameSiteLaxMode})
		form("/decision?flow=a-value-of-the-servers-own", `<p>Back to client.example</p>
			<input type=hidden name=csrf value=x><input type=hidden name=challenge value=the-client-chose-this-one>
			<input type=checkbox name=scope value=admin><input type=checkbox name=scope value=read>
			<label><input type=checkbox name=long> offline_access</label><button name=action value=yes>Allow</button>`)
	case "/leak":
		form(r.URL.Query().Get("to"), `<input name=user><input type=password name=word><button>Sign in</button>`)
	default:
		http.Error(w, "no such client", http.StatusBadRequest)
	}
}

func TestBrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("needs Chromium")
	}
	var dialled atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { dialled.Add(1) }))
	defer other.Close()
	pages := &oddPages{callback: other.URL + "/callback"}
	server := httptest.NewServer(pages)
	defer server.Close()
	agent := &login.Browser{Username: "someone@example.com", Password: "open sesame", Steps: login.Steps{Steps: []login.Step{
		{Fill: "#tenant", Value: "acme"}, {Check: "#terms"}, {Click: "text=Onward"},
	}}}
	defer agent.Close()
	g := NewWithT(t)
	forge := false
	visit := func(path string) *login.Visit {
		visit, err := agent.Visit(t.Context(), login.Trip{
			URL: server.URL + path, Ends: []string{pages.callback}, Endpoint: server.URL, HTTP: wire.NewClient(wire.Options{}), Forge: forge,
		})
		if errors.Is(err, browser.ErrMissing) && os.Getenv("CI") == "" {
			t.Skip(err)
		}
		g.Expect(err).NotTo(HaveOccurred())
		return visit
	}

	g.Expect(visit("/authorize").Code()).To(Equal("issued"))
	g.Expect(visit("/authorize").Code()).To(Equal("issued"))
	g.Expect(pages.posted).To(Equal([]url.Values{
		{"who": {"someone@example.com"}}, {"word": {"open sesame"}}, {"tenant": {"acme"}, "terms": {"on"}},
		{"answer": {"yes"}}, {"answer": {"yes"}},
	}), "the second visit needs no password")

	const scoped = "/scopes?scope=read+offline_access&code_challenge=the-client-chose-this-one"
	g.Expect(visit(scoped).Consent).To(ContainSubstring("Back to client.example"))
	sent := url.Values{"csrf": {"x"}, "challenge": {"the-client-chose-this-one"}, "scope": {"read"}, "long": {"on"}, "action": {"yes"}}
	g.Expect(pages.last.PostForm).To(Equal(sent), "the scopes that were asked for are ticked")
	g.Expect(pages.last.Header.Get("Cookie")).To(ContainSubstring("site=same"))

	forge = true
	forged := visit(scoped)
	g.Expect(forged.Forged).To(Equal(server.URL + "/decision"))
	g.Expect(forged.Code()).To(Equal("issued"))
	sent.Del("csrf")
	g.Expect(pages.last.PostForm).To(Equal(sent))
	g.Expect(pages.last.Header.Get("Sec-Fetch-Site")).To(Equal("cross-site"))
	g.Expect(pages.last.Header.Get("Cookie")).NotTo(ContainSubstring("site=same"))
	forge = false

	refused := visit("/refuse")
	g.Expect(refused.Status()).To(Equal(http.StatusBadRequest))
	g.Expect(refused.Stuck).To(BeEmpty())

	g.Expect(visit("/leak?to=" + other.URL).Stuck).To(ContainSubstring(other.URL + " asks for credentials"))
	g.Expect(dialled.Load()).To(BeZero(), "neither the redirect URI nor the foreign form is ever requested")
}
