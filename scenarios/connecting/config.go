package connecting

import (
	"context"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/pelletier/go-toml/v2"

	"example.com/mcpconform/clients/config"
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/product"
)

// dialect is how a client documents its file. It shares nothing with the code that writes one.
type dialect struct {
	// servers and url are the names of keys. A client without url dials only as a connector.
	servers, url string
	// variable matches a reference to a secret, and captures its name.
	variable string
}

var dialects = map[string]dialect{
	"claude-code":    {"mcpServers", "url", `\$\{(\w+)\}`},
	"claude-desktop": {"mcpServers", "", `YOUR_(\w+)`},
	"claude-ai":      {},
	"cursor":         {"mcpServers", "url", `\$\{env:(\w+)\}`},
	"vscode":         {"servers", "url", `\$\{input:([\w-]+)\}`},
	"windsurf":       {"mcpServers", "serverUrl", `\$\{env:(\w+)\}`},
	"codex":          {"mcp_servers", "url", `$^`},
	"gemini":         {"mcpServers", "url", `\$(\w+)`},
	"generic":        {"mcpServers", "url", `YOUR_(\w+)`},
}

// entry is what a client learns from its file.
type entry struct {
	Command   string            `json:"command"`
	Args      []string          `json:"args"`
	Env       map[string]string `json:"env"`
	Headers   map[string]string `json:"headers"`
	Forwarded []string          `json:"env_vars"`
	TokenFrom string            `json:"bearer_token_env_var"`
	Other     map[string]any    `json:",embed"` //nolint:staticcheck // The linter knows only the older name of this option.
}

func configurations(stage *product.Stage) {
	for _, client := range config.Clients() {
		d := dialects[client.Name]
		setup := func(server config.Server, err error) config.Setup {
			return harness.Must(config.For(client.Name, harness.Must(server, err)))
		}

		It("connects "+client.Name+" by signing in", harness.Checks("obop.clients.config"), func(ctx SpecContext) {
			printed := setup(config.Remote(stage.Shared.Endpoint(), true))
			person := harness.Must(stage.Shared.NewPerson(ctx, "base.user"))
			session := login.NewSession(login.Config{
				Endpoint: d.address(printed), HTTP: stage.HTTP, Agent: &login.Forms{Username: person.Name, Password: person.Password},
			})
			Expect(printed.Text).NotTo(MatchRegexp(`(?i)bearer`), "a client with a token never signs in")
			expectToolCall(ctx, harness.Connect(ctx, mcp.Config{URL: session.Endpoint, HTTP: stage.HTTP, Token: harness.Must(session.Token(ctx))}))
		})

		if d.url != "" {
			It("connects "+client.Name+" with a token", harness.Checks("obop.clients.config"), func(ctx SpecContext) {
				printed := setup(config.Remote(stage.Shared.Endpoint(), false))
				server := d.read(printed, secrets(ctx, stage))
				token, isBearer := strings.CutPrefix(server.Headers["Authorization"], "Bearer ")
				Expect(isBearer).To(BeTrue(), printed.Text)
				expectToolCall(ctx, harness.Connect(ctx, mcp.Config{URL: d.address(printed), HTTP: stage.HTTP, Token: token}))
			})
		}

		if d.servers != "" {
			It("connects "+client.Name+" over stdio", harness.Checks("obop.clients.config"), func(ctx SpecContext) {
				obop := product.Command(stage.Shared.Command(ctx)).Path
				server := d.read(setup(config.Stdio(obop, stage.Shared.DatabaseURL, true)), secrets(ctx, stage))
				command := &mcp.Command{Argv: append([]string{server.Command}, server.Args...), Env: []string{}}
				for name, value := range server.Env {
					command.Env = append(command.Env, name+"="+value)
				}
				expectToolCall(ctx, harness.Connect(ctx, mcp.Config{Command: command}))
			})
		}
	}
}

// secrets are what a person would have in the environment, or type in.
func secrets(ctx context.Context, stage *product.Stage) map[string]string {
	return map[string]string{
		"OBOP_TOKEN":        harness.Must(stage.Shared.NewAgent(ctx, "base.user")).Token,
		"OBOP_DATABASE_URL": stage.Shared.DatabaseURL,
		"OBOP_SECRET_KEY":   stage.Shared.SecretKey,
	}
}

func (d dialect) address(setup config.Setup) string {
	if d.url == "" {
		return regexp.MustCompile(`http\S+`).FindString(setup.Text)
	}
	address, _ := d.read(setup, nil).Other[d.url].(string)
	Expect(address).NotTo(BeEmpty(), "%s in %s", d.url, setup.Text)
	return address
}

// read returns the entry for obop, with the secrets filled in.
func (d dialect) read(setup config.Setup, secrets map[string]string) entry {
	text := []byte(setup.Text)
	if setup.Syntax == "toml" {
		var tables map[string]any
		Expect(toml.Unmarshal(text, &tables)).To(Succeed())
		text = harness.Must(json.Marshal(tables))
	}
	var file struct {
		Inputs []struct {
			ID   string `json:"id"`
			Asks string `json:"description"`
		} `json:"inputs"`
		Sections map[string]map[string]entry `json:",embed"` //nolint:staticcheck // As above.
	}
	Expect(json.Unmarshal(text, &file)).To(Succeed())
	Expect(file.Sections).To(HaveKeyWithValue(d.servers, HaveKey("obop")))

	prompts := map[string]string{}
	for _, input := range file.Inputs {
		prompts[input.ID] = secrets[input.Asks]
	}
	variable := regexp.MustCompile(d.variable)
	expand := func(values map[string]string) map[string]string {
		expanded := map[string]string{}
		for key, value := range values {
			expanded[key] = variable.ReplaceAllStringFunc(value, func(reference string) string {
				name := variable.ReplaceAllString(reference, "$1")
				return secrets[name] + prompts[name]
			})
		}
		return expanded
	}
	server := file.Sections[d.servers]["obop"]
	server.Env, server.Headers = expand(server.Env), expand(server.Headers)
	for _, name := range server.Forwarded {
		server.Env[name] = secrets[name]
	}
	if server.TokenFrom != "" {
		server.Headers["Authorization"] = "Bearer " + secrets[server.TokenFrom]
	}
	return server
}
