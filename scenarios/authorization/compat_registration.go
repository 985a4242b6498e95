package authorization

import (
	"fmt"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

const (
	cursorRedirectURI = "cursor://anysphere.cursor-mcp/oauth/callback"
	// rationTest is how many registrations it takes to say that they are not rationed.
	rationTest = 12
)

func compatRegistration(s *suite) {
	s.once("compat.oauth.custom-scheme", "registers Cursor", func(p *probe) {
		// MCP allows only HTTPS and loopback, so the scheme by itself may be refused.
		metadata := p.metadata(cursorRedirectURI, p.session().Identity.RedirectURI)
		p.expectUsableClient(metadata, "that lists "+cursorRedirectURI+" among others, as Cursor does")
	})

	s.once("compat.oauth.secret-request", "registers a client that asks for a secret", func(p *probe) {
		const how = "that asks for client_secret_post, as claude.ai has"
		metadata := p.metadata()
		metadata.AuthMethod = oauth.AuthPost
		registered, err := p.register(metadata).Registration()
		p.expectRegistered(err, how)
		if registered.Secret == "" && registered.AuthMethod != oauth.AuthNone {
			harness.Broken("a client_secret, or the method none, for claude.ai to use", fmt.Sprintf("the method %q without a secret", registered.AuthMethod))
		}
		client := p.registeredAs(metadata, registered)
		p.control()
		p.expectAccess(p.session().NewRequest(p.ctx, client), "for a client "+how)
	})

	s.once("compat.oauth.extra-metadata", "registers VS Code", func(p *probe) {
		metadata := p.metadata()
		metadata.GrantTypes = []string{"authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"}
		p.expectUsableClient(metadata, "that adds the device-code grant, as VS Code does")
	})

	s.once("compat.oauth.extra-metadata", "registers clients that guess a scope", func(p *probe) {
		if p.discovery().Scope() != "" {
			harness.Skipf("clients register the advertised scopes, and guess none")
		}
		metadata := p.metadata()
		metadata.Scope, metadata.Extra = "", map[string]any{"scope": ""}
		p.expectUsableClient(metadata, "with an empty scope, as Gemini CLI and the Inspector send")
		// Whether a request for those scopes succeeds is for compat.oauth.scope to say.
		metadata.Extra["scope"] = openIDScopes
		_, err := p.newClient(metadata)
		p.expectRegistered(err, fmt.Sprintf("with the scope %q, as mcp-remote sends", openIDScopes))
	})

	s.once("compat.oauth.unregistered-scope", "grants its scopes to a client that registered none", func(p *probe) {
		if p.discovery().Scope() == "" {
			harness.Skipf("the resource advertises no scopes")
		}
		metadata := p.metadata()
		metadata.Scope = ""
		p.expectUsableClient(metadata, "that registers without scope, which RFC 7591 leaves optional")
	})

	s.once("compat.oauth.throttling", "does not ration registrations", func(p *probe) {
		p.metadata()
		// Deferred, so that it also sees a 429, which ends this scenario.
		defer p.reportRationing()
		for p.registrations.sent < rationTest && p.registrations.rationed == nil {
			p.stillRegisters()
		}
	})
}

func (p *probe) reportRationing() {
	seen := p.registrations
	if seen.rationed == nil {
		return
	}
	if !seen.throttled {
		p.stillPublishes()
	}
	harness.Warn("room for the users of a hosted client, who share an address", fmt.Sprintf("within %d registrations, %v", seen.sent, seen.rationed))
}

func (p *probe) expectRegistered(refusal error, how string) {
	if refusal != nil {
		p.stillRegisters()
		harness.Broken("201 for a registration "+how, refusal)
	}
}

// expectUsableClient takes a registration through to a token that the MCP endpoint accepts.
func (p *probe) expectUsableClient(metadata oauth.ClientMetadata, how string) {
	client, err := p.newClient(metadata)
	p.expectRegistered(err, how)
	p.control()
	p.expectAccess(p.session().NewRequest(p.ctx, client), "for a client "+how)
}
