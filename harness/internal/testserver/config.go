// Package testserver is a correct MCP server with every feature, in memory, on HTTP and stdio.
// Options add to it or break it. It shares no code with obop or with the harness's client.
package testserver

import (
	"net/http"
	"slices"
	"strings"
)

// Handler answers a request with its result.
type Handler func(*Call) (Object, error)

// Config is all that a server does. Options change the standard one.
type Config struct {
	Catalogue
	// Revisions are those spoken, the oldest first.
	Revisions []string
	// Capabilities are those of all revisions together. What is not declared is not served.
	Capabilities Object
	Methods      map[string]Handler
	// ToolPageSize is the size of a page of tools, and PageSize that of other lists. Zero is no limit.
	ToolPageSize, PageSize int
	// TTL is the ttlMs of lists and reads.
	TTL int
	// StateBinding is what a requestState is valid for.
	StateBinding func(*Call) string

	// Authenticate names the user of an HTTP request, or refuses it. Nil admits everyone.
	Authenticate func(*http.Request) (user string, ok bool)
	// PreferJSON opens an event stream only if something precedes the response.
	PreferJSON bool
	// NoSessions, NoGET and NoEventIDs turn off optional parts of HTTP before 2026-07-28.
	NoSessions, NoGET, NoEventIDs bool

	incoming  []func(*Call, func())
	outgoing  []func(*Message, func(*Message))
	events    []func(*Stream, *Event)
	listening []func(*Stream)
	wrappers  []func(http.Handler) http.Handler
}

// Option changes a configuration. It runs once for each server, so what it declares is that server's state.
type Option func(*Config)

// Apply applies options in turn.
func (c *Config) Apply(options ...Option) {
	for _, option := range options {
		option(c)
	}
}

// All makes one option of several.
func All(options ...Option) Option { return func(c *Config) { c.Apply(options...) } }

// Incoming sees each message from the client, responses and notifications too, before it is
// validated. The hook may change the call, send messages, and call next or not. A request that
// next does not get stays unanswered unless the hook calls Respond. On stdio, nothing more is read
// while the hook is busy with initialize or with anything but a request.
func Incoming(hook func(c *Call, next func())) Option {
	return func(c *Config) { c.incoming = append(c.incoming, hook) }
}

// Outgoing sees each message to the client. The hook may change it, hold it, set another Stream, and
// call send any number of times. The first hook is nearest to the server.
func Outgoing(hook func(m *Message, send func(*Message))) Option {
	return func(c *Config) { c.outgoing = append(c.outgoing, hook) }
}

// Events changes each server-sent event once it has its id. An event left empty is not sent.
func Events(hook func(*Stream, *Event)) Option {
	return func(c *Config) { c.events = append(c.events, hook) }
}

// Listening is told of each new GET stream, and of stdout once the session is initialized.
func Listening(hook func(*Stream)) Option {
	return func(c *Config) { c.listening = append(c.listening, hook) }
}

// AroundHTTP wraps the HTTP handler. The first wrapper is nearest to the server.
func AroundHTTP(wrap func(next http.Handler) http.Handler) Option {
	return func(c *Config) { c.wrappers = append(c.wrappers, wrap) }
}

// Method adds a method or takes one over; next is what would have answered.
func Method(name string, handle func(c *Call, next Handler) (Object, error)) Option {
	return func(c *Config) {
		next := c.handler(name)
		c.Methods[name] = func(call *Call) (Object, error) { return handle(call, next) }
	}
}

// Results changes the results of the given methods, or of all, as they go out.
func Results(edit func(c *Call, result Object), methods ...string) Option {
	return Outgoing(func(m *Message, send func(*Message)) {
		if result := m.Body.Object("result"); result != nil && m.Call != nil && among(methods, m.Call.Method) {
			edit(m.Call, result)
		}
		send(m)
	})
}

// Errors changes the error responses of the given methods, or of all, as they go out.
func Errors(edit func(m *Message), methods ...string) Option {
	return Outgoing(func(m *Message, send func(*Message)) {
		if m.Body.Has("error") && m.Call != nil && among(methods, m.Call.Method) {
			edit(m)
		}
		send(m)
	})
}

// Sent changes the params of the server's notifications and requests of one method, also where
// they are entries of inputRequests.
func Sent(method string, edit func(params Object)) Option {
	return Outgoing(func(m *Message, send func(*Message)) {
		messages := []Object{m.Body}
		inputs := m.Body.Object("result", "inputRequests")
		for key := range inputs {
			messages = append(messages, inputs.Object(key))
		}
		for _, message := range messages {
			if message.Text("method") == method {
				edit(message.Object("params"))
			}
		}
		send(m)
	})
}

// Declared changes the capabilities that the server declares, and not what it serves.
func Declared(edit func(capabilities Object)) Option {
	return Results(func(_ *Call, result Object) { edit(result.Object("capabilities")) }, "initialize", "server/discover")
}

// Without removes a capability, such as "prompts" or "resources", "subscribe", and with it the feature.
func Without(path ...string) Option { return func(c *Config) { c.Capabilities.Delete(path...) } }

// The tokens of TwoUsers.
const (
	FirstToken  = "token-of-the-first-user"
	SecondToken = "token-of-the-second-user"
)

// TwoUsers demands FirstToken or SecondToken as a Bearer token over HTTP.
func TwoUsers(c *Config) {
	users := map[string]string{FirstToken: "first", SecondToken: "second"}
	c.Authenticate = func(r *http.Request) (string, bool) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		user, known := users[token]
		return user, known && strings.EqualFold(scheme, "Bearer")
	}
}

func among(methods []string, method string) bool {
	return len(methods) == 0 || slices.Contains(methods, method)
}

func (c *Config) handler(method string) Handler {
	if handle := c.Methods[method]; handle != nil {
		return handle
	}
	return unknownMethod
}

func (c *Config) speaks(revision string) bool { return slices.Contains(c.Revisions, revision) }

// legacy returns the revisions with a handshake.
func (c *Config) legacy() []string {
	return slices.DeleteFunc(slices.Clone(c.Revisions), func(revision string) bool { return revision >= Rev20260728 })
}

func standardConfig() Config {
	return Config{
		Catalogue: Catalogue{
			Tools:     slices.Concat(sampleTools(), askingTools(), roleTools()),
			Resources: sampleResources(), Templates: sampleTemplates(), Prompts: samplePrompts(),
		},
		Revisions: []string{Rev20250326, Rev20250618, Rev20251125, Rev20260728},
		Capabilities: Object{
			"tools":       Object{"listChanged": true},
			"prompts":     Object{"listChanged": true},
			"resources":   Object{"listChanged": true, "subscribe": true},
			"completions": Object{},
			"logging":     Object{},
			"tasks":       Object{"list": Object{}, "cancel": Object{}, "requests": Object{"tools": Object{"call": Object{}}}},
			"extensions":  Object{TasksExtension: Object{}, AppsExtension: Object{}},
		},
		Methods: standardMethods(), PageSize: 3, StateBinding: stateBinding,
	}
}
