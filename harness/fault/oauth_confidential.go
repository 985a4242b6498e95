package fault

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
)

const (
	basicMethod = "client_secret_basic"
	postMethod  = "client_secret_post"
	methodsList = "token_endpoint_auth_methods_supported"
	// machinePrefix makes an access token of a client's secret.
	machinePrefix = "machine."
)

var confidentialFaults = []Fault{
	{
		Name: "basic-needs-client-id", Breaks: "oauth.token.advertised",
		Summary: "advertises client_secret_basic, but refuses a token request without client_id in the body",
		Wrap: around(tokenPath, func(r *Request, next Server) *Response {
			if r.param("client_id") == "" {
				return invalidClient()
			}
			return next(r)
		}),
	},
	{
		Name: "credentials-without-algorithms", Breaks: "ext.credentials.metadata",
		Summary: "offers private_key_jwt for client credentials, and lists no signing algorithm",
		Wrap:    document(metadataPath, set([]string{"none", basicMethod, "private_key_jwt"}, methodsList)),
	},
	{
		Name: "credentials-unchecked", Breaks: "ext.credentials.grant",
		Summary: "issues a token to a known client whatever its secret",
		Wrap: remembering(func(earlier *memory[Body]) wrapper {
			return after(tokenPath, func(r *Request, answer *Response) {
				id, _, _ := presented(r)
				if answer.Status == http.StatusOK {
					earlier.put(id, answer.Body)
				} else if tokens, known := earlier.get(id); known {
					*answer = *jsonResponse(http.StatusOK, tokens)
				}
			})
		}),
	},
	{
		Name: "credentials-token-refused", Breaks: "ext.credentials.grant",
		Summary: "issues tokens for client credentials, which its MCP endpoint refuses",
		Wrap:    invalidating(func(token string) bool { return strings.HasPrefix(token, machinePrefix) }),
	},
}

var confidentialVariations = []Fault{
	{
		Name:    "confidential-clients",
		Summary: "gives every client a secret, which its revocation endpoint takes in the body only",
		Wrap: all(issuingSecrets, document(metadataPath, func(metadata Body) Body {
			return metadata.with([]string{postMethod, basicMethod}, methodsList).
				with([]string{postMethod}, "revocation_endpoint_auth_methods_supported")
		})),
	},
	{
		Name:    "no-methods-listed",
		Summary: "lists no method of authentication, and so takes client_secret_basic alone",
		Wrap: all(
			issuingSecrets,
			refusing(registerPath, "invalid_client_metadata", func(r *Request) bool {
				return cmp.Or(r.Body.text("token_endpoint_auth_method"), basicMethod) != basicMethod
			}),
			document(metadataPath, drop(methodsList)),
		),
	},
	{
		Name:    "client-credentials",
		Summary: "declares the extension for client credentials, and takes an agent token as a client's secret",
		Wrap: all(
			around(tokenPath, grantForCredentials),
			before(mcpPath, func(r *Request) {
				if token, isMachine := strings.CutPrefix(bearerToken(r), machinePrefix); isMachine {
					r.Header.Set("Authorization", "Bearer "+token)
				}
			}),
			results(func(greeting Body) Body {
				return greeting.with(object{}, "capabilities", "extensions", "io.modelcontextprotocol/oauth-client-credentials")
			}, "initialize", "server/discover"),
			document(metadataPath, func(metadata Body) Body {
				return metadata.with([]string{"none", basicMethod}, methodsList).
					with(append(metadata.texts("grant_types_supported"), "client_credentials"), "grant_types_supported")
			}),
		),
	},
}

func invalidClient() *Response {
	refusal := oauthError("invalid_client")
	refusal.Status = http.StatusUnauthorized
	return refusal
}

// presented returns the credentials of a client, and the method by which they came.
func presented(r *Request) (id, secret, method string) {
	id, secret, isBasic := r.BasicAuth()
	if !isBasic {
		return r.param("client_id"), r.param("client_secret"), postMethod
	}
	id, _ = url.QueryUnescape(id)
	secret, _ = url.QueryUnescape(secret)
	return id, secret, basicMethod
}

// issuingSecrets holds each client to the method that it registered at the token endpoint, and to
// client_secret_post at the revocation endpoint.
var issuingSecrets = remembering(func(methods *memory[string]) wrapper {
	secretOf := func(id string) string { return "secret+of/" + id }
	authenticating := func(path string, wanted func(registered string) string) wrapper {
		return around(path, func(r *Request, next Server) *Response {
			id, secret, method := presented(r)
			if registered, known := methods.get(id); known && (secret != secretOf(id) || method != wanted(registered)) {
				return invalidClient()
			}
			r.Header.Del("Authorization")
			r.setParam("client_secret", "")
			r.setParam("client_id", id)
			return next(r)
		})
	}
	return all(
		after(registerPath, func(r *Request, answer *Response) {
			id, method := answer.Body.text("client_id"), basicMethod
			if r.Body.text("token_endpoint_auth_method") == postMethod {
				method = postMethod
			}
			if id != "" {
				methods.put(id, method)
				answer.Body = answer.Body.with(method, "token_endpoint_auth_method").
					with(secretOf(id), "client_secret").with(0, "client_secret_expires_at")
			}
		}),
		authenticating(tokenPath, func(registered string) string { return registered }),
		authenticating(revokePath, func(string) string { return postMethod }),
	)
})

// grantForCredentials lets the server behind say whether the secret is one of its tokens.
func grantForCredentials(r *Request, next Server) *Response {
	if r.param("grant_type") != "client_credentials" {
		return next(r)
	}
	_, secret, _ := presented(r)
	trial := r.another(http.MethodPost, mcpPath, nil)
	trial.Header.Set("Authorization", "Bearer "+secret)
	if next(trial).Status == http.StatusUnauthorized {
		return invalidClient()
	}
	answer := jsonResponse(http.StatusOK, encode(object{"access_token": machinePrefix + secret, "token_type": "Bearer"}))
	answer.Header.Set("Cache-Control", "no-store")
	return answer
}
