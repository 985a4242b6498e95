package fault

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/proxy"
)

var registrationFaults = []Fault{
	{
		Name: "no-registration", Breaks: "oauth.dcr.offered",
		Summary: "advertises no registration endpoint",
		Wrap:    proxy.Document(proxy.MetadataPath, proxy.Drop("registration_endpoint")),
	},
	{
		Name: "registration-200", Breaks: "oauth.dcr.response",
		Summary: "answers a registration with 200",
		Wrap:    restatus(proxy.RegisterPath, http.StatusCreated, http.StatusOK),
	},
	{
		Name: "no-client-metadata", Breaks: "oauth.cimd.offered",
		Summary: "does not advertise Client ID Metadata Documents",
		Wrap:    proxy.Document(proxy.MetadataPath, proxy.Drop("client_id_metadata_document_supported")),
	},
	{
		Name: "loopback-documents", Breaks: "oauth.cimd.private-address",
		Summary: "fetches client metadata documents from loopback addresses",
		Wrap:    loopbackClients(documentAllows),
	},
	{
		Name: "documents-unchecked", Breaks: "oauth.cimd.validated",
		Summary: "takes a loopback URL for a client, whatever its document says",
		Wrap:    loopbackClients(func(*Request) bool { return true }),
	},
	{
		Name: "http-redirects", Breaks: "oauth.redirect.scheme",
		Summary: "sends codes to plain HTTP addresses beyond loopback",
		Wrap:    httpRedirects("http://"),
	},
	{
		Name: "loopback-by-prefix", Breaks: "oauth.redirect.scheme",
		Summary: "takes every address that begins with http://localhost for loopback",
		Wrap:    httpRedirects("http://localhost"),
	},
}

// loopbackClients lets a plain HTTP URL on loopback serve as a client id, if allowed accepts the request.
func loopbackClients(allowed func(r *Request) bool) proxy.Wrapper {
	return proxy.StandIns(func(r *Request) bool {
		address, err := url.Parse(r.Param("client_id"))
		return err == nil && address.Scheme == "http" && isLoopback(address) && allowed(r)
	})
}

// documentAllows fetches the client's document, following no redirect, and validates it.
func documentAllows(r *Request) bool {
	id := r.Param("client_id")
	answer, err := wire.Do(r.Context(), wire.NewClient(wire.Options{}), wire.Request{URL: id})
	if err != nil {
		return false
	}
	metadata := Body(answer.Body)
	return metadata.Text("client_id") == id && slices.Contains(metadata.Texts("redirect_uris"), r.Param("redirect_uri"))
}

// disguise marks a redirect that the server behind was told is https.
const disguise = "https://plain-http."

// httpRedirects admits the plain HTTP addresses that have a prefix.
func httpRedirects(prefix string) proxy.Wrapper {
	disguised := func(redirect string) string {
		address, err := url.Parse(redirect)
		if err != nil || !strings.HasPrefix(redirect, prefix) || isLoopback(address) {
			return redirect
		}
		return disguise + strings.TrimPrefix(redirect, "http://")
	}
	reveal := func(_ *Request, answer *Response) {
		answer.Body = Body(strings.ReplaceAll(string(answer.Body), disguise, "http://"))
		if location, hidden := strings.CutPrefix(answer.Header.Get("Location"), disguise); hidden {
			answer.Header.Set("Location", "http://"+location)
		}
	}
	swap := func(r *Request) { r.SetParam("redirect_uri", disguised(r.Param("redirect_uri"))) }
	return proxy.Join(
		proxy.Before(proxy.RegisterPath, func(r *Request) {
			redirects := r.Body.Texts("redirect_uris")
			for i, redirect := range redirects {
				redirects[i] = disguised(redirect)
			}
			r.Body = r.Body.With(redirects, "redirect_uris")
		}),
		authorizing(swap), redeeming(swap), proxy.After(proxy.RegisterPath, reveal), proxy.After(proxy.AuthorizePath, reveal),
	)
}

func isLoopback(address *url.URL) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, address.Hostname())
}
