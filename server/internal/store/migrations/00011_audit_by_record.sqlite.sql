-- +goose Up
-- The audit entries of one record. A condition on model here would make SQLite prepare every
-- statement on records again whenever its model is bound.
CREATE INDEX records_by_record_id ON records (model, (data ->> 'record_id')) WHERE (data ->> 'record_id') IS NOT NULL;
