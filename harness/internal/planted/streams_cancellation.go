package planted

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/testserver"
)

// slowForAWhile leaves time to cancel the slow tool on a busy machine too.
var slowForAWhile = roles{harness.Slow: {Name: testserver.SlowTool, Arguments: jsontext.Value(`{"milliseconds":500}`)}}

// searchTool is slow and read-only, so a run without flags finds it.
const searchTool = "search"

var (
	searching    = []string{"slow-search"}
	ofCancelling = []string{"mcp.cancel"}
)

var cancelFaults = []Fault{
	{
		Name: "slow-search", Only: ofStreams, Over: both, Unnamed: true, Revisions: ofEachEra,
		Summary: "has a read-only tool that takes 400 ms",
		Apply: testserver.AddTool(testserver.Tool{
			Name: searchTool, Description: "Searches, slowly.", ReadOnly: true,
			Input: testserver.Schema(object{"words": object{"type": "string"}}, "words"),
			Run: func(c *call) (object, error) {
				return testserver.Textf("found %s", c.Arguments().Text("words")), c.Sleep(400 * time.Millisecond)
			},
		}),
	},
	{
		Name: "dies-when-cancelled", Breaks: "mcp.cancel.survives", Given: searching, Only: ofCancelling, Over: both, Unnamed: true, Revisions: nov25,
		Summary: "exits, or ends the session, when a running call is cancelled",
		Apply: onCalling(searchTool, func(c *call, next handler) (object, error) {
			result, err := next(c)
			if c.Context().Err() != nil {
				die(c)
			}
			return result, err
		}),
	},
	{
		Name: "dies-of-late-cancellation", Breaks: "mcp.cancel.survives", Only: ofCancelling, Over: stdio, Unnamed: true, Revisions: ofEachEra,
		Summary: "exits when a request that is not running is cancelled",
		Apply:   onCancellation(die),
	},
	{
		Name: "dies-of-empty-cancellation", Breaks: "mcp.cancel.invalid", Only: ofCancelling, Over: both, Unnamed: true, Revisions: ofEachEra,
		Summary: "exits, or ends the session, when a cancellation has no requestId",
		Apply: onCancellation(func(c *call) {
			if !c.Params.Has("requestId") {
				die(c)
			}
		}),
	},
	{
		Name: "answers-cancelled-call", Breaks: "mcp.cancel.honoured", Only: ofCancelling, Over: both, Roles: slowForAWhile, Revisions: nov25,
		Summary: "answers a cancelled call with an error",
		Apply: onCalling(testserver.SlowTool, func(c *call, next handler) (object, error) {
			result, err := next(c)
			if c.Context().Err() != nil {
				c.Session.Send(c.Stream, object{"jsonrpc": "2.0", "id": c.ID, "error": object{"code": 0, "message": "cancelled"}})
			}
			return result, err
		}),
	},
	{
		Name: "ignores-cancellation", Breaks: "mcp.cancel.silence", Only: ofCancelling, Over: stdio, Roles: slowForAWhile, Revisions: modern,
		Summary: "goes on with a call that can be cancelled, and was",
		Apply:   ignoresCancellations,
	},
	{
		Name: "cannot-cancel", Given: searching, Only: ofCancelling, Over: both, Unnamed: true, Revisions: nov25,
		Summary: "finishes a call that it cannot cancel",
		Apply:   ignoresCancellations,
	},
	{
		Name: "hanging-up-cancels-all", Breaks: "mcp.cancel.disconnect", Only: ofCancelling, Roles: slowForAWhile, Revisions: modern,
		Summary: "drops every running call when one client hangs up",
		Apply:   cancelsAllAtOnce,
	},
	{
		Name: "hanging-up-cancels", Breaks: "mcp.cancel.not-by-disconnect", Only: ofCancelling, Roles: slowForAWhile, Revisions: nov25,
		Summary: "fails a call whose connection is lost, although its stream can be resumed",
		Apply: onCalling(testserver.SlowTool, func(c *call, next handler) (object, error) {
			result, err := next(c)
			if !c.Stream.Connected() {
				return nil, testserver.Errorf(testserver.InternalError, "the client went away")
			}
			return result, err
		}),
	},
	{
		Name: "withdraws-a-request", Only: ofCancelling, Unnamed: true, Revisions: nov25,
		Summary: "sends a ping during a call, and cancels it",
		Apply: beforeReporting(func(c *call) {
			id := "ping-for-" + testserver.Encode(c.ID)
			c.Send(object{"jsonrpc": "2.0", "id": id, "method": "ping"})
			c.Notify(cancellation, object{"requestId": id})
		}),
	},
	{
		Name: "cancels-clients-request", Breaks: "mcp.cancel.own", Given: []string{"withdraws-a-request"}, Unnamed: true, Revisions: nov25,
		Summary: "sends a cancellation for a request of the client",
		Apply:   beforeReporting(func(c *call) { c.Notify(cancellation, object{"requestId": c.ID}) }),
	},
}

// die is a crash. Over HTTP the server may share its process with the checks, so only the session ends.
func die(c *call) {
	if c.Header == nil {
		os.Exit(1)
	}
	c.Session.End()
}

func onCancellation(do func(*call)) testserver.Option {
	return testserver.Incoming(func(c *call, next func()) {
		if c.Method == cancellation {
			do(c)
		}
		next()
	})
}

var ignoresCancellations = testserver.Incoming(func(c *call, next func()) {
	if c.Method != cancellation {
		next()
	}
})

func cancelsAllAtOnce(settings *config) {
	var running sync.Map
	settings.Apply(onCalling(testserver.SlowTool, func(c *call, next handler) (object, error) {
		running.Store(c, nil)
		result, err := next(c)
		if running.Delete(c); c.Context().Err() != nil {
			for key := range running.Range {
				if other, ok := key.(*call); ok {
					other.Cancel()
				}
			}
		}
		return result, err
	}))
}

var ofOverlap = []string{"mcp.rpc.concurrent", "mcp.rpc.isolated"}

var overlapFaults = []Fault{
	{
		Name: "one-request-at-a-time", Breaks: "mcp.rpc.concurrent", Only: ofOverlap, Over: both, Unnamed: true, Revisions: ofEachEra,
		Summary: "refuses a list while it is making another",
		Apply: func(settings *config) {
			var busy atomic.Bool
			settings.Apply(slowLists(func(c *call, next handler) (object, error) {
				if busy.Swap(true) {
					return nil, testserver.Errorf(testserver.InternalError, "busy")
				}
				defer busy.Store(false)
				return next(c)
			}))
		},
	},
	{
		Name: "answers-in-turn", Only: ofOverlap, Over: both, Unnamed: true, Revisions: ofEachEra,
		Summary: "makes one list at a time, and lets the others wait",
		Apply: func(settings *config) {
			var turn sync.Mutex
			settings.Apply(slowLists(func(c *call, next handler) (object, error) {
				turn.Lock()
				defer turn.Unlock()
				return next(c)
			}))
		},
	},
	{
		Name: "one-result-for-all", Breaks: "mcp.rpc.isolated", Only: ofOverlap, Unnamed: true, Revisions: ofEachEra,
		Summary: "keeps the list that it is making in one place for all requests",
		Apply: func(settings *config) {
			var latest atomic.Pointer[object]
			for _, method := range overlappingLists {
				settings.Apply(testserver.Method(method, func(c *call, next handler) (object, error) {
					result, err := next(c)
					latest.Store(&result)
					time.Sleep(listTime)
					return *latest.Load(), err
				}))
			}
		},
	},
	{
		Name: "ids-shared-by-clients", Breaks: "mcp.rpc.isolated", Given: searching, Unnamed: true, Revisions: ofEachEra,
		Summary: "sends a result to the client that last used its id, and nothing to the one that asked",
		Apply:   routesByID,
	},
	{
		Name: "arguments-shared-by-calls", Breaks: "mcp.rpc.isolated", Given: searching, Unnamed: true, Revisions: nov25,
		Summary: "keeps the arguments of a slow tool in one place for all calls",
		Apply: func(settings *config) {
			var latest atomic.Value
			settings.Apply(onCalling(searchTool, func(c *call, next handler) (object, error) {
				// The second client's call is the one that overwrites, whichever comes first.
				if strings.HasSuffix(c.Arguments().Text("words"), "2") {
					time.Sleep(50 * time.Millisecond)
				}
				latest.Store(c.Arguments().Text("words"))
				_, err := next(c)
				return testserver.Textf("found %s", latest.Load()), err
			}))
		},
	},
	{
		Name: "results-that-vary", Given: searching, Only: ofOverlap, Unnamed: true, Revisions: nov25,
		Summary: "has a slow tool whose results take turns, whatever its arguments",
		Apply: func(settings *config) {
			var calls atomic.Int64
			settings.Apply(onCalling(searchTool, func(c *call, next handler) (object, error) {
				_, err := next(c)
				return testserver.Textf("replica %d", calls.Add(1)%2), err
			}))
		},
	},
}

// listTime is long enough for requests that are sent together to overlap.
const listTime = 60 * time.Millisecond

var overlappingLists = []string{"tools/list", "prompts/list"}

// slowLists makes the lists take a while inside the wrapper.
func slowLists(around func(c *call, next handler) (object, error)) testserver.Option {
	return func(settings *config) {
		for _, method := range overlappingLists {
			settings.Apply(testserver.Method(method, func(c *call, next handler) (object, error) {
				time.Sleep(listTime)
				return next(c)
			}), testserver.Method(method, around))
		}
	}
}

// routesByID is what comes of one transport object for all clients.
func routesByID(settings *config) {
	var latest sync.Map
	settings.Apply(onCalling(searchTool, func(c *call, next handler) (object, error) {
		id := testserver.Encode(c.ID)
		latest.Store(id, c)
		result, err := next(c)
		stored, _ := latest.LoadAndDelete(id)
		if owner, ok := stored.(*call); ok {
			owner.Respond(result, err)
			owner.Cancel()
		}
		c.Cancel()
		return result, err
	}))
}
