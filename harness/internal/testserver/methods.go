package testserver

import (
	"net/http"
	"slices"
)

func standardMethods() map[string]Handler {
	return map[string]Handler{
		"initialize":               legacy(initialize),
		"ping":                     legacy(func(*Call) (Object, error) { return Object{}, nil }),
		"server/discover":          modern(discover),
		"logging/setLevel":         legacy(needs(setLevel, "logging")),
		"tools/list":               needs(listTools, "tools"),
		"tools/call":               needs(callTool, "tools"),
		"resources/list":           needs(listResources, "resources"),
		"resources/templates/list": needs(listTemplates, "resources"),
		"resources/read":           needs(readResource, "resources"),
		"resources/subscribe":      legacy(needs(subscribe(true), "resources", "subscribe")),
		"resources/unsubscribe":    legacy(needs(subscribe(false), "resources", "subscribe")),
		"subscriptions/listen":     modern(listen),
		"prompts/list":             needs(listPrompts, "prompts"),
		"prompts/get":              needs(getPrompt, "prompts"),
		"completion/complete":      needs(complete, "completions"),
		"tasks/get":                onTask(getTask),
		"tasks/cancel":             onTask(cancelTask),
		"tasks/update":             modern(onTask(updateTask)),
		"tasks/result":             legacy(onTask(taskResult)),
		"tasks/list":               when((*Call).hasTasks, legacy(needs(listTasks, "tasks", "list"))),
	}
}

func when(applies func(*Call) bool, handle Handler) Handler {
	return func(c *Call) (Object, error) {
		if !applies(c) {
			return unknownMethod(c)
		}
		return handle(c)
	}
}

func modern(handle Handler) Handler { return when((*Call).Modern, handle) }

func legacy(handle Handler) Handler { return when(func(c *Call) bool { return !c.modern }, handle) }

func needs(handle Handler, capability ...string) Handler {
	return when(func(c *Call) bool { return c.offers(capability...) }, handle)
}

func unknownMethod(c *Call) (Object, error) {
	err := Errorf(MethodNotFound, "there is no method %q", c.Method)
	if c.modern {
		err.Status = http.StatusNotFound
	}
	return nil, err
}

func serverInfo() Object { return Object{"name": "mcpconform-testserver", "version": "1"} }

func initialize(c *Call) (Object, error) {
	spoken, wanted := c.Server.config.legacy(), c.Params.Text("protocolVersion")
	switch {
	case len(spoken) == 0:
		return nil, c.Server.unsupportedVersion(wanted)
	case wanted == "":
		return nil, badRequest(InvalidParams, "initialize needs a protocolVersion")
	case !slices.Contains(spoken, wanted):
		wanted = spoken[len(spoken)-1]
	}
	c.Revision, c.Capabilities = wanted, c.Params.Object("capabilities")
	c.Session.mu.Lock()
	c.Session.revision, c.Session.capabilities = c.Revision, c.Capabilities.Clone()
	c.Session.mu.Unlock()
	return Object{"protocolVersion": wanted, "capabilities": c.declared(), "serverInfo": serverInfo()}, nil
}

func discover(c *Call) (Object, error) {
	return c.cacheable(Object{"supportedVersions": c.Server.config.Revisions, "capabilities": c.declared()}), nil
}

// declared returns the server's capabilities as the revision has them.
func (c *Call) declared() Object {
	capabilities := c.Server.config.Capabilities.Clone()
	if c.Revision != Rev20251125 {
		capabilities.Delete("tasks")
	}
	if !c.modern {
		capabilities.Delete("extensions", TasksExtension)
	}
	return capabilities
}

func (c *Call) cacheable(result Object) Object {
	if c.modern {
		result["ttlMs"], result["cacheScope"] = c.Server.config.TTL, "public"
		if c.User != "" {
			result["cacheScope"] = "private"
		}
	}
	return result
}

func setLevel(c *Call) (Object, error) {
	level := c.Params.Text("level")
	if !slices.Contains(logLevels, level) {
		return nil, Errorf(InvalidParams, "there is no such log level")
	}
	c.Session.mu.Lock()
	defer c.Session.mu.Unlock()
	c.Session.logLevel = level
	return Object{}, nil
}
