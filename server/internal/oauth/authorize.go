package oauth

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/grants"
	"example.com/mcpconform/server/internal/site"
)

// A SHA-256 sum in unpadded base64url (RFC 7636 §4.2).
var challengeSyntax = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// authorize shows an error as a page until it has a registered address to send it to
// (RFC 6749 §4.1.2.1).
func (d *Door) authorize(w http.ResponseWriter, r *http.Request) error {
	if err := d.Limits.count(r, authorizations); err != nil {
		return err
	}
	if len(r.URL.RawQuery) > maxBody {
		return grants.Refuse("invalid_request", "the parameters are larger than %d KiB", maxBody>>10)
	}
	query, err := parseParameters(r.URL.RawQuery)
	if err != nil {
		return err
	}
	client, err := d.Grants.Client(r.Context(), query.Get("client_id"))
	if err != nil {
		return err
	}
	callback, err := d.Grants.Callback(client, query.Get("redirect_uri"), query.Get("state"))
	if err != nil {
		return err
	}
	if refusal := checkAuthorization(query, site.Base(r)); refusal != nil {
		w.Header().Set("Location", callback.Refusal(site.Base(r), refusal.Code, refusal.Message))
		w.WriteHeader(http.StatusSeeOther)
		return nil //nolint:nilerr // The refusal has gone to the client.
	}
	if err := d.Limits.hold(r, undecidedFlows); err != nil {
		return err
	}
	flow, browserKey, err := d.Grants.Begin(r.Context(), client, callback, query.Get("code_challenge"), query.Get("scope"))
	if err != nil {
		return err
	}
	return d.Pages.OpenFlow(w, r, flow, browserKey)
}

func checkAuthorization(query url.Values, base string) *command.Error {
	switch {
	case query.Get("response_type") == "":
		return grants.Refuse("invalid_request", "response_type=code is required")
	case query.Get("response_type") != "code":
		return grants.Refuse("unsupported_response_type", "response_type must be code")
	case query.Get("code_challenge") == "":
		return grants.Refuse("invalid_request", "PKCE is required: send code_challenge with code_challenge_method=S256")
	case query.Get("code_challenge_method") != "S256":
		return grants.Refuse("invalid_request", "code_challenge_method must be S256")
	case !challengeSyntax.MatchString(query.Get("code_challenge")):
		return grants.Refuse("invalid_request", "code_challenge must be a SHA-256 sum in base64url without padding")
	}
	return checkResource(query, base)
}

// checkResource admits the server's one resource, which is also what none at all means.
func checkResource(parameters url.Values, base string) *command.Error {
	for _, resource := range parameters["resource"] {
		if resource != "" && canonicalResource(resource) != canonicalResource(base+"/mcp") {
			return grants.Refuse("invalid_target", "resource must be %s/mcp", base)
		}
	}
	return nil
}

// canonicalResource undoes the respellings that clients are known for: the case of scheme
// and host, a default port and a trailing slash.
func canonicalResource(resource string) string {
	scheme, rest, _ := strings.Cut(resource, "://")
	host, path, _ := strings.Cut(rest, "/")
	scheme, defaultPort := strings.ToLower(scheme), ":80"
	if scheme == "https" {
		defaultPort = ":443"
	}
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(host), defaultPort) + "/" + strings.TrimSuffix(path, "/")
}
