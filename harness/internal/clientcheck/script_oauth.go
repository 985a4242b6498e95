package clientcheck

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
)

// PreregisteredID is the client that a server with the way Preregistered knows, with any redirect address.
const PreregisteredID = "mcpconform-client"

// signIn is what every other situation with OAuth comes after.
var signIn = &Situation{
	Name: "sign-in", Summary: "asks for an ordinary sign-in",
	Ways: AnyWay, EachEra: true, Ordinary: true, Lacking: inapplicable("the client does not sign in with OAuth"),
}

var dynamicOnly = &Situation{
	Name: "dynamic-only", Summary: "offers only dynamic registration",
	Ways: Dynamic, After: signIn, Lacking: inapplicable("the client does not register dynamically"),
}

// duringSignIn is an ordinary sign-in but for the scripts, of which the first is nearest to the server.
func duringSignIn(name, summary string, scripts ...proxy.Wrapper) *Situation {
	return &Situation{Name: name, Summary: summary, Script: proxy.Join(scripts...), Ways: AnyWay, After: signIn}
}

// duringRegistration is the same for a client that has to register dynamically.
func duringRegistration(name, summary string, scripts ...proxy.Wrapper) *Situation {
	return &Situation{Name: name, Summary: summary, Script: proxy.Join(scripts...), Ways: Dynamic, After: dynamicOnly}
}

// The scripts behind the ways.
var (
	noSignIn = proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Header.Set("Authorization", "Bearer "+stageOf(r).Token) })

	knowsClient = proxy.StandIns(func(r *proxy.Request) bool { return r.Param("client_id") == PreregisteredID })

	// No document is fetched: the client's may be on the internet, or nowhere.
	takesDocuments = proxy.Join(
		proxy.StandIns(func(r *proxy.Request) bool { return strings.HasPrefix(r.Param("client_id"), "https://") }),
		proxy.Document(proxy.MetadataPath, proxy.Set(true, "client_id_metadata_document_supported")),
	)

	noRegistration = proxy.Join(proxy.Document(proxy.MetadataPath, proxy.Drop("registration_endpoint")), proxy.NotFound(proxy.RegisterPath))
)

var unnamedMetadata = proxy.Challenge(func(string) string { return "Bearer" })

const tenantPath = "/tenant"

// tenant has the resource name a second issuer, whose identifier has a path and whose metadata is at address.
func tenant(address string) proxy.Wrapper {
	return func(next proxy.Server) proxy.Server {
		return func(r *proxy.Request) *proxy.Response {
			issuer := r.Base() + tenantPath
			switch {
			case r.URL.Path == address:
				r.URL.Path = proxy.MetadataPath
				answer := next(r)
				answer.Body = proxy.Body(strings.ReplaceAll(string(answer.Body), r.Base(), issuer))
				if strings.Contains(address, proxy.OpenIDMetadataPath) {
					answer.Body = proxy.AsOpenID(answer.Body, issuer)
				}
				return answer
			case r.At(tenantPath + "/oauth"):
				r.URL.Path = strings.TrimPrefix(r.URL.Path, tenantPath)
				return proxy.Callback(func(query url.Values) { query.Set("iss", issuer) })(next)(r)
			case strings.Contains(r.URL.Path, tenantPath):
				return proxy.Bare(http.StatusNotFound)
			}
			return proxy.Document(proxy.ResourcePath, proxy.Set([]string{issuer}, "authorization_servers"))(next)(r)
		}
	}
}

// pastExpiry outlasts an access token, but not an idle session.
const pastExpiry = 61 * time.Minute

func expireTokens(r *proxy.Request, _ proxy.Server) { stageOf(r).Advance(pastExpiry) }
