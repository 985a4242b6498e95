package fault

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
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
		Wrap: proxy.Around(proxy.TokenPath, func(r *Request, next Server) *Response {
			if r.Param("client_id") == "" {
				return invalidClient()
			}
			return next(r)
		}),
	},
	{
		Name: "credentials-without-algorithms", Breaks: "ext.credentials.metadata",
		Summary: "offers private_key_jwt for client credentials, and lists no signing algorithm",
		Wrap:    proxy.Document(proxy.MetadataPath, proxy.Set([]string{"none", basicMethod, "private_key_jwt"}, methodsList)),
	},
	{
		Name: "credentials-unchecked", Breaks: "ext.credentials.grant",
		Summary: "issues a token to a known client whatever its secret",
		Wrap: proxy.Remembering(func(earlier *proxy.Memory[Body]) proxy.Wrapper {
			return proxy.After(proxy.TokenPath, func(r *Request, answer *Response) {
				id, _, _ := presented(r)
				if answer.Status == http.StatusOK {
					earlier.Put(id, answer.Body)
				} else if tokens, known := earlier.Get(id); known {
					*answer = *proxy.JSONResponse(http.StatusOK, tokens)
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
		Wrap: proxy.Join(issuingSecrets, proxy.Document(proxy.MetadataPath, func(metadata Body) Body {
			return metadata.With([]string{postMethod, basicMethod}, methodsList).
				With([]string{postMethod}, "revocation_endpoint_auth_methods_supported")
		})),
	},
	{
		Name:    "no-methods-listed",
		Summary: "lists no method of authentication, and so takes client_secret_basic alone",
		Wrap: proxy.Join(
			issuingSecrets,
			refusing(proxy.RegisterPath, "invalid_client_metadata", func(r *Request) bool {
				return cmp.Or(r.Body.Text("token_endpoint_auth_method"), basicMethod) != basicMethod
			}),
			proxy.Document(proxy.MetadataPath, proxy.Drop(methodsList)),
		),
	},
	{
		Name:    "client-credentials",
		Summary: "declares the extension for client credentials, and takes an agent token as a client's secret",
		Wrap: proxy.Join(
			proxy.Around(proxy.TokenPath, grantForCredentials),
			proxy.Before(proxy.MCPPath, func(r *Request) {
				if token, isMachine := strings.CutPrefix(bearerToken(r), machinePrefix); isMachine {
					r.Header.Set("Authorization", "Bearer "+token)
				}
			}),
			proxy.Results(func(greeting Body) Body {
				return greeting.With(proxy.Object{}, "capabilities", "extensions", "io.modelcontextprotocol/oauth-client-credentials")
			}, "initialize", "server/discover"),
			proxy.Document(proxy.MetadataPath, func(metadata Body) Body {
				return metadata.With([]string{"none", basicMethod}, methodsList).
					With(append(metadata.Texts("grant_types_supported"), "client_credentials"), "grant_types_supported")
			}),
		),
	},
}

func invalidClient() *Response {
	refusal := proxy.OAuthError("invalid_client")
	refusal.Status = http.StatusUnauthorized
	return refusal
}

// presented returns the credentials of a client, and the method by which they came.
func presented(r *Request) (id, secret, method string) {
	id, secret, isBasic := r.BasicAuth()
	if !isBasic {
		return r.Param("client_id"), r.Param("client_secret"), postMethod
	}
	id, _ = url.QueryUnescape(id)
	secret, _ = url.QueryUnescape(secret)
	return id, secret, basicMethod
}

// issuingSecrets holds each client to the method that it registered at the token endpoint, and to
// client_secret_post at the revocation endpoint.
var issuingSecrets = proxy.Remembering(func(methods *proxy.Memory[string]) proxy.Wrapper {
	secretOf := func(id string) string { return "secret+of/" + id }
	authenticating := func(path string, wanted func(registered string) string) proxy.Wrapper {
		return proxy.Around(path, func(r *Request, next Server) *Response {
			id, secret, method := presented(r)
			if registered, known := methods.Get(id); known && (secret != secretOf(id) || method != wanted(registered)) {
				return invalidClient()
			}
			r.Header.Del("Authorization")
			r.SetParam("client_secret", "")
			r.SetParam("client_id", id)
			return next(r)
		})
	}
	return proxy.Join(
		proxy.After(proxy.RegisterPath, func(r *Request, answer *Response) {
			id, method := answer.Body.Text("client_id"), basicMethod
			if r.Body.Text("token_endpoint_auth_method") == postMethod {
				method = postMethod
			}
			if id != "" {
				methods.Put(id, method)
				answer.Body = answer.Body.With(method, "token_endpoint_auth_method").
					With(secretOf(id), "client_secret").With(0, "client_secret_expires_at")
			}
		}),
		authenticating(proxy.TokenPath, func(registered string) string { return registered }),
		authenticating(proxy.RevokePath, func(string) string { return postMethod }),
	)
})

// grantForCredentials lets the server behind say whether the secret is one of its tokens.
func grantForCredentials(r *Request, next Server) *Response {
	if r.Param("grant_type") != "client_credentials" {
		return next(r)
	}
	_, secret, _ := presented(r)
	trial := r.Another(http.MethodPost, proxy.MCPPath, nil)
	trial.Header.Set("Authorization", "Bearer "+secret)
	if next(trial).Status == http.StatusUnauthorized {
		return invalidClient()
	}
	answer := proxy.JSONResponse(http.StatusOK, proxy.Encode(proxy.Object{"access_token": machinePrefix + secret, "token_type": "Bearer"}))
	answer.Header.Set("Cache-Control", "no-store")
	return answer
}
