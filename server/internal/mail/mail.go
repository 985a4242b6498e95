// Package mail sends plain-text mail through an SMTP server, or writes it to a folder.
package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/netip"
	"net/textproto"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"example.com/mcpconform/server/internal/writable"
)

const (
	defaultFrom = "obop@localhost"
	timeout     = 15 * time.Second
)

// Sender delivers one mail.
type Sender = func(ctx context.Context, to, subject, body string) error

// SMTP returns a sender for smtps://USER:PASSWORD@HOST:PORT, or for smtp://…, which must
// offer STARTTLS unless the host is this machine.
func SMTP(address, from string, now func() time.Time) (Sender, error) {
	host, options, err := smtpOptions(address)
	if err != nil {
		return nil, err
	}
	return composing(from, now, relay(host, options))
}

func relay(host string, options []gomail.Option) func(context.Context, *gomail.Msg) error {
	return func(ctx context.Context, message *gomail.Msg) error {
		client, err := gomail.NewClient(host, options...)
		if err != nil {
			return err
		}
		if client.TLSPolicy() == gomail.TLSMandatory.String() {
			err = client.DialAndSendWithContext(ctx, message)
		} else {
			err = sendLocally(ctx, client, message)
		}
		// A server may hang up once it has accepted the mail, which then arrives all the same.
		if message.IsDelivered() {
			return nil
		}
		return err
	}
}

// sendLocally tries again if a relay on this machine demands STARTTLS, or offers it and then
// refuses it, as one without a certificate does (RFC 3207 §4).
func sendLocally(ctx context.Context, client *gomail.Client, message *gomail.Msg) error {
	const tlsNotAvailable, tlsRequired = 454, 530
	plain := client.TLSPolicy() == gomail.NoTLS.String()
	err := sendAndHangUp(ctx, client, message)
	if reply, refused := errors.AsType[*gomail.SendError](err); refused && plain && reply.ErrorCode() == tlsRequired {
		client.SetTLSPolicy(gomail.TLSOpportunistic)
	} else if reply, refused := errors.AsType[*textproto.Error](err); refused && !plain && reply.Code == tlsNotAvailable {
		client.SetTLSPolicy(gomail.NoTLS)
	} else {
		return err
	}
	return errors.Join(err, sendAndHangUp(ctx, client, message))
}

// sendAndHangUp closes the connection that gomail leaves open when STARTTLS or the login fails.
// It dials without TLS, so it is not for smtps.
func sendAndHangUp(ctx context.Context, client *gomail.Client, message *gomail.Msg) error {
	var conn net.Conn
	err := gomail.WithDialContextFunc(func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return conn, err
	})(client)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if conn != nil {
		_ = conn.Close()
	}
	return err
}

func smtpOptions(address string) (host string, options []gomail.Option, err error) {
	// The URL is not repeated: it may hold a password.
	malformed := errors.New("OBOP_SMTP_URL must be smtp://USER:PASSWORD@HOST:PORT or smtps://…, with special characters percent-encoded")
	server, err := url.Parse(address)
	if err != nil || server.Hostname() == "" || len(server.Path) > 1 || server.RawQuery != "" || server.Fragment != "" {
		return "", nil, malformed
	}
	host = strings.ToLower(server.Hostname())
	usualPort := map[string]string{"smtp": "587", "smtps": "465"}[server.Scheme]
	port, err := strconv.ParseUint(cmp.Or(server.Port(), usualPort), 10, 16)
	if err != nil || port == 0 || usualPort == "" {
		return "", nil, malformed
	}
	options = []gomail.Option{gomail.WithPort(int(port)), gomail.WithTimeout(timeout)}
	user := server.User.Username()
	ip, _ := netip.ParseAddr(host)
	local := host == "localhost" || ip.IsLoopback()
	// A local relay seldom has a certificate for localhost.
	unverified := gomail.WithTLSConfig(&tls.Config{InsecureSkipVerify: true}) //nolint:gosec // Plain text would do on loopback.
	switch {
	case server.Scheme == "smtps":
		options = append(options, gomail.WithSSL(), gomail.WithTLSPolicy(gomail.TLSMandatory))
	case !local:
		options = append(options, gomail.WithTLSPolicy(gomail.TLSMandatory))
	case user == "":
		options = append(options, gomail.WithTLSPolicy(gomail.NoTLS), unverified)
	default:
		// A local relay may offer AUTH only after STARTTLS.
		options = append(options, gomail.WithTLSPolicy(gomail.TLSOpportunistic), unverified)
	}
	if user != "" {
		// The connection is encrypted or local by now, so the password itself is sent where the relay
		// takes it. Relays advertise mechanisms such as CRAM-MD5 that their hashed passwords cannot serve.
		login := gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc)
		password, _ := server.User.Password()
		options = append(options, login, gomail.WithUsername(user), gomail.WithPassword(password))
	}
	return host, options, nil
}

// Folder returns a sender that writes each mail to a file that only its owner can read.
// The files' names sort by time.
func Folder(dir, from string, now func() time.Time) (Sender, error) {
	if err := writable.Folder(dir); err != nil {
		return nil, fmt.Errorf("OBOP_MAIL_DIR: %w", err)
	}
	return composing(from, now, func(_ context.Context, message *gomail.Msg) error {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		file, err := os.CreateTemp(dir, now().UTC().Format("20060102T150405.000")+"-*.eml")
		if err != nil {
			return err
		}
		_, err = message.WriteTo(file)
		return errors.Join(err, file.Close())
	})
}

func composing(from string, now func() time.Time, deliver func(context.Context, *gomail.Msg) error) (Sender, error) {
	from = cmp.Or(from, defaultFrom)
	if _, err := netmail.ParseAddress(from); err != nil {
		return nil, fmt.Errorf("OBOP_MAIL_FROM must be an address such as cards@example.com, not %q", from)
	}
	return func(ctx context.Context, to, subject, body string) error {
		message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
		if err := errors.Join(message.From(from), message.To(to)); err != nil {
			return fmt.Errorf("addressing a mail: %w", err)
		}
		message.Subject(subject)
		message.SetDateWithValue(now())
		message.SetBodyString(gomail.TypeTextPlain, body)
		if err := deliver(ctx, message); err != nil {
			return fmt.Errorf("sending a mail: %w", err)
		}
		return nil
	}, nil
}
