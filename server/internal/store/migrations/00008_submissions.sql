-- +goose Up
-- A form that a browser has sent. Both the id and the key of the answer derive from the form
-- and the browser's cookie, neither of which is stored.
CREATE TABLE submissions (
    id TEXT PRIMARY KEY,
    sent_at BIGINT NOT NULL,
    sealed_answer BYTEA -- null while the form is being served, and again once it is too old to show
);
CREATE INDEX submissions_by_time ON submissions (sent_at);
