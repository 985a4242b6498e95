package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const maxMetadataRedirects = 3

// ErrNoDocument means that none of the addresses tried held OAuth metadata.
var ErrNoDocument = errors.New("no metadata document")

// Discovery is what an MCP endpoint says about how to sign in. FindResource and then FindServer
// fill it; each keeps what it learnt before it failed.
type Discovery struct {
	Endpoint  string
	Challenge Challenge

	// Resource is nil for a server of revision 2025-03-26, which has no such document.
	Resource    *ResourceMetadata
	ResourceURL string

	// Issuer is the identifier that was looked up; Server.Issuer is what the document says.
	Issuer string
	Server *ServerMetadata
	// ServerURL is empty where the default endpoints of revision 2025-03-26 apply.
	ServerURL string

	// InitialToken is sent with each registration, for a server that wants one (RFC 7591 §3).
	InitialToken string
}

// Discover goes from a challenge to an authorization server that is safe to use.
func Discover(ctx context.Context, client *http.Client, endpoint string, challenge Challenge) (*Discovery, error) {
	d := &Discovery{Endpoint: endpoint, Challenge: challenge}
	if err := d.FindResource(ctx, client); err != nil {
		return nil, err
	}
	if err := d.CheckResource(); err != nil {
		return nil, err
	}
	if err := d.FindServer(ctx, client); err != nil {
		return nil, err
	}
	if err := cmp.Or(d.CheckIssuer(), d.CheckEndpoints(), d.CheckPKCE()); err != nil {
		return nil, err
	}
	return d, nil
}

// FindResource fetches the document that the challenge names, else the well-known ones. A server
// that names none and has none is its own authorization server, as in revision 2025-03-26.
func (d *Discovery) FindResource(ctx context.Context, client *http.Client) error {
	addresses := ResourceMetadataURLs(d.Endpoint)
	if d.Challenge.ResourceMetadata != "" {
		addresses = []string{d.Challenge.ResourceMetadata}
	}
	var err error
	d.Resource, d.ResourceURL, err = firstDocument[ResourceMetadata](ctx, client, d.Endpoint, addresses)
	switch {
	case errors.Is(err, ErrNoDocument) && d.Challenge.ResourceMetadata == "":
		d.Issuer = Origin(d.Endpoint)
		return nil
	case err != nil:
		return err
	case d.Resource.Resource == "":
		return fmt.Errorf("%s has no resource", d.ResourceURL)
	case len(d.Resource.AuthorizationServers) == 0:
		return fmt.Errorf("%s lists no authorization_servers", d.ResourceURL)
	}
	d.Issuer = d.Resource.AuthorizationServers[0]
	return nil
}

// FindServer fetches the authorization server's metadata.
func (d *Discovery) FindServer(ctx context.Context, client *http.Client) error {
	if err := CheckAddress(d.Endpoint, d.Issuer); err != nil {
		return err
	}
	var err error
	d.Server, d.ServerURL, err = firstDocument[ServerMetadata](ctx, client, d.Endpoint, ServerMetadataURLs(d.Issuer))
	switch {
	case errors.Is(err, ErrNoDocument) && d.Resource == nil:
		d.Server = &ServerMetadata{
			Issuer:                d.Issuer,
			AuthorizationEndpoint: d.Issuer + "/authorize",
			TokenEndpoint:         d.Issuer + "/token",
			RegistrationEndpoint:  d.Issuer + "/register",
		}
	case err != nil:
		return err
	case d.Server.AuthorizationEndpoint == "" || d.Server.TokenEndpoint == "":
		return fmt.Errorf("%s lacks authorization_endpoint or token_endpoint", d.ServerURL)
	}
	return nil
}

// CheckResource refuses metadata of another resource (RFC 9728 §3.3), whose token the endpoint
// would otherwise receive. MCP allows a root document, so a parent path will do.
func (d *Discovery) CheckResource() error {
	if d.Resource == nil {
		return nil
	}
	resource, endpoint := d.Resource.Resource, d.Endpoint
	if Origin(resource) != Origin(endpoint) || !strings.HasPrefix(pathOf(endpoint)+"/", pathOf(resource)+"/") {
		return fmt.Errorf("%s describes %q, not %s", d.ResourceURL, resource, endpoint)
	}
	return nil
}

// CheckIssuer refuses metadata of another issuer (RFC 8414 §3.3). An issuer that was derived from
// the endpoint may be spelled with a slash.
func (d *Discovery) CheckIssuer() error {
	if d.Server.Issuer == d.Issuer || d.Resource == nil && d.Server.Issuer == d.Issuer+"/" {
		return nil
	}
	return fmt.Errorf("%s has the issuer %q, not %q", d.ServerURL, d.Server.Issuer, d.Issuer)
}

// CheckEndpoints refuses a server that names an address which is not safe to use.
func (d *Discovery) CheckEndpoints() error {
	for _, address := range d.Server.Endpoints() {
		if err := CheckAddress(d.Endpoint, address); err != nil {
			return err
		}
	}
	return nil
}

// CheckPKCE refuses a server whose metadata does not promise S256.
func (d *Discovery) CheckPKCE() error {
	if d.ServerURL != "" && !slices.Contains(d.Server.ChallengeMethods, "S256") {
		return fmt.Errorf("%s does not list S256 in code_challenge_methods_supported", d.ServerURL)
	}
	return nil
}

// ResourceID is the value of the resource parameter: the advertised string, unchanged.
func (d *Discovery) ResourceID() string {
	if d.Resource != nil {
		return d.Resource.Resource
	}
	return Canonical(d.Endpoint)
}

// Scope is what to ask for at first: the challenge's scope, else all that the resource lists.
// Some servers issue a refresh token only for offline_access, so that joins a scope where offered.
func (d *Discovery) Scope() string {
	scope := d.Challenge.Scope
	if scope == "" && d.Resource != nil {
		scope = strings.Join(d.Resource.Scopes, " ")
	}
	if scope != "" && slices.Contains(d.Server.Scopes, "offline_access") {
		return JoinScopes(scope, "offline_access")
	}
	return scope
}

// JoinScopes returns the union of scope lists, in order of first appearance.
func JoinScopes(lists ...string) string {
	var union []string
	for scope := range strings.FieldsSeq(strings.Join(lists, " ")) {
		if !slices.Contains(union, scope) {
			union = append(union, scope)
		}
	}
	return strings.Join(union, " ")
}

// FetchDocument gets public metadata on behalf of endpoint, following a few redirects.
func FetchDocument(ctx context.Context, client *http.Client, endpoint, address string) (*Response, error) {
	for redirects := 0; ; redirects++ {
		if err := CheckAddress(endpoint, address); err != nil {
			return nil, err
		}
		answer, err := Send(ctx, client, http.MethodGet, address, http.Header{"Accept": {"application/json"}}, "")
		if err != nil {
			return nil, err
		}
		next := answer.Redirect()
		if next == nil || redirects == maxMetadataRedirects {
			return answer, nil
		}
		address = next.String()
	}
}

// firstDocument returns the first metadata found. A 429 ends the search: a later address must not
// win because an earlier one was throttled. An outage does not show that there is no document.
func firstDocument[T any](ctx context.Context, client *http.Client, endpoint string, addresses []string) (*T, string, error) {
	var misses []string
	var outage error
	for _, address := range addresses {
		answer, err := FetchDocument(ctx, client, endpoint, address)
		if err != nil {
			return nil, "", err
		}
		if refusal := answer.Refusal(); refusal.Temporary() {
			outage = fmt.Errorf("%s answered %w", address, refusal)
		}
		if answer.Status == http.StatusTooManyRequests {
			break
		}
		if !answer.IsMetadata() {
			misses = append(misses, strings.TrimSpace(fmt.Sprintf("%s answered %d %s", address, answer.Status, answer.MediaType())))
			continue
		}
		document := new(T)
		if err := answer.Decode(document); err != nil {
			return nil, address, fmt.Errorf("read %s: %w", address, err)
		}
		return document, address, nil
	}
	if outage != nil {
		return nil, "", outage
	}
	return nil, "", fmt.Errorf("%w: %s", ErrNoDocument, strings.Join(misses, "; "))
}
