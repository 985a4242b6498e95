package command

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Command is one entry of the catalogue: a tool, a REST route and an `obop call`.
type Command struct {
	// ID is "model.command". A connector's tool has no dot, and so no generic REST route.
	ID                 string
	Title, Description string
	// Allowed decides who may see and call the command. It depends on Caller.Rights alone.
	Allowed func(Caller) bool
	// InputSchema gives the JSON Schema of the input, without fields denied to the caller.
	InputSchema SchemaFunc
	// OutputSchema is optional and must admit errors too: clients discard what it refuses.
	OutputSchema jsontext.Value
	Envelope     Envelope
	// Unlisted commands are reached by a route of their own, and are no tools.
	Unlisted bool

	// ReadOnly commands run outside a transaction and leave no audit entry.
	ReadOnly    bool
	Destructive bool
	Idempotent  bool
	// NeedsApproval announces that an agent's call only proposes. Task.Preview enforces it.
	NeedsApproval bool

	// Prepare validates the input. It runs outside any transaction, so slow work such
	// as hashing and parsing belongs here.
	Prepare func(ctx context.Context, call Call) (Task, error)
}

// Tool is the command's name over MCP.
func (c *Command) Tool() string { return strings.Replace(c.ID, ".", "__", 1) }

// Needs returns an Allowed function that asks for one group.
func Needs(group string) func(Caller) bool {
	return func(c Caller) bool { return c.Holds(group) }
}

// SchemaFunc gives a JSON Schema as one caller may see it.
type SchemaFunc = func(Caller) jsontext.Value

// Schema returns a schema that is the same for every caller.
func Schema(schema string) SchemaFunc {
	return func(Caller) jsontext.Value { return jsontext.Value(schema) }
}

// Envelope is the wrapping of a command's answer over MCP.
type Envelope int

const (
	// StatusEnvelope is {"status":"ok","value":…}; a refusal is the REST error body.
	StatusEnvelope Envelope = iota
	// NoEnvelope is the value itself; a refusal is the REST error body.
	NoEnvelope
	// OKEnvelope is {"ok":true,"data":…} or {"ok":false,"error":{code,status,message,details}}.
	OKEnvelope
)

// Call is what a command is asked.
type Call struct {
	Caller Caller
	// Input is a JSON object without duplicate names.
	Input jsontext.Value
	// Unmask must be given every value that is written to a field. It returns the value
	// behind a mask token, nil for any other value, or a refusal. Never nil. What it returns
	// must stay out of errors, reports and logs, and must not be compared with what the caller chose.
	Unmask func(ctx context.Context, field *Field, value jsontext.Value) (jsontext.Value, error)
	// Echoes reports whether sent is the mask that the caller now sees for a field of record,
	// given by its position. It is set whenever Caller is an agent.
	Echoes func(ctx context.Context, field *Field, record Record, position int, sent jsontext.Value) (bool, error)
	// Plan is set when Input is a plan's Task.Stored and Caller is its decider. Which fields
	// may be written is still judged by the proposer's rights.
	Plan *PlanRun
}

// PlanRun tells a command about the plan it carries out.
type PlanRun struct {
	ID string
	// Proposer is the agent, with its owner's groups as they are now.
	Proposer Caller
	// Password, when set, is the approver's replacement for a password that the agent has seen.
	Password string
}

// Task is a validated call. Unless the command is ReadOnly, its functions run inside the
// dispatcher's transaction, which ctx carries, and again if that transaction is retried.
type Task struct {
	// Preview is set on a task that may need approval. It locks the target, checks that Run
	// could succeed, and changes nothing. A nil proposal means that no approval is needed.
	// When the target exists but Run would be refused, it returns both proposal and refusal.
	Preview func(ctx context.Context) (*Proposal, error)
	// Stored is the input that a plan keeps: masks restored, passwords hashed.
	// Nil means Call.Input.
	Stored jsontext.Value
	// Scans marks a read whose time may grow with the data. It runs when it is the caller's turn.
	Scans bool
	Run   func(ctx context.Context) (Result, error)
}

// Proposal describes what a task would do, for the person who decides.
type Proposal struct {
	// Groups must all be held to decide: the command's, and the one that reads the target.
	Groups []string
	// Model and Record are the target. Without a model, only RecordID and Title describe it.
	Model  *Model
	Record *Record
	// RecordID names the target. Title does so for people, where there is no Record.
	RecordID, Title string
	// Version is a fingerprint of the target below 2^53. Another value makes the plan stale.
	Version int64
	// Transition is the action that would run, with From set to the record's state.
	Transition *Action
	Changes    []Change
	// Parts are the records that Version covers beside Record, such as an invoice's lines.
	Parts *Parts
	// Effect says what would follow beyond Changes, and Warning what to think twice about. Both are sentences.
	Effect, Warning string
	// Destructive marks what cannot be undone.
	Destructive bool
	// SeenPassword marks a proposal holding a password that its agent knows.
	SeenPassword bool
}

// MaxParts is how many parts of one record a plan compares and shows.
const MaxParts = 1000

// Parts are the records of Model that belong to a proposal's target.
type Parts struct {
	Model *Model
	// Read reports false if there are too many to return.
	Read func(context.Context) (parts []Record, whole bool, err error)
}

// Erased is what party.erase leaves in each field.
const Erased = "[erased]"

// Change is one value that a proposal would replace. Nil means null.
type Change struct {
	Field    string
	From, To jsontext.Value
}

// Record is a stored row in clear. Values line up with its model's fields; nil means null.
type Record struct {
	ID     string
	Values []jsontext.Value
	// Editions has, for each personal field that was rewritten, the revision that last did so.
	// A mask belongs to one edition. It lines up with Values, and is nil if there is none.
	Editions []jsontext.Value
}

// Size is the bytes of the record's values.
func (r Record) Size() (size int) {
	for _, v := range r.Values {
		size += len(v)
	}
	return size
}

// Shape says how a result's records are laid out.
type Shape int

// The layouts: one object, an array, or {"rows":[…],"total":N}.
const (
	OneRecord Shape = iota
	RecordList
	RecordSearch
)

// Result is what a task produced. Records are in clear: the dispatcher denies and masks.
type Result struct {
	// Model is set when the answer is Records.
	Model   *Model
	Shape   Shape
	Records []Record
	Total   int64
	HasMore bool

	// Value is the answer otherwise. It is encoded as JSON and never masked.
	Value any

	// Writes become audit entries in the same transaction.
	Writes []Write
}

// Write names a changed record and its changed fields, never their values.
type Write struct {
	RecordID string
	Fields   []string
}

// Outcome is a result as the caller may see it, or the plan that replaced it.
type Outcome struct {
	Value   jsontext.Value
	Denied  []string
	HasMore bool
	// PlanID is set, and nothing else, when the call waits for approval.
	PlanID string
}

// OrNull makes empty text encode as null.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
