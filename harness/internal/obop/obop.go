// Package obop runs the reference server in this process, and plays the person at its pages. It
// needs neither Docker nor a browser, so that the sandbox brings neither to those who import it.
package obop

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/mcpconform/server"
)

// Config is the reference server's configuration.
type Config = server.Config

// NewSecretKey returns a key for Config.
func NewSecretKey() string {
	var key [32]byte
	_, _ = rand.Read(key[:]) // documented never to fail
	return hex.EncodeToString(key[:])
}

// Lenient lifts the defaults that would make scenarios depend on each other, since all come
// from one address, or make every administrator enrol a second factor first. Passwords are hashed
// in 64 KiB, since the full cost would be half of a run's time.
func Lenient(databaseURL, secretKey string) Config {
	config := server.DefaultConfig()
	config.DatabaseURL, config.SecretKey = databaseURL, secretKey
	config.RequireMFAForAdmins, config.OAuthRateLimits, config.Mail.RateLimits = false, false, false
	config.PasswordMemoryKiB = 64
	return config
}

// Listen serves on a loopback port, or with 0 on a free one. The address is http://localhost:PORT,
// since passkeys refuse an IP address.
func Listen(ctx context.Context, port uint16, handler http.Handler, log slog.Handler) (address string, stop func() error, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return "", nil, err
	}
	web := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(log, slog.LevelError)}
	go func() { _ = web.Serve(listener) }() // ends with ErrServerClosed
	return "http://" + strings.Replace(listener.Addr().String(), "127.0.0.1", "localhost", 1), web.Close, nil
}

// Demo is a server with the sample records and one person, on a SQLite file of its own.
type Demo struct {
	*server.Server
	Clock  Clock
	Person Person

	folder string
}

// StartDemo starts one whose person holds the groups. It keeps no log and sends no mail.
func StartDemo(ctx context.Context, groups []string, configure func(*Config)) (_ *Demo, err error) {
	d := &Demo{Person: Person{Name: "person1", Password: rand.Text()}}
	if d.folder, err = os.MkdirTemp("", "mcpconform-sandbox-"); err != nil {
		return nil, err
	}
	config := Lenient("sqlite://"+filepath.Join(d.folder, "obop.db"), NewSecretKey())
	config.Clock, config.Logger = d.Clock.Now, slog.New(slog.DiscardHandler)
	configure(&config)
	// The server outlives the call that starts it.
	if d.Server, err = server.New(context.WithoutCancel(ctx), config); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the reference server: %w", err), os.RemoveAll(d.folder))
	}
	if err = d.LoadDemo(ctx); err == nil {
		err = d.CreateAccount(ctx, server.Account{Name: d.Person.Name, Groups: groups, Password: d.Person.Password})
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close stops the server and removes its database.
func (d *Demo) Close() error { return errors.Join(d.Server.Close(), os.RemoveAll(d.folder)) }
