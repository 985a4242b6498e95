package helper

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// FastMCP waits for $BROWSER to exit, and only then listens for the redirect.
func TestTheBrowserExitsAtOnceAndWaitsForALateListener(t *testing.T) {
	g := NewWithT(t)
	kit, err := Open()
	g.Expect(err).NotTo(HaveOccurred())
	defer kit.Close()

	codes, redirected := make(chan string, 1), make(chan struct{})
	client := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { codes <- r.FormValue("code") }))
	callback := client.Listener.Addr().String()
	g.Expect(client.Listener.Close()).To(Succeed())
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+callback+"/callback?code=late", http.StatusSeeOther)
		close(redirected)
	}))
	defer issuer.Close()

	// The output is read to its end, so the process that stays must not hold it.
	output, err := exec.CommandContext(t.Context(), kit.Browser, issuer.URL).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	g.Eventually(redirected, "30s").Should(BeClosed())
	time.Sleep(200 * time.Millisecond) // Meanwhile the browser is refused.

	client.Listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", callback)
	g.Expect(err).NotTo(HaveOccurred())
	client.Start()
	defer client.Close()
	g.Eventually(codes, "30s").Should(Receive(Equal("late")))
	g.Expect(kit.Opened()).To(ConsistOf(issuer.URL))
}

func TestTheBrowserNotesAnAddressThatIsNotHTTPAndRefusesIt(t *testing.T) {
	g := NewWithT(t)
	kit, err := Open()
	g.Expect(err).NotTo(HaveOccurred())
	defer kit.Close()
	const address = "mcpconform-inert://localhost/authorize"
	output, err := exec.CommandContext(t.Context(), kit.Browser, address).CombinedOutput()
	g.Expect(err).To(MatchError("exit status 1"))
	g.Expect(string(output)).To(ContainSubstring("want an HTTP address on this machine"))
	g.Expect(kit.Opened()).To(ConsistOf(address))
}
