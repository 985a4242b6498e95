package clientcheck

import (
	"cmp"
	"crypto/rand"
	"net/http"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.token.auth-method",
	Situations: []*Situation{dynamicOnly, atSecretInHeader, atSecretInBody},
	Judge:      authMethod,
	Sandbox: &Hint{
		Text:   "Switch `secret-in-header` or `secret-in-body` on, and sign in with a client that has not registered yet.",
		Quirks: []*Quirk{secretInHeader, secretInBody}, SignIn: true,
	},
	Flaws: []Flaw{
		{
			Name: "keeps-secret", Summary: "never sends the secret that it was issued",
			Wrap: proxy.Before(proxy.TokenPath, asPublicClient),
			In:   []*Situation{atSecretInBody},
		},
		{
			Name: "authenticates-twice", Summary: "repeats in the body the secret that it sends by Basic",
			Wrap: proxy.Before(proxy.TokenPath, func(r *proxy.Request) {
				if _, secret, basic := r.BasicAuth(); basic {
					r.SetParam("client_secret", secret)
				}
			}),
			In: []*Situation{atSecretInHeader},
		},
	},
})

var (
	secretInHeader = issuingSecrets("secret-in-header", oauth.AuthBasic)
	secretInBody   = issuingSecrets("secret-in-body", oauth.AuthPost)

	atSecretInHeader, atSecretInBody = secretInHeader.registering(), secretInBody.registering()
)

// issuingSecrets makes every client that registers a confidential one, with one method.
func issuingSecrets(name, method string) *Quirk {
	wrap := proxy.Remembering(func(secrets *proxy.Memory[string]) proxy.Wrapper {
		return proxy.Join(
			proxy.Document(proxy.MetadataPath, proxy.Set([]string{method}, "token_endpoint_auth_methods_supported")),
			proxy.Document(proxy.RegisterPath, func(client proxy.Body) proxy.Body {
				secret := rand.Text()
				secrets.Put(client.Text("client_id"), secret)
				return client.With(secret, "client_secret").With(0, "client_secret_expires_at").With(method, "token_endpoint_auth_method")
			}),
			proxy.Around(proxy.TokenPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				sent := credentialsOf(r.Header, r.Params())
				if secret, issued := secrets.Get(sent.id); issued {
					if sent.secret != secret || sent.method != method {
						return invalidClient()
					}
					asPublicClient(r)
				}
				return next(r)
			}),
		)
	})
	return &Quirk{Name: name, Summary: "gives each client that registers a secret, for `" + method + "`", Wrap: wrap}
}

// asPublicClient leaves of a token request's credentials only the id.
func asPublicClient(r *proxy.Request) {
	r.SetParam("client_id", credentialsOf(r.Header, r.Params()).id)
	r.SetParam("client_secret", "")
	r.Header.Del("Authorization")
}

func invalidClient() *proxy.Response {
	refusal := proxy.OAuthError("invalid_client")
	refusal.Status = http.StatusUnauthorized
	refusal.Header.Set(proxy.ChallengeHeader, `Basic realm="clients"`)
	return refusal
}

func authMethod(j *judge) {
	for _, e := range j.all(tokenRequest) {
		registered := j.registrationOf(e)
		if registered == nil {
			continue
		}
		client := decode[oauth.Registration](registered.ResponseBody)
		method := cmp.Or(client.AuthMethod, oauth.AuthBasic)
		isRight := func(request *exchange) bool {
			return request.credentials() == credentials{client.ID, client.Secret, method}
		}
		want, sent := "the method "+method+", as registered", e.credentials()
		// Some libraries find the method by trying, and begin with Basic even without a secret.
		trying := sent.secret == client.Secret && sent.method != bothMethods
		switch {
		case isRight(e):
			j.pass(e, registered)
		case sent.method == method:
			j.broken("the secret of the registration", "another", e, registered)
		case trying && (e.succeeded() || j.all(tokenRequest).after(e).first(isRight) != nil):
			j.warn(want, sent.method+" at the first try", e, registered)
		case !trying || j.Whole:
			j.broken(want, sent.method, e, registered)
		}
	}
}
