-- +goose Up
-- Masks with consecutive numbers share a row: a row and two index entries for each mask made
-- a session's first read many times dearer than the later ones.
CREATE TABLE mask_runs (
    vault_id TEXT NOT NULL REFERENCES vaults (id) ON DELETE CASCADE,
    first_number BIGINT NOT NULL,
    fingerprints TEXT NOT NULL, -- 32 hex digits for each mask: a keyed hash of field, record and value
    tokens TEXT NOT NULL, -- joined by spaces
    sealed BYTEA NOT NULL, -- the values, joined by line feeds
    PRIMARY KEY (vault_id, first_number)
);

INSERT INTO mask_runs (vault_id, first_number, fingerprints, tokens, sealed)
SELECT vault_id, CAST(substr(token, length(rtrim(token, '0123456789')) + 1) AS BIGINT), fingerprint, token, sealed FROM masks;

DROP TABLE masks;
