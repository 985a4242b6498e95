package fault

import "net/http"

// foreignOrigin is reserved by RFC 2606 and never resolves.
const foreignOrigin = "https://elsewhere.invalid"

// demoScope is a group of the reference server.
const demoScope = "base.user"

const issFlag = "authorization_response_iss_parameter_supported"

var metadataFaults = []Fault{
	{
		Name: "no-resource-metadata", Breaks: "oauth.prm.location",
		Summary: "neither points to resource metadata nor serves it at a well-known address",
		Wrap:    all(challenge(func(string) string { return "Bearer" }), notFound(resourcePath)),
	},
	{
		Name: "no-authorization-servers", Breaks: "oauth.prm.document",
		Summary: "names no authorization server in its resource metadata",
		Wrap:    document(resourcePath, set([]string{}, "authorization_servers")),
	},
	{
		Name: "foreign-resource", Breaks: "oauth.prm.resource",
		Summary: "describes another resource in its resource metadata",
		Wrap:    document(resourcePath, set(foreignOrigin+mcpPath, "resource")),
	},
	{
		Name: "no-response-types", Breaks: "oauth.as.metadata",
		Summary: "leaves response_types_supported out of its metadata",
		Wrap:    document(metadataPath, drop("response_types_supported")),
	},
	{
		Name: "foreign-issuer", Breaks: "oauth.as.issuer",
		Summary: "names another issuer in its metadata",
		Wrap:    document(metadataPath, set(foreignOrigin, "issuer")),
	},
	{
		Name: "plain-http-endpoint", Breaks: "oauth.as.https",
		Summary: "advertises an endpoint on plain HTTP beyond loopback",
		Wrap:    document(metadataPath, set("http://elsewhere.invalid/introspect", "introspection_endpoint")),
	},
	{
		Name: "no-s256", Breaks: "oauth.pkce.advertised",
		Summary: "does not advertise PKCE",
		Wrap:    document(metadataPath, drop("code_challenge_methods_supported")),
	},
}

var metadataVariations = []Fault{
	{
		Name:    "openid-discovery",
		Summary: "publishes its metadata by OpenID Connect Discovery only",
		Wrap:    openIDDiscovery,
	},
	{
		Name:    "scope-in-challenge",
		Summary: "advertises a scope for the resource, and names it in each challenge",
		Wrap: all(advertiseScope(demoScope), challenge(func(sent string) string {
			return sent + `, scope="` + demoScope + `"`
		})),
	},
}

func advertiseScope(scope string) wrapper {
	return document(resourcePath, set([]string{scope}, "scopes_supported"))
}

func notFound(path string) wrapper {
	return around(path, func(*Request, Server) *Response { return bare(http.StatusNotFound) })
}

func openIDDiscovery(next Server) Server {
	return func(r *Request) *Response {
		switch {
		case r.at(metadataPath):
			return bare(http.StatusNotFound)
		case !r.at(openIDMetadataPath):
			return next(r)
		}
		r.URL.Path = metadataPath
		return document(metadataPath, func(metadata Body) Body { return asOpenID(metadata, r.base()) })(next)(r)
	}
}

// asOpenID adds what OpenID Connect Discovery requires beyond RFC 8414.
func asOpenID(metadata Body, base string) Body {
	return metadata.with(base+"/jwks", "jwks_uri").
		with([]string{"public"}, "subject_types_supported").
		with([]string{"RS256"}, "id_token_signing_alg_values_supported")
}
