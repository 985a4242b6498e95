-- +goose Up
ALTER TABLE plans ADD COLUMN runs TEXT NOT NULL DEFAULT ''; -- the action that needs the approval, if any
ALTER TABLE plans ADD COLUMN sealed_target BYTEA; -- the records as they were proposed; dropped when the plan ends
ALTER TABLE plans ADD COLUMN failure_detail TEXT;

-- An update of an invoice waits only when it posts. Posting is final, and uninstalling is not.
UPDATE plans SET runs = 'post', destructive = TRUE WHERE command IN ('invoice.post', 'invoice.update');
UPDATE plans SET destructive = FALSE WHERE command = 'module.uninstall';
