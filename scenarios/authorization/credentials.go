package authorization

import (
	"net/http"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/shape"
)

const credentialsExtension = "io.modelcontextprotocol/oauth-client-credentials"

func clientCredentials(s *suite) {
	s.once("ext.credentials.metadata", "lists a method for client credentials", func(p *probe) {
		server, declared := p.server(), p.offersCredentials()
		signed := slices.Contains(server.AuthMethods, "private_key_jwt")
		if !signed && !slices.Contains(server.AuthMethods, oauth.AuthBasic) {
			breach(declared, "private_key_jwt or client_secret_basic in token_endpoint_auth_methods_supported", server.AuthMethods)
		}
		if algorithms, _ := server.Extra["token_endpoint_auth_signing_alg_values_supported"].([]any); signed && len(algorithms) == 0 {
			breach(declared, "token_endpoint_auth_signing_alg_values_supported beside private_key_jwt", "none")
		}
	})

	s.once("ext.credentials.grant", "issues a token for client credentials that the MCP endpoint takes", func(p *probe) {
		client := p.machineClient()
		p.guarded()
		tokens, err := p.postAs(client, p.session().CredentialsGrant(p.ctx, client)).Tokens()
		if err != nil {
			p.controlRefused("the credentials are now answered with %v", err)
		}
		knock := p.knock(login.Bearer(tokens.Access))
		if knock.Status == http.StatusUnauthorized {
			p.endpointBreach("the MCP endpoint to take the token that was issued for it", challenged(knock))
		}
		if !knock.Admitted() {
			p.controlRefused("the token gets %s", knock)
		}
	})

	s.once("ext.credentials.grant", "issues no token for a wrong secret", func(p *probe) {
		client := p.machineClient()
		form, impostor := p.session().CredentialsGrant(p.ctx, client), *client
		impostor.Secret = unknownToken()
		if answer := p.postAs(&impostor, form); issued(answer) {
			harness.Broken("invalid_client for a wrong secret", outcome(answer))
		}
		p.redeem(form)
	})
}

// offersCredentials skips a server without the grant, and reports whether the MCP server declares
// the extension. Without that, the authorization server may offer the grant to others.
func (p *probe) offersCredentials() bool {
	declared := slices.ContainsFunc(mcp.Revisions(), func(revision mcp.Revision) bool {
		return p.speaks(revision) && shape.Member(p.connection(revision).Server.Capabilities["extensions"], credentialsExtension) != nil
	})
	if !declared && !slices.Contains(p.discovery().Server.GrantTypes, "client_credentials") {
		harness.Skipf("the server does not offer client credentials")
	}
	return declared
}

// machineClient returns the client whose credentials the user gave, once they have earned a token.
func (p *probe) machineClient() *oauth.Client {
	if p.protected(); !p.session().ClientCredentials {
		if !p.offersCredentials() {
			harness.Skipf("the MCP server does not declare the extension for client credentials")
		}
		remedy := p.advice("login", "run again with --login client-credentials", "run again with client-credentials as the way to sign in")
		harness.Untested(remedy, "this needs the credentials of a client")
	}
	if first, err := p.session().First(p.asControl().ctx); first.Tokens.Access == "" {
		p.need(err)
	}
	return p.firstClient()
}
