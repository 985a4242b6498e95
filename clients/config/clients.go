package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Clients returns all clients, in the order of the manual.
func Clients() []Client {
	return []Client{
		{Name: "claude-code", Title: "Claude Code", setup: claudeCode},
		{Name: "claude-desktop", Title: "Claude Desktop", setup: claudeDesktop},
		{Name: "claude-ai", Title: "claude.ai", setup: connector, RemoteOnly: true},
		{Name: "cursor", Title: "Cursor", setup: cursor},
		{Name: "vscode", Title: "VS Code", setup: vsCode},
		{Name: "windsurf", Title: "Windsurf", setup: windsurf},
		{Name: "codex", Title: "Codex CLI", setup: codex},
		{Name: "gemini", Title: "Gemini CLI", setup: gemini},
		{Name: "generic", Title: "Any other client", setup: generic},
	}
}

func claudeCode(s Server) Setup {
	server := s.entry(variable("${%s}")).typed()
	words := []string{"claude", "mcp", "add"}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		words = append(words, "--env", name+"="+server.Env[name])
	}
	// --env takes every word up to the next flag, so the name must not follow it.
	words = append(words, "--transport", server.Type, Name)
	switch {
	case s.stdio():
		words = append(words, "--scope", "project", "--", s.command, "mcp")
	case s.oauth():
		words = append(words, s.url, "--scope", "project")
	default:
		words = append(words, s.url, "--scope", "project", "--header", "Authorization: "+server.Headers["Authorization"])
	}
	setup := inProject(".mcp.json", "", mcpServers(server))
	setup.Command = shell(words)
	setup.After = s.next("Start Claude Code, approve the server, and sign in with `/mcp` or `claude mcp login obop`.") +
		" `--scope user` adds the server to all projects."
	return setup
}

func claudeDesktop(s Server) Setup {
	if !s.stdio() {
		setup := connector(s)
		setup.After += " For a server on this machine, use `--stdio`."
		return setup
	}
	const file = "~/Library/Application Support/Claude/claude_desktop_config.json"
	return Setup{
		Before: "Open Settings → Developer → Edit Config. The file is `" + file + "` on macOS and " +
			"`%APPDATA%\\Claude\\claude_desktop_config.json` on Windows. Add:",
		File: file, Syntax: "json", Text: mcpServers(s.entry(Placeholder)),
		After: "Claude Desktop documents no variables for this file. " + s.replace() + " Then restart it.",
	}
}

func connector(s Server) Setup {
	return Setup{
		Before: "Add a connector, which needs no token:",
		Text: "1. Open Customize → Connectors, and add a custom connector. On Team and Enterprise plans, an owner adds it.\n" +
			"2. Enter the name " + Name + " and the URL " + s.url + "\n" +
			"3. If asked for an OAuth client, choose Register automatically. Leave the client id and secret empty.\n" +
			"4. Connect, sign in, tick the groups to give, and press Allow.",
		After: "Anthropic's servers make the requests, so the URL must be https and reachable from the internet. " +
			"Start obop with that origin in `OBOP_PUBLIC_URL`. Claude's published identity works only with `OBOP_CLIENT_METADATA=1`.",
	}
}

func cursor(s Server) Setup {
	server := s.entry(variable("${env:%s}"))
	if s.stdio() {
		server = server.typed()
	}
	setup := inProject(".cursor/mcp.json", "~/.cursor/mcp.json", mcpServers(server))
	setup.After = s.next("Open Customize in Cursor's sidebar, and connect the server. " +
		"If the redirect of an older version is refused, start obop with " +
		"`OBOP_EXTRA_REDIRECT_URIS=cursor://anysphere.cursor-mcp/oauth/callback`.")
	if !s.stdio() && !s.oauth() {
		setup.After += " Cursor is reported to ignore this header when a server offers OAuth, as obop does. " +
			"If it asks you to sign in, use `--oauth` or `--stdio`."
	}
	return setup
}

func vsCode(s Server) Setup {
	id := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
	content := document{Servers: named(s.entry(func(name string) string { return "${input:" + id(name) + "}" }).typed())}
	for _, name := range s.secrets {
		content.Inputs = append(content.Inputs, input{Type: "promptString", ID: id(name), Description: name, Password: true})
	}
	setup := inProject(".vscode/mcp.json", "", content.String())
	setup.After = "VS Code opens the browser when it starts the server."
	if !s.oauth() {
		setup.After = "VS Code asks for " + s.list(backticked) + " when it first starts the server. " +
			"It does not forward a server with such inputs to Copilot's agent sessions. For those, use `--oauth`."
	}
	return setup
}

func windsurf(s Server) Setup {
	server := s.entry(variable("${env:%s}"))
	server.ServerURL, server.URL = server.URL, ""
	const file = "~/.codeium/windsurf/mcp_config.json"
	return Setup{
		Before: "Add this to `" + file + "`. Versions named Devin Desktop read `~/.config/devin/mcp_config.json`, " +
			"or `%APPDATA%\\devin\\mcp_config.json` on Windows:",
		File: file, Syntax: "json", Text: mcpServers(server),
		After: s.next("Refresh the list of MCP servers, and sign in."),
	}
}

func codex(s Server) Setup {
	lines := []string{"[mcp_servers." + Name + "]"}
	switch {
	case s.stdio():
		lines = append(lines, fmt.Sprintf("command = %q", s.command), `args = ["mcp"]`,
			`env_vars = ["`+strings.Join(s.secrets, `", "`)+`"]`)
	case s.oauth():
		lines = append(lines, fmt.Sprintf("url = %q", s.url))
	default:
		lines = append(lines, fmt.Sprintf("url = %q", s.url), fmt.Sprintf("bearer_token_env_var = %q", TokenVariable))
	}
	if s.database != "" {
		lines = append(lines, "", "[mcp_servers."+Name+".env]", fmt.Sprintf("%s = %q", DatabaseVariable, s.database))
	}
	const file = "~/.codex/config.toml"
	return Setup{
		Before: "Add this to `" + file + "`, or to `.codex/config.toml` in a project that Codex trusts:",
		File:   file, Syntax: "toml", Text: strings.Join(lines, "\n"),
		After: s.next("Sign in with `codex mcp login obop`."),
	}
}

func gemini(s Server) Setup {
	server := s.entry(variable("$%s"))
	if !s.stdio() {
		server = server.typed()
	}
	if s.oauth() {
		server.OAuth = &switchedOn{Enabled: true}
	}
	const file = "~/.gemini/settings.json"
	return Setup{
		Before: "Add this to `" + file + "`:", File: file, Syntax: "json", Text: mcpServers(server),
		After: s.next("Start Gemini CLI, and let it open the browser."),
	}
}

func generic(s Server) Setup {
	setup := Setup{
		Before: "Most clients take this form in their MCP settings:", Syntax: "json", Text: mcpServers(s.entry(Placeholder).typed()),
		After: "The client finds the sign-in page by itself.",
	}
	if !s.oauth() {
		setup.After = s.replace() + " Use a variable if the client allows it."
	}
	return setup
}

func inProject(file, everywhere, text string) Setup {
	before := "Add this to `" + file + "` in your project"
	if everywhere != "" {
		before += ", or to `" + everywhere + "` for all projects"
	}
	return Setup{Before: before + ":", File: file, Syntax: "json", Text: text}
}

// next says how to sign in, or else which variables to set.
func (s Server) next(signIn string) string {
	if s.oauth() {
		return signIn
	}
	return "Set " + s.list(backticked) + " where the client starts."
}

func (s Server) replace() string {
	return "Replace " + s.list(func(name string) string { return backticked(Placeholder(name)) }) + ", and keep the file private."
}

func (s Server) list(spell func(string) string) string {
	names := make([]string, len(s.secrets))
	for i, name := range s.secrets {
		names[i] = spell(name)
	}
	return strings.Join(names, ", ")
}

func backticked(text string) string { return "`" + text + "`" }
