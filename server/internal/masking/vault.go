// Package masking decides what a caller sees of a record. It drops denied fields, replaces
// personal values with tokens such as NAME_1, and restores the tokens that come back.
package masking

import (
	"context"
	"math"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

// What one vault can hold.
const (
	maxMasks = 100_000
	maxBytes = 64 << 20
)

// How long a vault outlasts its latest new mask. A process ends its own vault when it exits:
// its lifetime only clears up after one that was killed.
const (
	credentialLifetime = 24 * time.Hour
	processLifetime    = 30 * 24 * time.Hour
)

// Vault says where a call's masks live. The zero value is the credential's own vault.
type Vault struct {
	session, process string
}

// SessionVault is the vault of the MCP session stored under hash. It ends with the session.
func SessionVault(hash string) Vault { return Vault{session: hash} }

// ProcessVault returns a new vault for a process to keep, and to End when it exits.
func ProcessVault() Vault { return Vault{process: secret.New("process_")} }

func (v Vault) id(caller command.Caller) string {
	switch {
	case v.session != "":
		return v.session
	case v.process != "":
		return v.process
	default:
		return caller.CredentialID
	}
}

// expiry is when the vault ends if nothing is added after now, in Unix milliseconds.
func (v Vault) expiry(now time.Time) int64 {
	switch {
	case v.session != "":
		return math.MaxInt64
	case v.process != "":
		return now.Add(processLifetime).UnixMilli()
	default:
		return now.Add(credentialLifetime).UnixMilli()
	}
}

// Vaults keeps every vault in the database, sealed.
type Vaults struct {
	db  *store.DB
	key *secret.Key
	now func() time.Time
	// known answers a repeated read. indexes are asked for what it lacks.
	known   cache
	indexes indexes
}

// New returns the vaults of a database.
func New(db *store.DB, key *secret.Key, now func() time.Time) *Vaults {
	return &Vaults{db: db, key: key, now: now}
}

// End deletes a process's vault.
func (v *Vaults) End(ctx context.Context, vault Vault) error {
	err := v.db.QueryRow(ctx, "SELECT id FROM vaults WHERE id = $1", vault.process).Scan(new(string))
	if store.IsMissing(err) {
		return nil // nothing was masked, so exiting needs no write
	}
	if err == nil {
		_, err = v.db.Exec(ctx, "DELETE FROM vaults WHERE id = $1", vault.process)
	}
	return err
}

// Sweep deletes the vaults that have expired.
func (v *Vaults) Sweep(ctx context.Context) error {
	_, err := v.db.Exec(ctx, "DELETE FROM vaults WHERE expires_at <= $1", v.now().UnixMilli())
	return err
}

// sealedAt names the place of a run's values for the sealing key, by its first token.
func sealedAt(vaultID, token string) string { return "mask " + vaultID + " " + token }
