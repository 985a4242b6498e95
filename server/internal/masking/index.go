package masking

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"example.com/mcpconform/server/internal/store"
)

// fingerprint names a mask's identity in the database.
type fingerprint [16]byte

// run is masks with consecutive numbers, as one row holds them.
type run struct {
	first        int64
	fingerprints []fingerprint
}

func (r run) last() int64 { return r.first + int64(len(r.fingerprints)) - 1 }

// lookup is a search of a vault for masks. Runs are committed in the order of their numbers, so
// whoever has read up to one number needs only the later ones.
type lookup struct {
	vaultID        string
	now, expiresAt int64
	// indexed is the last number that the process knew of. runs are those beyond it.
	indexed int64
	runs    []run
	missing []sought
}

// find gives the masks the tokens that the vault has for them.
func (v *Vaults) find(ctx context.Context, vaultID string, now int64, masks []sought) (lookup, error) {
	l := v.indexes.search(vaultID, now, masks)
	if len(l.missing) == 0 {
		return l, nil
	}
	return v.catchUp(v.db.Brief(ctx), l)
}

// catchUp continues l with the runs that it has not seen.
func (v *Vaults) catchUp(ctx context.Context, l lookup) (lookup, error) {
	seen := l.indexed
	if len(l.runs) > 0 {
		seen = l.runs[len(l.runs)-1].last()
	}
	runs, err := store.All(ctx, v.db, func(row store.Scanner) (r run, err error) {
		var digits string
		if err := row.Scan(&l.expiresAt, &r.first, &digits); err != nil {
			return r, err
		}
		r.fingerprints, err = parseFingerprints(digits)
		return r, err
	}, `SELECT v.expires_at, r.first_number, r.fingerprints FROM vaults v JOIN mask_runs r ON r.vault_id = v.id
		WHERE v.id = $1 AND v.expires_at > $2 AND r.first_number > $3 ORDER BY r.first_number`, l.vaultID, l.now, seen)
	if err != nil || len(runs) == 0 {
		return l, err
	}
	numbers := map[fingerprint]int64{}
	addRuns(numbers, runs)
	l.runs, l.missing = slices.Concat(l.runs, runs), fillFrom(numbers, l.missing)
	return l, nil
}

func parseFingerprints(digits string) ([]fingerprint, error) {
	const size = len(fingerprint{})
	raw, err := hex.DecodeString(digits)
	if err != nil {
		return nil, fmt.Errorf("reading a vault: %w", err)
	}
	parsed := make([]fingerprint, len(raw)/size)
	for i := range parsed {
		parsed[i] = fingerprint(raw[i*size:])
	}
	return parsed, nil
}

func addRuns(numbers map[fingerprint]int64, runs []run) {
	for _, r := range runs {
		for i, f := range r.fingerprints {
			numbers[f] = r.first + int64(i)
		}
	}
}

// fillFrom gives masks their tokens, and returns those that numbers has none for.
func fillFrom(numbers map[fingerprint]int64, masks []sought) []sought {
	missing := make([]sought, 0, len(masks))
	for _, m := range masks {
		if number, known := numbers[m.fingerprint]; known {
			m.setNumber(number)
		} else {
			missing = append(missing, m)
		}
	}
	return missing
}

// maxIndexed bounds the indexes to about 12 MiB, or three full vaults.
const maxIndexed = 3*maxMasks + 1000

// indexes hold all the committed masks of some vaults, up to a number: the database has no index
// of fingerprints. Like the cache, they are good until the expiry last seen.
type indexes struct {
	mu     sync.RWMutex
	vaults map[string]*index
	size   int
}

type index struct {
	expiresAt, last int64
	numbers         map[fingerprint]int64
}

// weight counts the index itself as some masks.
func (i *index) weight() int { return 8 + len(i.numbers) }

func (x *indexes) search(vaultID string, now int64, masks []sought) lookup {
	x.mu.RLock()
	defer x.mu.RUnlock()
	l := lookup{vaultID: vaultID, now: now, missing: masks}
	if known := x.vaults[vaultID]; known != nil && now < known.expiresAt {
		l.expiresAt, l.indexed, l.missing = known.expiresAt, known.last, fillFrom(known.numbers, masks)
	}
	return l
}

// add keeps the runs that l has read or made, once they are committed.
func (x *indexes) add(l lookup, now int64) {
	if len(l.runs) == 0 {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	known := x.remove(l.vaultID)
	if known == nil || now >= known.expiresAt {
		known = &index{numbers: map[fingerprint]int64{}}
	}
	if known.last < l.indexed {
		return // It was dropped meanwhile, and would now have a gap.
	}
	addRuns(known.numbers, l.runs)
	known.expiresAt, known.last = max(known.expiresAt, l.expiresAt), max(known.last, l.runs[len(l.runs)-1].last())
	for other := range x.vaults { // in random order
		if x.size+known.weight() <= maxIndexed {
			break
		}
		x.remove(other)
	}
	if x.vaults == nil {
		x.vaults = map[string]*index{}
	}
	x.vaults[l.vaultID] = known
	x.size += known.weight()
}

func (x *indexes) remove(vaultID string) *index {
	known := x.vaults[vaultID]
	if known != nil {
		x.size -= known.weight()
		delete(x.vaults, vaultID)
	}
	return known
}
