package authorization

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// registrations is what the checks have seen of the registration endpoint.
type registrations struct {
	sent int
	// ordinary is the latest answer that registered an ordinary client.
	ordinary *oauth.Response
	// rationed is why an ordinary registration was refused after others had been accepted.
	rationed error
	// throttled is set by a 429, after which no more are sent.
	throttled bool
}

// firstClient returns the client of the run's own sign-in.
func (p *probe) firstClient() *oauth.Client {
	client, err := p.session().Client(p.asControl().ctx)
	p.need(err)
	return client
}

// client returns the client whose grants are attacked. It is not that of the run's own sign-in,
// unless the server gives no second one.
func (p *probe) client() *oauth.Client {
	first, ctx := p.firstClient(), p.asControl().ctx
	// The run's own sign-in comes first: --login manual opens the browser only once.
	_, _ = p.session().First(ctx)
	if p.attacked == nil {
		second, _ := p.session().NewClient(ctx)
		p.attacked = cmp.Or(second, first)
	}
	return p.attacked
}

// asPublicClient returns a probe that attacks a client without a secret, for the requirements that
// bind no other. Real clients ask to be one whatever the metadata lists, and many servers let them.
func (p *probe) asPublicClient() *probe {
	if p.asPerson(); p.client().AuthMethod == oauth.AuthNone {
		return p
	}
	if p.public == nil {
		p.public = &suite{target: p.target, attacked: p.registerPublic()}
	}
	if p.public.attacked == nil {
		harness.Skipf("this binds public clients, and the server takes none")
	}
	return &probe{suite: p.public, ctx: p.ctx, revision: p.revision}
}

// registerPublic returns nil if the server takes no client without a secret.
func (p *probe) registerPublic() *oauth.Client {
	server := p.discovery().Server
	if server.RegistrationEndpoint == "" {
		if len(server.AuthMethods) > 0 && !slices.Contains(server.AuthMethods, oauth.AuthNone) {
			return nil
		}
		harness.Untested("use a client without a secret", "this binds public clients, and the run's client has a secret")
	}
	metadata := p.metadata()
	metadata.AuthMethod = oauth.AuthNone
	client, err := p.asControl().newClient(metadata)
	if err != nil {
		p.stillRegisters()
		return nil
	}
	if client.AuthMethod != oauth.AuthNone {
		return nil
	}
	if p.asControl().postAs(client, client.NewRequest("").Exchange(unknownToken())).RefusesClient() {
		p.stillAnswersTokenRequests()
		return nil
	}
	return client
}

// stranger returns a client other than the one whose grants are attacked, which has got tokens itself.
func (p *probe) stranger() *oauth.Client {
	p.asPerson()
	other := p.firstClient()
	if other.ID == p.client().ID {
		remedy := ""
		if p.session().Identity.ID != "" && other.Server.RegistrationEndpoint != "" {
			remedy = "let the run register its own clients"
		}
		harness.Untested(remedy, "this needs a second client, and the run has only one")
	}
	p.signedIn()
	return other
}

// asPerson ends the scenario in a run that neither registers clients nor opens the server's pages.
func (p *probe) asPerson() {
	if p.firstClient(); p.session().ClientCredentials {
		harness.Untested(p.session().PagesRemedy(), "the run signs in with client credentials, and this is about a person's sign-in")
	}
}

// register returns the answer to a registration.
func (p *probe) register(metadata oauth.ClientMetadata) *oauth.Response {
	d, seen := p.discovery(), &p.registrations
	if seen.throttled {
		harness.Inconclusive("%v", seen.rationed)
	}
	seen.sent++
	answer, err := d.Register(p.ctx, p.target.HTTP, metadata)
	if errors.Is(err, wire.ErrThrottled) || err == nil && answer.Status == http.StatusTooManyRequests {
		seen.throttled, seen.rationed = true, cmp.Or(err, wire.ErrThrottled)
	}
	return p.answered(answer, err)
}

func (p *probe) ordinaryMetadata() oauth.ClientMetadata {
	d, identity := p.discovery(), p.session().Identity
	if d.Server.RegistrationEndpoint == "" {
		harness.Skipf("%v", oauth.ErrNoRegistration)
	}
	p.asPerson()
	metadata := d.Metadata(identity.Name, identity.RedirectURI)
	metadata.Scope = cmp.Or(identity.Scope, metadata.Scope)
	if identity.ID == "" {
		metadata.AuthMethod = p.firstClient().AuthMethod
	}
	return metadata
}

// registerOrdinary sends the control of every registration.
func (p *probe) registerOrdinary() error {
	answer := p.asControl().register(p.ordinaryMetadata())
	_, err := answer.Registration()
	switch {
	case err == nil:
		p.registrations.ordinary = answer
	case p.hasRegistered():
		p.registrations.rationed = err
	}
	return err
}

func (p *probe) hasRegistered() bool {
	return p.session().Identity.ID == "" || p.registrations.ordinary != nil
}

// metadata describes an ordinary client, after a control has shown that the server takes one.
func (p *probe) metadata(redirectURIs ...string) oauth.ClientMetadata {
	metadata := p.ordinaryMetadata()
	if !p.hasRegistered() {
		if err := p.registerOrdinary(); err != nil {
			remedy := p.advice("registration-token-env", "pass an initial access token with --registration-token-env", "")
			harness.Untested(remedy, "the server refuses an ordinary registration: %v", err)
		}
	}
	if redirectURIs != nil {
		metadata.RedirectURIs = redirectURIs
	}
	return metadata
}

// newClient registers a client. The error is the server's refusal.
func (p *probe) newClient(metadata oauth.ClientMetadata) (*oauth.Client, error) {
	registration, err := p.register(metadata).Registration()
	return p.registeredAs(metadata, registration), err
}

// registeredAs makes the client of a registration, which uses the last of its redirect URIs.
func (p *probe) registeredAs(metadata oauth.ClientMetadata, registration oauth.Registration) *oauth.Client {
	if metadata.AuthMethod != oauth.AuthNone {
		registration.AuthMethod = cmp.Or(registration.AuthMethod, metadata.AuthMethod)
	}
	return p.discovery().ClientOf(p.target.HTTP, registration, metadata.RedirectURIs[len(metadata.RedirectURIs)-1])
}
