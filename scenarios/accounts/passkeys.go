package accounts

import (
	"context"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/rest"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

// addPasskey registers a person's first factor, and returns it with its id.
func (d desk) addPasskey(ctx context.Context, person reference.Person) (*device, string) {
	key := newDevice(d.URL)
	options := d.post(ctx, person.Token, "/passkeys/register/options", object{"password": person.Password})
	added := d.post(ctx, person.Token, "/passkeys/register/finish", object{"name": "Laptop", "credential": key.create(options)})
	Expect(ok[object](added)).To(And(HaveKeyWithValue("user_verified", true), HaveKeyWithValue("recovery_codes", HaveLen(10))))
	return key, text(added, "id")
}

// signature is the body that finishes a sign-in by passkey.
func (d desk) signature(ctx context.Context, key *device, mfaToken string) object {
	return object{"mfa_token": mfaToken, "credential": key.sign(d.post(ctx, "", "/login/passkey/options", object{"mfa_token": mfaToken}))}
}

func (d desk) usePasskey(ctx context.Context, key *device, mfaToken string) *wire.Response {
	return d.post(ctx, "", "/login/passkey", d.signature(ctx, key, mfaToken))
}

func (d desk) prove(ctx context.Context, person reference.Person, key *device) {
	options := d.post(ctx, person.Token, "/passkeys/proof/options", object{})
	Expect(ok[object](d.post(ctx, person.Token, "/passkeys/proof", object{"credential": key.sign(options)}))).To(Equal(object{"proved": true}))
}

func passkeys(stage *product.Stage) {
	checks := harness.Checks("obop.signin.passkey")
	refused := beDenied("unauthorized")

	It("is a second factor, unless it is another's, cloned or used on a foreign page", checks, func(ctx SpecContext) {
		d := shared(stage)
		person := d.person(ctx)
		key, _ := d.addPasskey(ctx, person)
		strangers, _ := d.addPasskey(ctx, d.person(ctx))
		asked := d.login(ctx, person.Name, person.Password)
		Expect(ok[object](asked)).To(HaveKeyWithValue("methods", []any{"passkey"}))
		mfaToken := text(asked, "mfa_token")

		clone, phished := *key, *key
		clone.counter--
		phished.origin = "https://obop.example"
		for _, wrong := range []*device{strangers, &clone, &phished} {
			Expect(d.usePasskey(ctx, wrong, mfaToken)).To(refused)
		}
		Expect(d.post(ctx, "", "/login/passkey", object{"mfa_token": mfaToken, "credential": object{"id": 1}})).To(beInvalid("WebAuthn"))
		signedIn := d.usePasskey(ctx, key, mfaToken)
		Expect(text(signedIn, "user")).To(Equal(person.Name))
		Expect(ok[object](d.get(ctx, text(signedIn, "token"), "/passkeys"))).To(And(
			HaveKeyWithValue("rp_id", "localhost"),
			HaveKeyWithValue("passkeys", ConsistOf(And(HaveKeyWithValue("name", "Laptop"), HaveKeyWithValue("last_used_at", Not(BeNil()))))),
		))
	})

	It("signs in alone once allowed, with a verified user and a fresh challenge", checks, func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		person := d.person(ctx)
		key, _ := d.addPasskey(ctx, person)
		Expect(d.usePasskey(ctx, key, "")).To(beRefused(http.StatusUnauthorized, "unauthorized", "needs its password"))
		d.prove(ctx, person, key)
		Expect(d.post(ctx, person.Token, "/passkeys/passwordless", object{"password": person.Password, "enabled": true})).To(succeed())

		unverified := *key
		unverified.flags = userPresent
		Expect(d.usePasskey(ctx, &unverified, "")).To(refused)
		prompt, late := d.signature(ctx, key, ""), d.signature(ctx, key, "")
		d.Clock.Advance(119 * time.Second)
		Expect(d.use(ctx, text(d.post(ctx, "", "/login/passkey", prompt), "token"))).To(succeed())
		spent := beRefused(http.StatusUnauthorized, "unauthorized", "challenge")
		Expect(d.post(ctx, "", "/login/passkey", prompt)).To(spent)
		d.Clock.Advance(time.Second)
		Expect(d.post(ctx, "", "/login/passkey", late)).To(spent)

		Expect(d.post(ctx, d.person(ctx, adminGroup).Token, "/users/"+person.Name+"/disable", object{})).To(succeed())
		Expect(d.usePasskey(ctx, key, "")).To(refused)
	})

	It("replaces one code, for a minute", checks, func(ctx SpecContext) {
		d := own(ctx, stage, nil)
		person := d.person(ctx)
		key, id := d.addPasskey(ctx, person)
		password := object{"password": person.Password}
		Expect(d.post(ctx, person.Token, "/mfa/begin", password)).To(beDenied("invalid_code"))
		d.prove(ctx, person, key)
		Expect(d.post(ctx, person.Token, "/mfa/recovery", password)).To(succeed())
		Expect(d.post(ctx, person.Token, "/mfa/recovery", password)).To(beDenied("invalid_code"))
		d.prove(ctx, person, key)
		d.Clock.Advance(time.Minute)
		Expect(d.post(ctx, person.Token, "/passkeys/"+id+"/remove", password)).To(beDenied("invalid_code"))

		stranger := d.person(ctx)
		Expect(d.post(ctx, stranger.Token, "/passkeys/"+id+"/remove", object{"password": stranger.Password})).To(beNotFound())
		d.prove(ctx, person, key)
		Expect(ok[object](d.post(ctx, person.Token, "/passkeys/"+id+"/remove", password))).To(Equal(object{"removed": true}))
		Expect(ok[object](d.login(ctx, person.Name, person.Password))).To(HaveKey("token"))
	})

	It("is one of at most ten", checks, func(ctx SpecContext) {
		d := shared(stage)
		person := d.person(ctx)
		key, _ := d.addPasskey(ctx, person)
		options := func() *wire.Response {
			d.prove(ctx, person, key)
			return d.post(ctx, person.Token, "/passkeys/register/options", object{"password": person.Password})
		}
		for range 9 {
			Expect(d.post(ctx, person.Token, "/passkeys/register/finish", object{"name": "Spare", "credential": newDevice(d.URL).create(options())})).To(succeed())
		}
		Expect(options()).To(beInvalid("10 passkeys"))
	})

	It("is not offered at an IP address", checks, func(ctx SpecContext) {
		api := rest.New(stage.HTTP, strings.Replace(stage.Shared.URL, "localhost", "127.0.0.1", 1), shared(stage).person(ctx).Token)
		Expect(ok[object](harness.Must(api.Get(ctx, "/api/auth/passkeys")))).To(HaveKeyWithValue("available", false))
		Expect(harness.Must(api.Post(ctx, "/api/auth/login/passkey/options", object{}))).To(beInvalid("localhost"))
	})

	It("is not offered on an https host whose name has no dot", checks, func(ctx SpecContext) {
		d := own(ctx, stage, func(c *reference.Config) { c.PublicURL = "https://intranet" })
		Expect(ok[object](d.get(ctx, d.person(ctx).Token, "/passkeys"))).To(HaveKeyWithValue("available", false))
		Expect(d.post(ctx, "", "/login/passkey/options", object{})).To(beInvalid("domain name"))
		Expect(d.newVisitor().open(ctx, "/office/sign-in")).To(And(beAt("/office/sign-in"), Not(show(http.StatusOK, "passkey"))))
		signedIn := http.Header{"Cookie": {"__Host-obop_session=" + d.person(ctx).Token}}
		bookmarked := wire.Request{URL: "/office/security/passkeys/new", Header: signedIn}
		Expect(d.newVisitor().send(ctx, bookmarked)).To(show(http.StatusBadRequest, "domain name"))
	})
}
