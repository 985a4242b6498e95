package testserver

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// The methods by which a server asks its client.
const (
	Elicit    = "elicitation/create"
	Sample    = "sampling/createMessage"
	ListRoots = "roots/list"
)

// Input is something to ask of the client. Its Key is unique within the call.
type Input struct {
	Key, Method string
	Params      Object
}

func (i Input) request() Object {
	if i.Params == nil {
		return Object{"method": i.Method}
	}
	return Object{"method": i.Method, "params": i.Params}
}

// inputRequiredError ends a handler whose answers come with a later request.
type inputRequiredError struct{ result Object }

func (*inputRequiredError) Error() string { return "input is required" }

// Ask returns the client's results by key. A handler returns its error as it is. In 2026-07-28 that
// may become an input_required result, after which the handler runs again from its start.
func (c *Call) Ask(inputs ...Input) (Object, error) {
	missing := Object{}
	for _, input := range inputs {
		if path := c.lacks(input); path != nil {
			missing.Set(Object{}, path...)
		}
	}
	switch {
	case len(missing) > 0 && c.modern:
		return nil, missingCapabilities(missing)
	case len(missing) > 0:
		return nil, fmt.Errorf("the client must declare %s", Encode(missing))
	case c.modern && c.task != nil:
		return c.task.ask(inputs)
	case c.modern:
		return c.askInRounds(inputs)
	}
	answers := Object{}
	for _, input := range inputs {
		answer, err := c.Request(input.Method, input.Params)
		if err != nil {
			// The client's error is not the server's.
			return nil, errors.New(input.Method + " failed: " + err.Error())
		}
		answers[input.Key] = answer
	}
	return answers, nil
}

// lacks returns the path of a capability that the input needs and the client has not declared.
func (c *Call) lacks(input Input) []string {
	feature, _, _ := strings.Cut(input.Method, "/")
	path, since := []string{feature}, Rev20250326
	switch {
	case input.Params.Text("mode") == "url":
		path, since = append(path, "url"), Rev20251125
	case input.Method == Elicit && c.Capabilities.Has(feature, "url"):
		path, since = append(path, "form"), Rev20250618
	case input.Method == Elicit:
		since = Rev20250618
	case input.Params.Has("tools"):
		path, since = append(path, "tools"), Rev20251125
	}
	if c.Revision >= since && c.Capabilities.Has(path...) {
		return nil
	}
	return path
}

// askInRounds keeps the answers of earlier rounds in the requestState.
func (c *Call) askInRounds(inputs []Input) (Object, error) {
	if c.answers == nil {
		var err error
		if c.answers, err = c.openState(); err != nil {
			return nil, err
		}
	}
	given := c.Params.Object("inputResponses")
	if given == nil && c.Params.Has("inputResponses") {
		return nil, Errorf(InvalidParams, "inputResponses must be an object")
	}
	requests := Object{}
	for _, input := range inputs {
		switch {
		case c.answers.Has(input.Key):
		case !given.Has(input.Key):
			requests[input.Key] = input.request()
		case !given.Has(input.Key, answerMember[input.Method]):
			return nil, Errorf(InvalidParams, "the answer to %q is no result of %s", input.Key, input.Method)
		default:
			c.answers[input.Key] = given[input.Key]
		}
	}
	if len(requests) == 0 {
		return c.answers, nil
	}
	state := base64.RawURLEncoding.EncodeToString([]byte(Encode(Object{"answers": c.answers, "nonce": rand.Text()})))
	return nil, &inputRequiredError{Object{
		"resultType": "input_required", "inputRequests": requests, "requestState": state + "." + c.sign(state),
	}}
}

// answerMember has a member that each result of the method has.
var answerMember = map[string]string{Elicit: "action", Sample: "content", ListRoots: "roots"}

func (c *Call) openState() (Object, error) {
	if !c.Params.Has("requestState") {
		return Object{}, nil
	}
	state, signature, _ := strings.Cut(c.Params.Text("requestState"), ".")
	text, _ := base64.RawURLEncoding.DecodeString(state)
	value, _ := decode(text)
	payload, isObject := value.(Object)
	if !isObject || !hmac.Equal([]byte(signature), []byte(c.sign(state))) {
		return nil, Errorf(InvalidParams, "the requestState was not issued for this request")
	}
	return payload.Object("answers"), nil
}

// sign uses a constant key: a state guards nothing here, and must outlive a stdio process.
func (c *Call) sign(state string) string {
	mac := hmac.New(sha256.New, []byte("testserver"))
	fmt.Fprint(mac, state, "\n", c.Server.config.StateBinding(c))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func stateBinding(c *Call) string {
	return Encode([]any{c.User, c.Method, c.Params[namedBy[c.Method]], entry(Object{}, c.Arguments())})
}
