package consent

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
)

// slowNetwork holds one answer back until the browser gives it up. It stands in for latency,
// so that a second click falls at the same point however busy the machine is.
type slowNetwork struct {
	// passesRedirects holds the page that a form's redirect leads to, and not the redirect itself.
	passesRedirects bool
	// holding is closed when the next answer has been held.
	holding atomic.Pointer[chan struct{}]
	// forms counts the POSTs of the browser, and presses the buttons that it has pressed twice.
	forms, presses atomic.Int32
}

func (n *slowNetwork) front(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Sec-Fetch-Mode") != "navigate" {
			server.ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodPost {
			n.forms.Add(1)
		}
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		if passes := n.passesRedirects && strings.HasPrefix(answer.Header().Get("Location"), "/"); !passes {
			if held := n.holding.Swap(nil); held != nil {
				close(*held)
				<-r.Context().Done()
				return
			}
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // fails only when the browser has gone
	})
}

// impatient is a scene whose person clicks every button twice.
func (t theatre) impatient(ctx context.Context, passesRedirects bool, groups ...string) *scene {
	network := &slowNetwork{passesRedirects: passesRedirects}
	s := t.open(ctx, setting{groups: groups, front: network.front})
	s.tab.PressWith(func(click func()) {
		held := make(chan struct{})
		network.holding.Store(&held)
		click()
		Eventually(ctx, held).WithTimeout(time.Minute).Should(BeClosed())
		click()
		network.presses.Add(1)
	})
	DeferCleanup(func() {
		Expect(network.forms.Load()).To(BeNumerically(">=", 2*network.presses.Load()), "the forms that the browser has sent")
	})
	return s
}

func (t theatre) doubleClicks() {
	moments := []TableEntry{Entry("before the first answer", false), Entry("while the next page loads", true)}

	Describe("A second click", harness.Browser(), harness.Checks("obop.office.forms"), func() {
		DescribeTable("harms no security setting", func(ctx SpecContext, passesRedirects bool) {
			s := t.impatient(ctx, passesRedirects, "crm.user", "flashcards.user")
			s.enterOffice("Customize")
			s.changeSecuritySettings(ctx)
			s.tab.Follow("Agent tokens")
			s.createAndRevokeCredentials(ctx)
		}, moments)

		DescribeTable("harms no decision", func(ctx SpecContext, passesRedirects bool) {
			const address = "learner@example.com"
			s := t.impatient(ctx, passesRedirects, "crm.user")
			s.tab.Open(s.app.request(ctx, ""))
			s.tab.AskForMailedCode(address)
			Expect(s.server.Mailbox.To(address)).To(HaveLen(1))
			s.tab.EnterCode(mailedCode.FindString(s.server.Mailbox.To(address)[0].Body))
			s.tab.Deny()
			Expect(s.tab.URL()).To(ContainSubstring("error=access_denied"))

			s.connect(ctx, 30, "crm.user")
			session := s.app.session(ctx)
			lead := s.app.call(ctx, session, "lead__create", mcp.Object{"title": "Twice"}).Value.ID
			s.app.call(ctx, session, "lead__delete", mcp.Object{"id": lead})
			s.enterOffice("Review")
			s.tab.Approve()
			Expect(s.tab.Notice()).To(HavePrefix("Approved"))
			s.tab.Follow("Customize", "Connected apps")
			Expect(s.tab.Rows()).To(HaveLen(1))
			s.tab.Revoke(s.app.Name)
			Expect(s.tab.Notice()).To(Equal("The app is disconnected."))
		}, moments)
	})
}

func (s *scene) changeSecuritySettings(ctx context.Context) {
	code := s.beginTOTP(ctx)
	s.tab.Fill("Code from your authenticator app", code())
	s.tab.Submit("Turn on")
	recovery := hideAll(ctx, s.shownOnce())

	s.tab.Follow("I have saved them", "Replace the codes")
	s.tab.Fill("Current password", s.person.Password)
	s.tab.Fill("Code from your app, or a recovery code", recovery[0])
	s.tab.Submit("Make new codes")
	recovery = hideAll(ctx, s.shownOnce())

	s.tab.Follow("I have saved them", "Change password")
	s.tab.Fill("Current password", s.person.Password)
	s.person.Password += "!"
	s.tab.Fill("New password", s.person.Password)
	s.tab.Fill("Repeat it", s.person.Password)
	s.tab.Fill("Code from your app, or a recovery code", recovery[0])
	s.tab.Submit("Change password")
	Expect(s.tab.Notice()).To(HavePrefix("Your password is changed"))

	s.tab.SignOut()
	Expect(s.tab.Problem()).To(BeEmpty())
	s.tab.SignIn(s.person.Name, s.person.Password)
	s.server.Clock.Advance(30 * time.Second)
	s.tab.EnterCode(code())
	s.tab.Follow("Customize")
}

func (s *scene) createAndRevokeCredentials(ctx context.Context) {
	s.tab.Fill("Label", "Editor")
	s.tab.Tick("crm.user")
	s.tab.Submit("Create token")
	token := s.shownOnce()[0]
	Expect(s.stage.Open(ctx, product.REST, s.server, token).Call(ctx, "lead.list", nil)).To(product.BeOK())
	s.tab.Follow("I have copied it")
	s.tab.Fill("Name for a new key", "Tutor")
	s.tab.Submit("Create key")
	s.shownOnce()
	s.tab.Follow("I have copied it")
	Expect(s.tab.Rows()).To(HaveExactElements(HavePrefix("Editor"), HavePrefix("Tutor")))
	s.tab.Revoke("Editor")
	Expect(s.tab.Notice()).To(Equal("The token is revoked."))
}

// shownOnce returns the page's secrets, which a reload must not lose or replace.
func (s *scene) shownOnce() []string {
	secrets := s.tab.Secrets()
	Expect(secrets).NotTo(BeEmpty(), s.tab.Problem())
	s.tab.Reload()
	Expect(slices.Equal(s.tab.Secrets(), secrets)).To(BeTrue(), "the same secrets after a reload")
	return secrets
}
