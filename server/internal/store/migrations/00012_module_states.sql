-- +goose Up
-- A record that was created during an upgrade of its module may have no state. Which fields need
-- one is in the manifest, so the server fills them in when it starts, and clears the mark.
ALTER TABLE modules ADD COLUMN may_lack_states BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE modules SET may_lack_states = TRUE;
