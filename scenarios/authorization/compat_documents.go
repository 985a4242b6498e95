package authorization

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

// members names, by type, the members of an answer that the TypeScript SDK validates. It refuses
// the whole answer for one of another type, and null is of no type.
type members struct {
	texts, addresses, lists, numbers, flags string
}

var (
	resourceMembers = members{
		texts:     "resource_name resource_documentation",
		addresses: "jwks_uri resource_policy_uri resource_tos_uri",
		lists: "scopes_supported bearer_methods_supported resource_signing_alg_values_supported " +
			"authorization_details_types_supported dpop_signing_alg_values_supported",
		flags: "tls_client_certificate_bound_access_tokens dpop_bound_access_tokens_required",
	}
	serverMembers = members{
		addresses: "registration_endpoint",
		lists: "scopes_supported response_modes_supported grant_types_supported code_challenge_methods_supported " +
			"token_endpoint_auth_methods_supported token_endpoint_auth_signing_alg_values_supported",
		flags: "client_id_metadata_document_supported",
	}
	// The SDK reads each of the two discovery documents by its own standard.
	oauthMembers = members{
		texts:     "introspection_endpoint",
		addresses: "service_documentation revocation_endpoint",
		lists:     "revocation_endpoint_auth_methods_supported introspection_endpoint_auth_methods_supported",
	}
	openIDMembers = members{
		texts:     "service_documentation",
		addresses: "jwks_uri userinfo_endpoint op_policy_uri op_tos_uri",
		lists:     "subject_types_supported id_token_signing_alg_values_supported claims_supported acr_values_supported",
		flags:     "claims_parameter_supported request_parameter_supported request_uri_parameter_supported",
	}
	registrationMembers = members{
		texts: "client_secret client_name token_endpoint_auth_method scope logo_uri tos_uri policy_uri " +
			"software_id software_version software_statement",
		addresses: "client_uri jwks_uri",
		lists:     "grant_types response_types contacts",
		numbers:   "client_id_issued_at client_secret_expires_at",
	}
	tokenMembers = members{texts: "id_token scope refresh_token"}
	errorMembers = members{texts: "error_description error_uri"}
)

func compatDocuments(s *suite) {
	const id = "compat.oauth.parsable"
	s.once(id, "publishes resource metadata that clients can parse", func(p *probe) {
		expectParsable(resourceMembers.faults(p.fetchResourceMetadata()))
	})

	s.once(id, "publishes server metadata that clients can parse", func(p *probe) {
		answer := p.fetchServerMetadata()
		faults := serverMembers.faults(answer)
		if d, _ := p.published(); !strings.Contains(d.ServerURL, "/.well-known/openid-configuration") {
			expectParsable(append(faults, oauthMembers.faults(answer)...))
			return
		}
		for _, name := range []string{"jwks_uri", "subject_types_supported", "id_token_signing_alg_values_supported"} {
			if shape.Member(answer.Body, name) == nil {
				faults = append(faults, name+" is missing from an OpenID document")
			}
		}
		expectParsable(append(faults, openIDMembers.faults(answer)...))
	})

	s.once(id, "answers a registration so that clients can parse it", func(p *probe) {
		if p.metadata(); p.registrations.ordinary == nil {
			p.stillRegisters()
		}
		p.registrations.ordinary.Record.Cite(p.ctx)
		expectParsable(registrationMembers.faults(p.registrations.ordinary))
	})

	s.once(id, "answers token requests so that clients can parse it", func(p *probe) {
		expectParsable(tokenMembers.faults(p.firstTokenAnswer()))
		expectParsable(errorMembers.faults(p.postUnknownCode()))
	})
}

func expectParsable(faults []string) {
	if len(faults) > 0 {
		harness.Broken("members of their standard's type, or left out: the TypeScript SDK refuses the whole answer", strings.Join(faults, "; "))
	}
}

// faults describes the members of another type. It shows no value, since some are secret.
func (m members) faults(answer *oauth.Response) []string {
	var found []string
	for _, kind := range []struct {
		names, want string
		fits        func(jsontext.Value) bool
	}{
		{m.texts, "a string", isText},
		{m.addresses, "a URL", isAddress},
		{m.lists, "a list of strings", isList},
		{m.numbers, "a number", func(value jsontext.Value) bool { return value.Kind() == '0' }},
		{m.flags, "true or false", func(value jsontext.Value) bool { return value.Kind() == 't' || value.Kind() == 'f' }},
	} {
		for name := range strings.FieldsSeq(kind.names) {
			switch value := shape.Member(answer.Body, name); {
			case value == nil, kind.fits(value):
			case value.Kind() == 'n', string(value) == `""`:
				found = append(found, fmt.Sprintf("%s is %s, not %s", name, value, kind.want))
			default:
				found = append(found, fmt.Sprintf("%s is not %s", name, kind.want))
			}
		}
	}
	return found
}

func isText(value jsontext.Value) bool { return value.Kind() == '"' }

func isAddress(value jsontext.Value) bool {
	var text string
	if wire.Decode(value, &text) != nil {
		return false
	}
	address, err := url.Parse(text)
	return err == nil && address.IsAbs()
}

func isList(value jsontext.Value) bool {
	var items []jsontext.Value
	return value.Kind() == '[' && wire.Decode(value, &items) == nil &&
		!slices.ContainsFunc(items, func(item jsontext.Value) bool { return !isText(item) })
}
