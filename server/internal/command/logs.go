package command

import "context"

// SecurityEvent is one line of the security log. It never holds a secret.
type SecurityEvent struct {
	// User is the account concerned; Actor is who caused the event.
	User, Kind, Actor, Detail string
}

// SecurityLog appends an event, within the transaction that ctx carries, if any.
type SecurityLog func(ctx context.Context, event SecurityEvent) error

// AuditEvent is the trace of one committed write.
type AuditEvent struct {
	Write
	Actor, TokenLabel, Command string
	PlanID, ApprovedBy         string
}

// AuditLog appends events within the transaction that ctx carries.
type AuditLog func(ctx context.Context, events []AuditEvent) error

// ReadSecurityLog is the command that gives a person a page of the entries that they may read.
const ReadSecurityLog = "read_security_log"
