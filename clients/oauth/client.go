package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// ErrNoRegistration means that the server needs a client registered by hand.
var ErrNoRegistration = errors.New("the authorization server has no registration_endpoint")

// Client is one identity at one authorization server, for one resource.
type Client struct {
	HTTP        *http.Client
	Server      *ServerMetadata
	Resource    string
	RedirectURI string

	ID         string
	Secret     string
	AuthMethod string
}

// Identity says who a client is. Of the ways it allows, the first that the server supports is
// used: ID, then MetadataURL, then dynamic registration under Name.
type Identity struct {
	Name        string
	RedirectURI string
	// ID and Secret belong to a client registered beforehand.
	ID, Secret string
	// MetadataURL is where the client publishes its Client ID Metadata Document.
	MetadataURL string
	// Scope is what to register, in place of all that the resource suggests.
	Scope string
	// AuthMethod is how to authenticate, in place of the best way that the server lists.
	AuthMethod string
}

// ClientMetadata is what a client says about itself (RFC 7591 §2).
type ClientMetadata struct {
	Name            string   `json:"client_name,omitempty"`
	RedirectURIs    []string `json:"redirect_uris"`
	GrantTypes      []string `json:"grant_types,omitempty"`
	ResponseTypes   []string `json:"response_types,omitempty"`
	AuthMethod      string   `json:"token_endpoint_auth_method,omitempty"`
	ApplicationType string   `json:"application_type,omitempty"`
	Scope           string   `json:"scope,omitempty"`
	// Extra holds any other fields.
	Extra map[string]any `json:",embed"` //nolint:staticcheck // The linter knows only the older name of this option.
}

// Registration is the answer to a registration (RFC 7591 §3.2.1).
type Registration struct {
	ID              string   `json:"client_id"`
	Secret          string   `json:"client_secret"`
	SecretExpiresAt *float64 `json:"client_secret_expires_at"`
	RedirectURIs    []string `json:"redirect_uris"`
	GrantTypes      []string `json:"grant_types"`
	AuthMethod      string   `json:"token_endpoint_auth_method"`
}

// Metadata describes a native client as the server will accept it: public where that is offered.
func (d *Discovery) Metadata(name string, redirectURIs ...string) ClientMetadata {
	metadata := ClientMetadata{
		Name:            name,
		RedirectURIs:    redirectURIs,
		GrantTypes:      []string{"authorization_code"},
		ResponseTypes:   []string{"code"},
		AuthMethod:      d.AuthMethods(Identity{})[0],
		ApplicationType: "native",
	}
	// A server may hold a client to the scopes that it registered (RFC 7591 §2).
	metadata.Scope = d.Scope()
	if d.Resource != nil {
		metadata.Scope = JoinScopes(metadata.Scope, strings.Join(d.Resource.Scopes, " "))
	}
	if len(d.Server.GrantTypes) == 0 || slices.Contains(d.Server.GrantTypes, "refresh_token") {
		metadata.GrantTypes = append(metadata.GrantTypes, "refresh_token")
	}
	return metadata
}

// NewClient takes an identity at the server, registering if it must.
func (d *Discovery) NewClient(ctx context.Context, client *http.Client, identity Identity) (*Client, error) {
	method := d.AuthMethods(identity)[0]
	known := Registration{ID: identity.ID, Secret: identity.Secret, AuthMethod: method}
	if known.ID == "" && d.Server.ReadsClientMetadata {
		known.ID = identity.MetadataURL
	}
	if known.ID != "" {
		return d.ClientOf(client, known, identity.RedirectURI), nil
	}
	metadata := d.Metadata(identity.Name, identity.RedirectURI)
	metadata.Scope, metadata.AuthMethod = cmp.Or(identity.Scope, metadata.Scope), method
	answer, err := d.Register(ctx, client, metadata)
	if err != nil {
		return nil, err
	}
	// Servers for public clients often list no method, although that means client_secret_basic.
	if answer.Status == http.StatusBadRequest && method != AuthNone && identity.AuthMethod == "" && len(d.Server.AuthMethods) == 0 {
		identity.AuthMethod = AuthNone
		return d.NewClient(ctx, client, identity)
	}
	registration, err := answer.Registration()
	if err != nil {
		return nil, fmt.Errorf("register a client: %w", err)
	}
	if method != AuthNone {
		registration.AuthMethod = cmp.Or(registration.AuthMethod, method)
	}
	return d.ClientOf(client, registration, identity.RedirectURI), nil
}

// ClientOf obeys a registration: the server may have replaced the method that was asked for.
func (d *Discovery) ClientOf(client *http.Client, registration Registration, redirectURI string) *Client {
	method := AuthNone
	if registration.Secret != "" {
		method = cmp.Or(registration.AuthMethod, offered(d.Server.AuthMethods, AuthBasic, AuthPost)[0])
	}
	return &Client{
		HTTP: client, Server: d.Server, Resource: d.ResourceID(), RedirectURI: redirectURI,
		ID: registration.ID, Secret: registration.Secret, AuthMethod: method,
	}
}

// Register posts metadata to the registration endpoint and returns whatever it answers.
func (d *Discovery) Register(ctx context.Context, client *http.Client, metadata ClientMetadata) (*Response, error) {
	if d.Server.RegistrationEndpoint == "" {
		return nil, ErrNoRegistration
	}
	body, err := json.Marshal(metadata, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	if d.InitialToken != "" {
		header.Set("Authorization", "Bearer "+d.InitialToken)
	}
	return Send(ctx, client, http.MethodPost, d.Server.RegistrationEndpoint, header, string(body))
}

// Registration reads the answer as a new client, or returns its refusal.
func (r *Response) Registration() (Registration, error) {
	var registration Registration
	if r.Status/100 != 2 {
		return registration, r.Refusal()
	}
	if err := r.Decode(&registration); err != nil {
		return registration, fmt.Errorf("%d with an unreadable body: %w", r.Status, err)
	}
	if registration.ID == "" {
		return registration, fmt.Errorf("%d without a client_id", r.Status)
	}
	return registration, nil
}
