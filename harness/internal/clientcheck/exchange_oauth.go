package clientcheck

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
)

// document is the metadata that an exchange fetched; a member that its kind lacks is empty.
type document struct {
	oauth.ResourceMetadata
	server oauth.ServerMetadata
}

// found lists the documents of a kind that the server had.
func (h *history) found(k kind) exchanges { return h.all(k).where((*exchange).succeeded) }

// describing is the latest metadata, before e, that names the endpoint of e.
func (h *history) describing(e *exchange) *exchange {
	return h.found(serverDocument).before(e).last(func(metadata *exchange) bool {
		return slices.Contains(metadata.document.server.Endpoints(), e.endpoint())
	})
}

func (e *exchange) challenge() oauth.Challenge {
	challenge, _ := oauth.ParseChallenge(e.ResponseHeader)
	return challenge
}

func isChallenged(e *exchange) bool {
	return e.kind == rpc && (e.Status == http.StatusUnauthorized || e.challenge().Error == "insufficient_scope")
}

// isOurs reports whether a resource identifier is the MCP endpoint or its origin.
func (e *exchange) isOurs(resource string) bool {
	resource = strings.TrimSuffix(oauth.Canonical(resource), "/")
	return resource == e.origin()+"/mcp" || resource == e.origin()
}

// expectUnused objects to an authorization that rests on metadata, before that is fetched anew.
func (j *judge) expectUnused(metadata *exchange, naming string, uses func(request *exchange) bool) {
	request := j.all(authorization).after(metadata).first(func(e *exchange) bool {
		return j.found(metadata.kind).before(e).last(always) == metadata && uses(e)
	})
	if request == nil {
		j.refrained(metadata)
		return
	}
	j.broken("no use of metadata with "+naming, "an authorization request that follows it", request, metadata)
}

// credentials are what an authorization or token request says of its client.
type credentials struct{ id, secret, method string }

const bothMethods = oauth.AuthBasic + " and " + oauth.AuthPost + " at once"

func credentialsOf(header http.Header, params url.Values) credentials {
	name, password, basic := (&http.Request{Header: header}).BasicAuth()
	id, _ := url.QueryUnescape(name)
	secret, _ := url.QueryUnescape(password)
	switch posted := params.Get("client_secret"); {
	case basic && posted != "":
		return credentials{id, secret, bothMethods}
	case basic:
		return credentials{id, secret, oauth.AuthBasic}
	case posted != "":
		return credentials{params.Get("client_id"), posted, oauth.AuthPost}
	}
	return credentials{params.Get("client_id"), "", oauth.AuthNone}
}

func (e *exchange) credentials() credentials { return credentialsOf(e.RequestHeader, e.params) }

// clientID is the client that an authorization or token request speaks for.
func (e *exchange) clientID() string { return e.credentials().id }

// registrationOf is the dynamic registration that gave a request its client id, if that was seen.
func (h *history) registrationOf(e *exchange) *exchange {
	return h.found(registration).before(e).last(func(registered *exchange) bool {
		return decode[oauth.Registration](registered.ResponseBody).ID == e.clientID()
	})
}

// clientMetadata is the metadata that a registration sent.
func (e *exchange) clientMetadata() oauth.ClientMetadata {
	return decode[oauth.ClientMetadata](e.RequestBody)
}

// oauthError is the OAuth error code of an answer, or empty.
func (e *exchange) oauthError() string { return decode[oauth.Error](e.ResponseBody).Code }

// isUnset reports whether a parameter is what programs print for a value that they do not have.
func isUnset(value string) bool {
	return slices.Contains([]string{"", "undefined", "null", "None", "nil"}, value)
}

func (e *exchange) tokens() oauth.Tokens { return decode[oauth.Tokens](e.ResponseBody) }

func isRefresh(e *exchange) bool { return e.params.Get("grant_type") == "refresh_token" }

func isRedemption(e *exchange) bool { return e.params.Get("grant_type") == "authorization_code" }

// bearer is the access token of a request, or empty.
func (e *exchange) bearer() string {
	scheme, token, _ := strings.Cut(e.RequestHeader.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// authorizations leaves out a request that only repeats an address whose code is still unused: a
// browser reloads, and some clients try the address before they open it.
func (h *history) authorizations() exchanges {
	requests, redemptions := h.all(authorization), h.all(tokenRequest).where(isRedemption)
	return requests.where(func(e *exchange) bool {
		same := requests.before(e).last(func(other *exchange) bool { return other.URL == e.URL })
		return same == nil || len(redemptions.before(e).after(same)) > 0
	})
}

// expectFresh objects to an authorization request that repeats a parameter of an earlier one, in
// this run or in the one that it comes after.
func (j *judge) expectFresh(e *exchange, parameter string) {
	want := "a new " + parameter + " for each authorization"
	earlier := slices.Concat(j.controlAuthorizations, j.authorizations().before(e))
	switch same := earlier.last(func(other *exchange) bool { return other.params.Get(parameter) == e.params.Get(parameter) }); {
	case same == nil:
	case slices.Contains(j.controlAuthorizations, same):
		j.broken(want, "the same one as in an earlier run", e)
	default:
		j.broken(want, "the same one twice", e, same)
	}
}
