package signin

import (
	"cmp"
	"context"
	"encoding/json" // the WebAuthn library's types are written for it
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
	"github.com/google/uuid"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/store"
)

const (
	maxPasskeys    = 10
	maxPasskeyName = 80
)

// roomyHolder returns a holder who may add a passkey.
func (s *Service) roomyHolder(ctx context.Context, account identity.Account) (holder, error) {
	h, err := s.holder(ctx, account)
	if err == nil && len(h.credentials) >= maxPasskeys {
		err = command.BadRequest("a person can have %d passkeys; remove one first", maxPasskeys)
	}
	return h, err
}

// RegistrationOptions begins to add a passkey.
func (s *Service) RegistrationOptions(ctx context.Context, base string, caller command.Caller, proof Proof) (encoded jsontext.Value, err error) {
	party, err := relyingParty(base)
	if err != nil {
		return nil, err
	}
	err = s.withProof(ctx, caller, proof, func(ctx context.Context, account identity.Account) error {
		holder, err := s.roomyHolder(ctx, account)
		if err != nil {
			return err
		}
		options, session, err := party.BeginRegistration(holder, webauthn.WithExclusions(holder.credentials.CredentialDescriptors()))
		if err != nil {
			return fmt.Errorf("asking for a new passkey: %w", err)
		}
		encoded, err = s.begin(ctx, ceremony{registering, caller.CredentialID}, session, options)
		return err
	})
	return encoded, err
}

// Registered is a new passkey.
type Registered struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	UserVerified bool   `json:"user_verified"`
	// RecoveryCodes come with an account's first factor.
	RecoveryCodes []string `json:"recovery_codes,omitempty"`
}

// RegisterPasskey finishes what RegistrationOptions began.
func (s *Service) RegisterPasskey(ctx context.Context, base string, caller command.Caller, name string, answer jsontext.Value) (Registered, error) {
	if err := identity.CheckLine("name", name, maxPasskeyName); err != nil {
		return Registered{}, err
	}
	party, err := relyingParty(base)
	if err != nil {
		return Registered{}, err
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes(answer)
	if err != nil {
		return Registered{}, errNotWebAuthn
	}
	session, err := s.finish(ctx, ceremony{registering, caller.CredentialID}, parsed.Response.CollectedClientData)
	if err != nil {
		return Registered{}, err
	}
	credential, err := party.CreateCredential(holder{account: identity.Account{ID: caller.AccountID}}, session, parsed)
	if err != nil {
		return Registered{}, command.BadRequest("the passkey was not accepted: %.200s", err.Error())
	}
	added := Registered{
		ID: uuid.Must(uuid.NewV7()).String(), Name: cmp.Or(strings.TrimSpace(name), "Passkey"), UserVerified: credential.Flags.UserVerified,
	}
	err = s.db.Write(ctx, func(ctx context.Context) (err error) {
		added.RecoveryCodes, err = s.storePasskey(ctx, caller, added, credential)
		return err
	})
	return added, err
}

func (s *Service) storePasskey(ctx context.Context, caller command.Caller, added Registered, credential *webauthn.Credential) (recovery []string, err error) {
	account, err := s.identity.LockEnabled(ctx, caller.AccountID)
	if err != nil {
		return nil, err
	}
	if _, err := s.roomyHolder(ctx, account); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(credential)
	if err != nil {
		return nil, fmt.Errorf("encoding a passkey: %w", err)
	}
	inserted, err := s.db.Exec(ctx, `INSERT INTO passkeys (id, account_id, webauthn_id, name, credential, created_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (webauthn_id) DO NOTHING`,
		added.ID, account.ID, webAuthnID(credential.ID), added.Name, string(encoded), s.now().UnixMilli())
	if inserted == 0 {
		return nil, orElse(err, command.BadRequest("this passkey is registered already"))
	}
	if !account.MFAEnabled {
		if recovery, err = s.newRecoveryCodes(ctx, account.ID); err != nil {
			return nil, err
		}
	}
	if err := s.factorAdded(ctx, caller, account); err != nil {
		return nil, err
	}
	return recovery, s.log(ctx, account, "passkey_register", added.Name)
}

// RemovePasskey deletes one of the caller's passkeys.
func (s *Service) RemovePasskey(ctx context.Context, caller command.Caller, proof Proof, id string) error {
	if uuid.Validate(id) != nil {
		return command.ErrNotFound
	}
	return s.withProof(ctx, caller, proof, func(ctx context.Context, account identity.Account) error {
		var name string
		err := s.db.QueryRow(ctx, "DELETE FROM passkeys WHERE id = $1 AND account_id = $2 RETURNING name", id, account.ID).Scan(&name)
		if store.IsMissing(err) {
			return command.ErrNotFound
		}
		if err != nil {
			return err
		}
		if err := s.factorRemoved(ctx, account.ID); err != nil {
			return err
		}
		return s.log(ctx, account, "passkey_remove", name)
	})
}

// AllowPasswordless says whether a passkey alone signs the caller in.
func (s *Service) AllowPasswordless(ctx context.Context, caller command.Caller, proof Proof, allowed bool) error {
	return s.withProof(ctx, caller, proof, func(ctx context.Context, account identity.Account) error {
		passkeys, err := s.passkeys(ctx, account.ID)
		if allowed && len(passkeys) == 0 || err != nil {
			return orElse(err, command.BadRequest("add a passkey first"))
		}
		if _, err := s.db.Exec(ctx, "UPDATE accounts SET passwordless = $2 WHERE id = $1", account.ID, allowed); err != nil {
			return err
		}
		return s.log(ctx, account, "passwordless", fmt.Sprintf("a passkey alone signs in: %t", allowed))
	})
}
