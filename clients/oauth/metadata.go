package oauth

import (
	"net/http"
	"slices"
)

// ResourceMetadata describes a protected resource (RFC 9728 §2).
type ResourceMetadata struct {
	Resource             string   `json:"resource"`
	AuthorizationServers []string `json:"authorization_servers"`
	Scopes               []string `json:"scopes_supported"`
}

// ServerMetadata describes an authorization server (RFC 8414 §2).
type ServerMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	Scopes                []string `json:"scopes_supported"`
	ResponseTypes         []string `json:"response_types_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	AuthMethods           []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	SendsIssuer           bool     `json:"authorization_response_iss_parameter_supported"`
	ReadsClientMetadata   bool     `json:"client_id_metadata_document_supported"`
	// RevocationAuthMethods is the revocation endpoint's own list, which may differ from AuthMethods.
	RevocationAuthMethods []string `json:"revocation_endpoint_auth_methods_supported,omitempty"`
	// Extra holds all other fields.
	Extra map[string]any `json:",embed"` //nolint:staticcheck // The linter knows only the older name of this option.
}

// Endpoints returns the addresses that a client may use.
func (m *ServerMetadata) Endpoints() []string {
	var named []string
	for _, address := range []string{m.AuthorizationEndpoint, m.TokenEndpoint, m.RegistrationEndpoint, m.RevocationEndpoint} {
		if address != "" {
			named = append(named, address)
		}
	}
	return named
}

// IsOpenID reports whether the server is an OpenID provider.
func (m *ServerMetadata) IsOpenID() bool {
	return slices.Contains(m.Scopes, "openid") || m.Extra["id_token_signing_alg_values_supported"] != nil
}

// IsMetadata tells a document of either kind, however incomplete, from the page or JSON with which
// some servers answer every path.
func (r *Response) IsMetadata() bool {
	var members map[string]any
	return r.Status == http.StatusOK && r.Decode(&members) == nil &&
		slices.ContainsFunc([]string{"resource", "authorization_servers", "issuer", "token_endpoint"}, func(name string) bool {
			return members[name] != nil
		})
}

// ResourceMetadataURLs lists where an MCP endpoint may describe itself, in the order to try.
func ResourceMetadataURLs(endpoint string) []string {
	root := Origin(endpoint) + "/.well-known/oauth-protected-resource"
	if path := pathOf(endpoint); path != "" {
		return []string{root + path, root}
	}
	return []string{root}
}

// ServerMetadataURLs lists where an issuer may describe itself, in the order to try. Only the
// first is the address of RFC 8414; the rest are OpenID Connect's.
func ServerMetadataURLs(issuer string) []string {
	origin, path := Origin(issuer), pathOf(issuer)
	addresses := []string{
		origin + "/.well-known/oauth-authorization-server" + path,
		origin + "/.well-known/openid-configuration" + path,
	}
	if path != "" {
		addresses = append(addresses, origin+path+"/.well-known/openid-configuration")
	}
	return addresses
}
