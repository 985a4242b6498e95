package signin

import (
	"context"
	"encoding/base64"
	"encoding/json" // the WebAuthn library's types are written for it
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/store"
)

const ceremonyLifetime = 2 * time.Minute

var (
	errWrongPasskey = command.Refuse(http.StatusUnauthorized, "unauthorized", "the passkey was not accepted")
	errNotWebAuthn  = command.BadRequest("credential must be the JSON of a WebAuthn PublicKeyCredential")
)

// RelyingPartyID is the host that passkeys are bound to at the base URL, or "" where there are
// none: on plain HTTP or a name without a dot, both but for localhost, and at IP addresses.
func RelyingPartyID(base string) string {
	address, err := url.Parse(base)
	if err != nil {
		return ""
	}
	host := address.Hostname()
	if protocol.ValidateRPID(host) != nil || address.Scheme != "https" && host != "localhost" {
		return ""
	}
	return host
}

// PasskeysAvailable reports whether passkeys work at the base URL.
func PasskeysAvailable(base string) bool { return RelyingPartyID(base) != "" }

// CheckPasskeys says why passkeys do not work at the base URL, if they do not.
func CheckPasskeys(base string) error {
	if !PasskeysAvailable(base) {
		return command.BadRequest("passkeys need https with a domain name such as obop.example.com, or localhost; this server is reached at %s", base)
	}
	return nil
}

func relyingParty(base string) (*webauthn.WebAuthn, error) {
	if err := CheckPasskeys(base); err != nil {
		return nil, err
	}
	// The timeout only advises the browser: challenges expire by the server's own clock.
	timeout := webauthn.TimeoutConfig{Timeout: ceremonyLifetime, TimeoutUVD: ceremonyLifetime}
	return webauthn.New(&webauthn.Config{
		RPID: RelyingPartyID(base), RPDisplayName: issuer, RPOrigins: []string{base},
		AttestationPreference: protocol.PreferNoAttestation,
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementPreferred, UserVerification: protocol.VerificationPreferred,
		},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
	})
}

// Passkey is a registered WebAuthn credential.
type Passkey struct {
	ID, Name  string
	CreatedAt time.Time
	// LastUsedAt is zero until the first use.
	LastUsedAt time.Time

	credential webauthn.Credential
}

func (s *Service) passkeys(ctx context.Context, accountID string) ([]Passkey, error) {
	return store.All(ctx, s.db, func(row store.Scanner) (p Passkey, err error) {
		var credential string
		var created int64
		var used *int64
		if err := row.Scan(&p.ID, &p.Name, &credential, &created, &used); err != nil {
			return p, err
		}
		p.CreatedAt = time.UnixMilli(created).UTC()
		if used != nil {
			p.LastUsedAt = time.UnixMilli(*used).UTC()
		}
		return p, json.Unmarshal([]byte(credential), &p.credential)
	}, "SELECT id, name, credential, created_at, last_used_at FROM passkeys WHERE account_id = $1 ORDER BY created_at, id", accountID)
}

// holder is an account as the WebAuthn library sees it.
type holder struct {
	account     identity.Account
	credentials webauthn.Credentials
}

func (h holder) WebAuthnID() []byte                         { return []byte(h.account.ID) }
func (h holder) WebAuthnName() string                       { return h.account.Name }
func (h holder) WebAuthnDisplayName() string                { return h.account.Name }
func (h holder) WebAuthnCredentials() []webauthn.Credential { return h.credentials }

func (s *Service) holder(ctx context.Context, account identity.Account) (holder, error) {
	passkeys, err := s.passkeys(ctx, account.ID)
	h := holder{account: account}
	for _, passkey := range passkeys {
		h.credentials = append(h.credentials, passkey.credential)
	}
	return h, err
}

func webAuthnID(id []byte) string { return base64.RawURLEncoding.EncodeToString(id) }

// ceremony is one exchange with an authenticator.
type ceremony struct {
	purpose purpose
	// owner is the sign-in or MFA token that alone can finish it; empty for a sign-in without password.
	owner string
}

func (c ceremony) secret(challenge string) string { return c.owner + " " + challenge }

// begin keeps a ceremony's state, and returns the options for the browser.
func (s *Service) begin(ctx context.Context, c ceremony, session *webauthn.SessionData, options any) (jsontext.Value, error) {
	state, err := json.Marshal(session)
	if err != nil {
		return nil, fmt.Errorf("encoding a passkey challenge: %w", err)
	}
	pending := challenge{purpose: c.purpose, secret: c.secret(session.Challenge), accountID: string(session.UserID), state: string(state)}
	if err := s.open(ctx, pending, ceremonyLifetime); err != nil {
		return nil, err
	}
	return json.Marshal(options)
}

// finish spends the challenge that a browser's answer names, and returns the ceremony's state.
func (s *Service) finish(ctx context.Context, c ceremony, client protocol.CollectedClientData) (session webauthn.SessionData, err error) {
	state, err := s.spend(ctx, c.purpose, c.secret(client.Challenge))
	if store.IsMissing(err) {
		err = command.Refuse(http.StatusUnauthorized, "unauthorized", "the passkey's challenge has expired or was used; try again")
	}
	if err != nil {
		return session, err
	}
	return session, json.Unmarshal([]byte(state), &session)
}
