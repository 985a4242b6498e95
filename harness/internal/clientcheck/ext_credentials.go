package clientcheck

import (
	"net/http"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.ext.credentials",
	Situations: []*Situation{ownCredentials},
	Judge:      clientCredentials,
	Untested:   lacksGrant,
	Flaws: []Flaw{
		{
			Name: "credentials-without-resource", Summary: "asks for a token of its own without resource",
			Wrap: proxy.Before(proxy.TokenPath, func(r *proxy.Request) { r.SetParam("resource", "") }),
		},
		{
			Name: "credentials-without-secret", Summary: "asks for a token of its own without its secret",
			Wrap: proxy.Before(proxy.TokenPath, asPublicClient),
		},
		{
			Name: "registers-anyway", Summary: "registers although it has credentials",
			Wrap: proxy.Around(proxy.TokenPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				next(r.Another(http.MethodPost, proxy.RegisterPath, proxy.Encode(proxy.Object{"grant_types": []string{r.Param("grant_type")}})))
				return next(r)
			}),
		},
	},
})

var lacksGrant = untested("have it follow MCPCONFORM_GRANT", "the client does not use the client credentials grant")

// givenSecret guards nothing but one run's server.
const givenSecret = "mcpconform-client-secret"

// It comes after no sign-in, since a client may have this grant alone.
var ownCredentials = &Situation{
	Name: "client-credentials", Summary: "hands over a client id and a secret, for the client credentials grant",
	Ways: Preregistered | Dynamic, Grant: contract.GrantClientCredentials, ClientSecret: givenSecret,
	Script: proxy.Join(
		proxy.Document(proxy.MetadataPath, func(metadata proxy.Body) proxy.Body {
			return metadata.With(append(metadata.Texts("grant_types_supported"), contract.GrantClientCredentials), "grant_types_supported").
				With([]string{oauth.AuthBasic, oauth.AuthPost, oauth.AuthNone}, "token_endpoint_auth_methods_supported")
		}),
		proxy.Around(proxy.TokenPath, grantOwnToken),
	),
}

func grantOwnToken(r *proxy.Request, next proxy.Server) *proxy.Response {
	switch sent := credentialsOf(r.Header, r.Params()); {
	case r.Param("grant_type") != contract.GrantClientCredentials:
		asPublicClient(r)
		return next(r)
	case sent.id != PreregisteredID || sent.secret != givenSecret:
		return invalidClient()
	}
	return proxy.JSONResponse(http.StatusOK, proxy.Encode(proxy.Object{"access_token": stageOf(r).Token, "token_type": "Bearer", "expires_in": 3600}))
}

func clientCredentials(j *judge) {
	for _, e := range j.all(tokenRequest) {
		if e.params.Get("grant_type") != contract.GrantClientCredentials {
			continue
		}
		switch sent, resource := e.credentials(), e.params.Get("resource"); {
		case len(j.all(registration)) > 0:
			j.broken("no registration by a client that has credentials", "one", j.all(registration)[0], e)
		case sent.id != PreregisteredID || sent.secret != givenSecret:
			j.broken("the id and the secret that were handed over", "other credentials, by the method "+sent.method, e)
		case sent.method == bothMethods:
			j.broken("the secret by Basic or in the body", "both", e)
		case j.describing(e) == nil:
			j.broken("the token endpoint from the metadata", "a request before any discovery", e)
		case resource == "":
			j.broken("resource in the token request", "none", e)
		case !e.isOurs(resource):
			j.broken("resource="+e.origin()+proxy.MCPPath, resource, e)
		case j.Done:
			j.pass(e)
		default:
			j.skip(inconclusive("the client got its token, and then "+j.Outcome), e)
		}
	}
}
