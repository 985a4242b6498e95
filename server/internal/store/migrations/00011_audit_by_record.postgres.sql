-- +goose Up
-- The audit entries of one record. Another model's record_id may be too long for an index.
CREATE INDEX records_by_record_id ON records (((data ->> 'record_id') COLLATE "C")) WHERE model = 'audit_event';
