package fault

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var authorizationFaults = []Fault{
	{
		Name: "open-redirect", Breaks: "oauth.redirect.exact",
		Summary: "sends its refusal to a redirect address that was never registered",
		Wrap: proxy.After(proxy.AuthorizePath, func(r *Request, answer *Response) {
			if redirect := r.Param("redirect_uri"); redirect != "" && answer.Status == http.StatusBadRequest {
				*answer = *proxy.Bare(http.StatusSeeOther)
				answer.Header.Set("Location", redirect+"?"+url.Values{"error": {"invalid_request"}, "state": {r.Param("state")}}.Encode())
			}
		}),
	},
	{
		Name: "redirect-by-prefix", Breaks: "oauth.redirect.exact",
		Summary: "takes any address that begins like a registered loopback one, up to the port",
		Wrap: redirectsTo(func(asked *url.URL) bool {
			return asked.User != nil && strings.HasPrefix(asked.String(), "http://127.0.0.1:")
		}),
	},
	{
		Name: "redirect-to-subdomain", Breaks: "oauth.redirect.exact",
		Summary: "takes any subdomain of a registered https address",
		Wrap:    redirectsTo(func(asked *url.URL) bool { return asked.Scheme == "https" && strings.Contains(asked.Host, ".app.") }),
	},
	{
		Name: "resource-case-sensitive", Breaks: "oauth.resource.case",
		Summary: "compares the resource letter by letter",
		Wrap:    refusing(proxy.AuthorizePath, "invalid_target", func(r *Request) bool { return strings.HasPrefix(r.Param("resource"), "HTTP") }),
	},
	{
		Name: "loopback-port-fixed", Breaks: "oauth.redirect.loopback-port",
		Summary: "holds a native client to the port that it registered",
		Wrap:    proxy.Remembering(exactRedirects),
	},
	{
		Name: "error-without-state", Breaks: "oauth.authorize.state",
		Summary: "leaves state out of its error redirects",
		Wrap: proxy.Callback(func(query url.Values) {
			if query.Has("error") {
				query.Del("state")
			}
		}),
	},
	{
		Name: "wrong-state", Breaks: "oauth.authorize.state",
		Summary: "returns another state than it was given",
		Wrap:    proxy.Callback(func(query url.Values) { query.Set("state", "altered-"+query.Get("state")) }),
	},
	{
		Name: "response-type-ignored", Breaks: "oauth.authorize.response-type",
		Summary: "issues a code whatever the response_type",
		Wrap:    authorizing(func(r *Request) { r.SetParam("response_type", "code") }),
	},
	{
		Name: "redirect-307", Breaks: "oauth.authorize.no-307",
		Summary: "leaves the consent form with 307, which posts it on to the client",
		Wrap: proxy.After(proxy.AuthorizePath, func(r *Request, answer *Response) {
			if r.Method == http.MethodPost && strings.Contains(answer.Header.Get("Location"), "code=") {
				answer.Status = http.StatusTemporaryRedirect
			}
		}),
	},
	{
		Name: "frameable", Breaks: "oauth.authorize.framing",
		Summary: "lets other sites frame its sign-in and consent pages",
		Wrap: proxy.After(proxy.AuthorizePath, func(_ *Request, answer *Response) {
			answer.Header.Del("Content-Security-Policy")
			answer.Header.Del("X-Frame-Options")
		}),
	},
	{
		Name: "no-iss", Breaks: "oauth.iss.sent",
		Summary: "neither advertises nor sends iss",
		Wrap:    proxy.Join(proxy.Document(proxy.MetadataPath, proxy.Drop(issFlag)), proxy.Callback(dropIss)),
	},
	{
		Name: "promised-iss-absent", Breaks: "oauth.iss.consistent",
		Summary: "advertises iss, but does not send it",
		Wrap:    proxy.Callback(dropIss),
	},
	{
		Name: "wrong-iss", Breaks: "oauth.iss.consistent",
		Summary: "names another issuer in its redirects",
		Wrap:    proxy.Callback(func(query url.Values) { query.Set("iss", proxy.ForeignOrigin) }),
	},
	{
		Name: "resource-ignored", Breaks: "oauth.resource.foreign",
		Summary: "issues tokens whatever the resource",
		Wrap: proxy.Join(
			authorizing(func(r *Request) { r.SetParam("resource", "") }),
			proxy.Before(proxy.TokenPath, func(r *Request) { r.SetParam("resource", "") }),
		),
	},
}

// redirectsTo sends a made-up code to the addresses that a loose comparison would let through.
func redirectsTo(admitted func(asked *url.URL) bool) proxy.Wrapper {
	return proxy.Around(proxy.AuthorizePath, func(r *Request, next Server) *Response {
		asked, err := url.Parse(r.Param("redirect_uri"))
		if err != nil || !admitted(asked) {
			return next(r)
		}
		asked.RawQuery = url.Values{"code": {"made-up-by-the-proxy"}, "state": {r.Param("state")}}.Encode()
		answer := proxy.Bare(http.StatusSeeOther)
		answer.Header.Set("Location", asked.String())
		return answer
	})
}

func dropIss(query url.Values) { query.Del("iss") }

// authorizing changes the request that begins an authorization, and not the forms that follow.
func authorizing(edit func(r *Request)) proxy.Wrapper {
	return proxy.Before(proxy.AuthorizePath, func(r *Request) {
		if r.URL.Path == proxy.AuthorizePath && r.Param("client_id") != "" {
			edit(r)
		}
	})
}

// exactRedirects makes the server refuse each redirect that is not, to the letter, one that
// its client registered.
func exactRedirects(registered *proxy.Memory[[]string]) proxy.Wrapper {
	return proxy.Join(
		proxy.After(proxy.RegisterPath, func(_ *Request, answer *Response) {
			registered.Put(answer.Body.Text("client_id"), answer.Body.Texts("redirect_uris"))
		}),
		authorizing(func(r *Request) {
			redirects, known := registered.Get(r.Param("client_id"))
			if known && !slices.Contains(redirects, r.Param("redirect_uri")) {
				r.SetParam("redirect_uri", proxy.ForeignOrigin)
			}
		}),
	)
}
