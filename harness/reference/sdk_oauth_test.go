package reference_test

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/peers"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/reference"
)

// The official Go SDK knows only the URL. The test plays the person at the browser.
func TestOfficialClientGoesFromTheURLToAToolCall(t *testing.T) {
	g, program := NewWithT(t), peers.Build(t, "sdkclient")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	lab, err := reference.Open(ctx, "sqlite")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(lab.Close()).To(Succeed()) })
	server, err := lab.Start(ctx, reference.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	person, err := server.NewPerson(ctx, "base.user", "crm.user")
	g.Expect(err).NotTo(HaveOccurred())

	forms := &login.Forms{Username: person.Name, Password: person.Password, Groups: []string{"crm.user"}}
	signIn := peers.Hook(t, func(address string) (string, error) {
		visit, err := forms.Visit(ctx, login.Trip{
			URL: address, Ends: []string{login.DefaultRedirectURI}, Endpoint: server.Endpoint(), HTTP: wire.NewClient(wire.Options{}),
		})
		if err != nil {
			return "", err
		}
		if visit.Code() == "" {
			return "", errors.New(visit.String())
		}
		return visit.Query().Encode(), nil
	})

	got := peers.RunClient(t, program, "-person", signIn, "-redirect", login.DefaultRedirectURI, server.Endpoint(),
		"lead__create", `{"title":"From the Go SDK"}`, "party__list", "{}")
	g.Expect(got.Calls[0].Error).To(BeEmpty())
	g.Expect(got.Calls[0].Structured).To(HaveKeyWithValue("value", HaveKeyWithValue("title", "From the Go SDK")))
	g.Expect(got.Calls[1].Error).To(ContainSubstring("unknown tool"), "the person granted crm.user alone")
}
