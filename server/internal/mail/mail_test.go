//go:debug x509usefallbackroots=1

package mail

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	gomail "github.com/wneessen/go-mail"
)

// inbox is an SMTP session that takes mail from one user.
type inbox struct {
	received chan string
	envelope string
	conn     *smtp.Conn
	needsTLS bool
}

// AuthMechanisms names one that does not work, as relays with hashed passwords do.
func (*inbox) AuthMechanisms() []string { return []string{"CRAM-MD5", sasl.Plain} }

func (i *inbox) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != sasl.Plain {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	return sasl.NewPlainServer(func(_, user, password string) error {
		if user == "later" {
			return &smtp.SMTPError{Code: 454, Message: "Temporary authentication failure"}
		}
		if i.envelope = user; password != "p@ss" {
			return errors.New("wrong password")
		}
		return nil
	}), nil
}

func (i *inbox) Mail(from string, _ *smtp.MailOptions) error {
	if _, encrypted := i.conn.TLSConnectionState(); i.needsTLS && !encrypted {
		return &smtp.SMTPError{Code: 530, Message: "Must issue a STARTTLS command first"}
	}
	i.envelope += " from " + from
	return nil
}

func (i *inbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	i.envelope += " to " + to
	return nil
}

func (i *inbox) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	if _, encrypted := i.conn.TLSConnectionState(); encrypted {
		i.envelope += " over TLS"
	}
	i.received <- i.envelope + "\n" + string(text)
	return err
}

// Reset follows the acceptance of a mail. After one for hasty@, the server hangs up.
func (i *inbox) Reset() {
	if strings.Contains(i.envelope, "hasty@") {
		_ = i.conn.Conn().Close()
	}
}

func (*inbox) Logout() error { return nil }

// trusted has a certificate for 127.0.0.1 and example.com, which becomes this process's only root.
var trusted = sync.OnceValue(func() *tls.Config {
	owner := httptest.NewTLSServer(nil)
	defer owner.Close()
	roots := x509.NewCertPool()
	roots.AddCert(owner.Certificate())
	x509.SetFallbackRoots(roots)
	return &tls.Config{Certificates: owner.TLS.Certificates}
})

// startServer offers "plain" text, "starttls", "only starttls" or "tls".
func startServer(t *testing.T, security string) (address string, received chan string) {
	received = make(chan string, 1)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return &inbox{received: received, conn: conn, needsTLS: security == "only starttls"}, nil
	}))
	server.AllowInsecureAuth = security == "plain"
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	switch config := trusted(); security {
	case "tls":
		listener = tls.NewListener(listener, config)
	case "starttls", "only starttls":
		server.TLSConfig = config
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String(), received
}

func wantAll(t *testing.T, text string, parts ...string) {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

func TestSMTP(t *testing.T) {
	address, received := startServer(t, "plain")
	send := func(scheme, password string) error {
		sender, err := SMTP(fmt.Sprintf("%s://obop:%s@%s", scheme, password, address), "Cards <cards@example.com>", time.Now)
		if err != nil {
			t.Fatal(err)
		}
		return sender(t.Context(), "learner@example.com", "Your code", "It is 01234567\n")
	}
	if err := send("smtp", "p%40ss"); err != nil {
		t.Fatal(err)
	}
	wantAll(t, <-received, "obop from cards@example.com to learner@example.com", "Subject: Your code", "It is 01234567")

	if err := send("smtp", "hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a wrong password gives %v", err)
	}
	if err := send("smtps", "p%40ss"); err == nil {
		t.Error("smtps sent a mail without TLS")
	}
}

func TestSMTPS(t *testing.T) {
	address, received := startServer(t, "tls")
	send, err := SMTP("smtps://obop:p%40ss@"+address, "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	if err := send(t.Context(), "learner@example.com", "Your code", ""); err != nil {
		t.Fatal(err)
	}
	wantAll(t, <-received, "obop from obop@localhost to learner@example.com over TLS")
}

func TestALocalRelayMayOfferAUTHOnlyAfterSTARTTLS(t *testing.T) {
	address, received := startServer(t, "starttls")
	// Its certificate does not have this name.
	send, err := SMTP("smtp://obop:p%40ss@"+strings.Replace(address, "127.0.0.1", "localhost", 1), "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	if err := send(t.Context(), "learner@example.com", "Your code", ""); err != nil {
		t.Fatal(err)
	}
	wantAll(t, <-received, "obop from obop@localhost to learner@example.com over TLS")
}

func TestWithoutALoginALocalRelayGetsSTARTTLSOnlyIfItDemandsIt(t *testing.T) {
	for security, end := range map[string]string{"starttls": "\n", "only starttls": " over TLS\n"} {
		address, received := startServer(t, security)
		send, err := SMTP("smtp://"+strings.Replace(address, "127.0.0.1", "localhost", 1), "", time.Now)
		if err != nil {
			t.Fatal(err)
		}
		if err := send(t.Context(), "learner@example.com", "Your code", ""); err != nil {
			t.Fatal(err)
		}
		wantAll(t, <-received, "to learner@example.com"+end)
	}
}

// withoutCertificate relays to a plain server, adds STARTTLS to its offers, and refuses that. It serves
// one connection at a time.
func withoutCertificate(t *testing.T, upstream string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	answers := strings.NewReplacer("250-PIPELINING", "250-STARTTLS", "502 5.5.1 TLS not supported", "454 4.7.0 TLS not available")
	replace := func(to, from net.Conn) {
		defer to.Close()
		for lines := bufio.NewScanner(from); lines.Scan(); {
			_, _ = io.WriteString(to, answers.Replace(lines.Text())+"\r\n")
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := new(net.Dialer).DialContext(t.Context(), "tcp", upstream); err == nil {
				go replace(client, server)
				_, _ = io.Copy(server, client)
			}
		}
	}()
	return listener.Addr().String()
}

func TestALocalRelayMayRefuseTheSTARTTLSThatItOffers(t *testing.T) {
	address, received := startServer(t, "plain")
	address = strings.Replace(withoutCertificate(t, address), "127.0.0.1", "LocalHost", 1)
	send, err := SMTP("smtp://obop:p%40ss@"+address, "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	if err := send(t.Context(), "learner@example.com", "Your code", ""); err != nil {
		t.Fatal(err)
	}
	wantAll(t, <-received, "obop from obop@localhost to learner@example.com\n")
}

func TestASecondTryDoesNotHideWhyTheFirstFailed(t *testing.T) {
	address, _ := startServer(t, "starttls")
	send, err := SMTP("smtp://later:p%40ss@"+address, "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, fmt.Sprint(send(t.Context(), "learner@example.com", "Your code", "")), "Temporary authentication failure")
}

func TestAnotherHostMustOfferSTARTTLSUnderItsName(t *testing.T) {
	for _, c := range []struct{ host, security, refusal string }{
		{"example.com", "starttls", ""}, {"example.com", "plain", "STARTTLS"}, {"other.test", "starttls", "certificate"},
	} {
		address, received := startServer(t, c.security)
		host, options, err := smtpOptions("smtp://obop:p%40ss@" + c.host)
		if err != nil {
			t.Fatal(err)
		}
		toLoopback := gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		})
		send, err := composing("", time.Now, relay(host, append(options, toLoopback)))
		if err != nil {
			t.Fatal(err)
		}
		switch err := send(t.Context(), "learner@example.com", "Your code", ""); {
		case err == nil && c.refusal == "":
			wantAll(t, <-received, "obop from obop@localhost to learner@example.com over TLS")
		case err == nil || c.refusal == "" || !strings.Contains(err.Error(), c.refusal):
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestAcceptedMailIsSentThoughTheServerHangsUp(t *testing.T) {
	address, received := startServer(t, "plain")
	send, err := SMTP("smtp://"+address, "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	if err := send(t.Context(), "hasty@example.com", "Your code", ""); err != nil {
		t.Fatal(err)
	}
	wantAll(t, <-received, "to hasty@example.com")
}

func TestBadSettingsAreRefusedWithoutThePassword(t *testing.T) {
	for _, address := range []string{"localhost:25", "http://u:hunter2@localhost:25", "smtp://u:hunter2@", "smtp://u:hunter2@localhost:99999", "smtp://u:hunter2/x@localhost"} {
		if _, err := SMTP(address, "", time.Now); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", address, err)
		}
	}
	if _, err := Folder(t.TempDir(), "nobody", time.Now); err == nil {
		t.Error("a sender without a domain is accepted")
	}
}

func TestFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mail")
	send, err := Folder(dir, "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	if err := send(t.Context(), "learner@example.com", "Your code", "It is 01234567\n"); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.eml"))
	if len(files) != 1 {
		t.Fatalf("the folder holds %v", files)
	}
	text, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, string(text), "To: <learner@example.com>", "It is 01234567")
}
