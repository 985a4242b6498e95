package authorization

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

func registration(s *suite) {
	s.once("oauth.dcr.response", "registers a client, ignoring an unknown field", func(p *probe) {
		metadata := p.metadata()
		metadata.Extra = map[string]any{"mcpconform_extension": "to be ignored"}
		answer := p.register(metadata)
		registered, err := answer.Registration()
		if err != nil {
			p.stillRegisters()
			harness.Broken("201 with a client_id, the unknown field being ignored", err)
		}
		expectJSON(answer, http.StatusCreated)
		if len(registered.RedirectURIs) == 0 {
			harness.Broken("the registered metadata in the answer", "no redirect_uris")
		}
		if registered.Secret != "" && registered.SecretExpiresAt == nil {
			harness.Broken("client_secret_expires_at beside client_secret", "none")
		}
	})

	s.once("oauth.dcr.response", "refuses a registration with 400 and an error code", func(p *probe) {
		answer := p.register(p.metadata("not a URI"))
		if answer.Status/100 == 2 {
			harness.Untested("", "the server registers even a redirect URI that is no URI, so no refusal was seen")
		}
		if answer.Status == http.StatusBadRequest && answer.MediaType() == mcp.MediaJSON && answer.Refusal().Code != "" {
			return
		}
		p.stillRegisters()
		expectJSON(answer, http.StatusBadRequest)
		harness.Broken("400 with an error code", answer)
	})
}
