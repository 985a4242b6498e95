package masking

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

var tokenShape = regexp.MustCompile(`^([A-Z][A-Z0-9_]{0,39})_[0-9]+$`)

// Restore returns the value behind the mask that the caller sent for field, or nil if value is no mask.
// labels are those of all personal fields: they tell a forgotten token from text that only looks like one.
func (v *Vaults) Restore(
	ctx context.Context, caller command.Caller, vault Vault, labels map[string]bool,
	field *command.Field, value jsontext.Value,
) (jsontext.Value, error) {
	token, ok := tokenIn(value, labels)
	if !ok || !caller.IsAgent() {
		return nil, nil
	}
	restored, err := v.open(ctx, vault.id(caller), token)
	masked := field.AccessFor(caller) == command.Masked
	switch {
	case store.IsMissing(err) && masked:
		unknown := command.Refuse(http.StatusBadRequest, "invalid_token", "invalid token")
		unknown.Hint = token + ", sent for " + field.Name + ", is not a mask of this session. Read the record again and use the mask it shows."
		return nil, unknown
	case store.IsMissing(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !masked:
		return nil, command.BadRequest("%s cannot take the mask %s: the field is not masked, so the value would show", field.Name, token)
	}
	return restored, nil
}

// open returns the value behind token, or store.ErrNoRows.
func (v *Vaults) open(ctx context.Context, vaultID, token string) (jsontext.Value, error) {
	number, err := strconv.ParseInt(token[strings.LastIndexByte(token, '_')+1:], 10, 64)
	if err != nil {
		return nil, store.ErrNoRows
	}
	var joined string
	var sealed []byte
	if err := v.db.QueryRow(ctx, `
		SELECT r.tokens, r.sealed FROM vaults v JOIN mask_runs r ON r.vault_id = v.id
		WHERE v.id = $1 AND v.expires_at > $2 AND r.first_number <= $3 ORDER BY r.first_number DESC LIMIT 1`,
		vaultID, v.now().UnixMilli(), number).Scan(&joined, &sealed); err != nil {
		return nil, err
	}
	tokens := strings.Fields(joined)
	position := slices.Index(tokens, token)
	if position < 0 {
		return nil, store.ErrNoRows
	}
	values, err := v.key.Open(sealedAt(vaultID, tokens[0]), sealed)
	if err != nil {
		return nil, err
	}
	return bytes.Clone(bytes.Split(values, []byte("\n"))[position]), nil
}

// Echoes reports whether sent is the token that the vault has for the field as record now holds it.
func (v *Vaults) Echoes(
	ctx context.Context, caller command.Caller, vault Vault,
	field *command.Field, record command.Record, position int, sent jsontext.Value,
) (bool, error) {
	token, ok := tokenIn(sent, map[string]bool{Label(field): true})
	if !ok {
		return false, nil
	}
	current := &mask{record: &record, field: field, position: position}
	found, err := v.find(ctx, vault.id(caller), v.now().UnixMilli(), v.seek(current))
	if err == nil {
		store.AfterCommit(ctx, func() { v.indexes.add(found, v.now().UnixMilli()) })
	}
	return current.token == token, err
}

func tokenIn(value jsontext.Value, labels map[string]bool) (string, bool) {
	// No token is this long, even with every character escaped.
	const longest = 512
	var text string
	if value.Kind() != '"' || len(value) > longest || json.Unmarshal(value, &text) != nil {
		return "", false
	}
	match := tokenShape.FindStringSubmatch(text)
	return text, match != nil && labels[match[1]]
}
