package masking

import (
	"bytes"
	"context"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

// What one row holds: restoring a mask opens all of its run. A longer value has a run to itself.
const (
	maxRunMasks = 100
	maxRunBytes = 16 << 10
)

// mask is a value that needs a token.
type mask struct {
	record   *command.Record
	field    *command.Field
	position int
	token    string
}

func (m *mask) value() jsontext.Value { return m.record.Values[m.position] }

func (m *mask) setNumber(number int64) {
	m.token = Label(m.field) + "_" + strconv.FormatInt(number, 10)
}

// appendIdentity names one edition of one field of one record. An equal value elsewhere, or written
// again, gets another token, so an agent that writes a guess learns nothing from the token.
func (m *mask) appendIdentity(out []byte) []byte {
	// A field's name and an edition end at a dot, and a record's id is unique among all models.
	out = append(append(out, m.field.Name...), '.')
	if m.record.Editions != nil {
		out = append(out, m.record.Editions[m.position]...)
	}
	return append(append(append(out, '.'), m.record.ID...), m.value()...)
}

// sought is a mask that the cache does not know, with its name in the database.
type sought struct {
	*mask
	fingerprint fingerprint
}

func (v *Vaults) seek(masks ...*mask) []sought {
	wanted, fingerprintOf := make([]sought, len(masks)), v.key.Fingerprinter()
	var identity []byte
	for i, m := range masks {
		identity = m.appendIdentity(identity[:0])
		wanted[i] = sought{m, fingerprintOf(identity)}
	}
	return wanted
}

// Label is how the tokens of a field begin.
func Label(field *command.Field) string { return strings.ToUpper(field.Name) }

// assign gives every mask its token: from the cache, else from the vault, else a new one.
func (v *Vaults) assign(ctx context.Context, caller command.Caller, vault Vault, masks []mask) error {
	id, now := vault.id(caller), v.now()
	uncached := v.known.fill(id, now.UnixMilli(), masks)
	if len(uncached) == 0 {
		return nil
	}
	found, err := v.find(ctx, id, now.UnixMilli(), v.seek(uncached...))
	before := found
	if err == nil && len(found.missing) > 0 {
		err = v.db.WriteTogether(ctx, func(ctx context.Context) (err error) {
			found, err = v.complete(ctx, caller, vault, before, vault.expiry(now))
			return err
		})
	}
	if err != nil {
		return err
	}
	store.AfterCommit(ctx, func() {
		committed := v.now().UnixMilli()
		if before.expiresAt != 0 && before.expiresAt <= committed {
			return // The vault expired meanwhile, so the masks that were found in it may be gone.
		}
		v.indexes.add(found, committed)
		v.known.add(id, committed, found.expiresAt, uncached)
	})
	return nil
}

// complete issues the masks that l misses.
func (v *Vaults) complete(ctx context.Context, caller command.Caller, vault Vault, l lookup, expiresAt int64) (lookup, error) {
	if err := v.db.Lock(ctx, "masks "+caller.CredentialID); err != nil {
		return l, err
	}
	// Another request may have added some of them before the lock was ours.
	l, err := v.catchUp(ctx, l)
	if err != nil || len(l.missing) == 0 {
		return l, err
	}
	if l.expiresAt <= l.now { // Nothing was found of the vault, so it may have expired.
		if _, err := v.db.Exec(ctx, "DELETE FROM vaults WHERE id = $1 AND expires_at <= $2", l.vaultID, l.now); err != nil {
			return l, err
		}
	}
	last, err := v.makeRoom(ctx, caller, vault, expiresAt, l.missing)
	if err != nil {
		return l, err
	}
	runs, err := v.issue(ctx, l.vaultID, last, l.missing)
	l.runs, l.missing, l.expiresAt = slices.Concat(l.runs, runs), nil, expiresAt
	return l, err
}

// makeRoom creates or prolongs the vault, and refuses to fill it beyond its limits. It counts the
// masks to the credential, and returns the number of the last.
func (v *Vaults) makeRoom(ctx context.Context, caller command.Caller, vault Vault, expiresAt int64, masks []sought) (last int64, err error) {
	id := vault.id(caller)
	count, size := len(masks), 0
	for _, m := range masks {
		size += len(m.value())
	}
	// On SQLite, RETURNING makes a table for its row, which costs more than a second statement.
	made, err := v.db.Exec(ctx, `
		INSERT INTO vaults AS v (id, credential_id, session_hash, masks, bytes, expires_at)
		SELECT $1, $2, NULLIF($3, ''), $4, $5, $6
		WHERE $3 = '' OR EXISTS (SELECT 1 FROM mcp_sessions WHERE hash = $3)
		ON CONFLICT (id) DO UPDATE SET masks = v.masks + $4, bytes = v.bytes + $5, expires_at = $6`,
		id, caller.CredentialID, vault.session, count, size, expiresAt)
	if err != nil {
		return 0, err
	}
	if made == 0 {
		return 0, command.BadRequest("the session ended during this call, which changed nothing: start a new session")
	}
	if _, err := v.db.Exec(ctx, `
		INSERT INTO mask_counters AS c (credential_id, issued) VALUES ($1, $2)
		ON CONFLICT (credential_id) DO UPDATE SET issued = c.issued + $2`, caller.CredentialID, count); err != nil {
		return 0, err
	}
	err = v.db.QueryRow(ctx, "SELECT masks, bytes, issued FROM vaults JOIN mask_counters USING (credential_id) WHERE id = $1", id).
		Scan(&count, &size, &last)
	if err == nil && (count > maxMasks || size > maxBytes) {
		full := command.Refuse(http.StatusConflict, "vault_full",
			"a vault holds at most %d masks and %d MiB of masked values; this call changed nothing", maxMasks, maxBytes>>20)
		full.Hint = "Ask for fewer records, or start a new session. Without a session, the vault empties 24 hours after its last new mask."
		return 0, full
	}
	return last, err
}

// issue numbers the masks up to last, and stores them.
func (v *Vaults) issue(ctx context.Context, vaultID string, last int64, masks []sought) ([]run, error) {
	var runs []run
	for len(masks) > 0 {
		length := runLength(masks)
		stored, err := v.storeRun(ctx, vaultID, last-int64(len(masks))+1, masks[:length])
		if err != nil {
			return nil, err
		}
		runs, masks = append(runs, stored), masks[length:]
	}
	return runs, nil
}

// runLength is how many of the first masks go into one row.
func runLength(masks []sought) int {
	size := 0
	for i, m := range masks {
		if size += len(m.value()); i == maxRunMasks || i > 0 && size > maxRunBytes {
			return i
		}
	}
	return len(masks)
}

func (v *Vaults) storeRun(ctx context.Context, vaultID string, first int64, masks []sought) (run, error) {
	r := run{first, make([]fingerprint, len(masks))}
	digits, tokens, values := make([]byte, 0, 32*len(masks)), make([]string, len(masks)), make([][]byte, len(masks))
	for i, m := range masks {
		m.setNumber(first + int64(i))
		r.fingerprints[i], tokens[i], values[i] = m.fingerprint, m.token, m.value()
		digits = hex.AppendEncode(digits, m.fingerprint[:])
	}
	// The values are JSON scalars, in which a line feed is escaped.
	sealed := v.key.Seal(sealedAt(vaultID, tokens[0]), bytes.Join(values, []byte("\n")))
	_, err := v.db.Exec(ctx, "INSERT INTO mask_runs (vault_id, first_number, fingerprints, tokens, sealed) VALUES ($1, $2, $3, $4, $5)",
		vaultID, first, string(digits), strings.Join(tokens, " "), sealed)
	return r, err
}
