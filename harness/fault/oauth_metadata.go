package fault

import "example.com/mcpconform/harness/internal/proxy"

const issFlag = "authorization_response_iss_parameter_supported"

var metadataFaults = []Fault{
	{
		Name: "no-resource-metadata", Breaks: "oauth.prm.location",
		Summary: "neither points to resource metadata nor serves it at a well-known address",
		Wrap:    proxy.Join(proxy.Challenge(func(string) string { return "Bearer" }), proxy.NotFound(proxy.ResourcePath)),
	},
	{
		Name: "no-authorization-servers", Breaks: "oauth.prm.document",
		Summary: "names no authorization server in its resource metadata",
		Wrap:    proxy.Document(proxy.ResourcePath, proxy.Set([]string{}, "authorization_servers")),
	},
	{
		Name: "foreign-resource", Breaks: "oauth.prm.resource",
		Summary: "describes another resource in its resource metadata",
		Wrap:    proxy.ForeignResource,
	},
	{
		Name: "no-response-types", Breaks: "oauth.as.metadata",
		Summary: "leaves response_types_supported out of its metadata",
		Wrap:    proxy.Document(proxy.MetadataPath, proxy.Drop("response_types_supported")),
	},
	{
		Name: "foreign-issuer", Breaks: "oauth.as.issuer",
		Summary: "names another issuer in its metadata",
		Wrap:    proxy.ForeignIssuer,
	},
	{
		Name: "plain-http-endpoint", Breaks: "oauth.as.https",
		Summary: "advertises an endpoint on plain HTTP beyond loopback",
		Wrap:    proxy.Document(proxy.MetadataPath, proxy.Set("http://elsewhere.invalid/introspect", "introspection_endpoint")),
	},
	{
		Name: "no-s256", Breaks: "oauth.pkce.advertised",
		Summary: "does not advertise PKCE",
		Wrap:    proxy.NoS256,
	},
}

var metadataVariations = []Fault{
	{
		Name:    "openid-discovery",
		Summary: "publishes its metadata by OpenID Connect Discovery only",
		Wrap:    proxy.OpenIDDiscovery,
	},
	{
		Name:    "scope-in-challenge",
		Summary: "advertises a scope for the resource, and names it in each challenge",
		Wrap:    proxy.ScopeInChallenge,
	},
}
