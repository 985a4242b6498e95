package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
)

// plantedSecrets makes secrets whose letters and digits can be looked for, whatever became of the rest.
type plantedSecrets struct {
	random  *rand.Rand
	secrets []string
	parts   []string
}

func (p *plantedSecrets) secret(separators ...string) string {
	var secret string
	for _, separator := range append(separators, "") {
		part := fmt.Sprintf("K%08xz", p.random.Uint32())
		p.parts, secret = append(p.parts, part), secret+part+separator
	}
	p.secrets = append(p.secrets, secret)
	return secret
}

// echo repeats a random secret in a random one of the usual encodings, and then each as it is.
func (p *plantedSecrets) echo() string {
	escapeAll := func(text string) string {
		return strings.NewReplacer("+", `\u002B`, "/", `\/`, "=", `\u003d`, "\n", `\n`).Replace(text)
	}
	encodings := []func(string) string{
		url.QueryEscape, url.PathEscape, html.EscapeString, strconv.Quote, escapeAll,
		func(text string) string { return strconv.Quote(escapeAll(text)) },
		func(text string) string { return url.QueryEscape(url.QueryEscape(text)) },
		func(text string) string { return text },
	}
	var words []string
	for _, i := range p.random.Perm(len(p.secrets)) {
		words = append(words, encodings[p.random.IntN(len(encodings))](p.secrets[i]))
	}
	return strings.Join(words, " and ")
}

func (p *plantedSecrets) expectHidden(t *testing.T, args ...string) {
	folder := t.TempDir()
	formats := []string{"json", "junit", "sarif", "html"}
	command := []string{"run", "-v", "--revision", "2025-11-25", "--only", "mcp.ping,mcp.tools,mcp.stdio.framing,mcp.rpc.unknown-method"}
	for _, format := range formats {
		command = append(command, "--"+format, filepath.Join(folder, format))
	}
	g := NewWithT(t)
	outputs := map[string]string{"the console": execute(t, append(command, args...)...).Output}
	for _, format := range formats {
		content, err := os.ReadFile(filepath.Join(folder, format))
		g.Expect(err).NotTo(HaveOccurred(), outputs["the console"])
		outputs[format] = string(content)
	}
	g.Expect(outputs["json"]).To(ContainSubstring("] and "), "the echo reaches the report")
	for name, output := range outputs {
		for _, part := range p.parts {
			if at := strings.Index(output, part); at >= 0 {
				t.Fatalf("%s shows a secret: %s", name, output[max(0, at-150):min(len(output), at+50)])
			}
		}
	}
}

func TestNoSecretOfAnHTTPServerReachesAnyOutput(t *testing.T) {
	for seed := range uint64(5) {
		p := &plantedSecrets{random: rand.New(rand.NewPCG(seed, 1))}
		t.Setenv("THE_CREDENTIAL", p.secret("+", "/", "="))
		path := fmt.Sprintf("/%s/mcp?api-key=%s&auth=%s&sig=%s&x=%s", p.secret("-"), p.secret(), p.secret("_"), url.QueryEscape(p.secret("+", "/")), p.secret())
		args := []string{
			"--token-env", "THE_CREDENTIAL", "--header", "X-Tenant: " + p.secret("&", "<"), "--header", "Cookie: a=" + p.secret(),
			"--tool", fmt.Sprintf(`look={"accessKey":%q}`, p.secret("+")),
		}
		echoes := []string{p.echo(), p.echo(), p.echo()}
		refuse := func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Echo", url.QueryEscape(echoes[0]))
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":%q,"data":%q}}`, echoes[1], echoes[2])
		}
		address := listen(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			list := func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"look","inputSchema":{"type":"object"}}]}}`)
			}
			tinyServer(map[string]http.HandlerFunc{"ping": refuse, "tools/call": refuse, "tools/list": list})(w, r)
		})
		p.expectHidden(t, append(args, "--url", strings.TrimSuffix(address, "/mcp")+path)...)
	}
}

func TestNoSecretOfAStdioServerReachesAnyOutput(t *testing.T) {
	for seed := range uint64(5) {
		p := &plantedSecrets{random: rand.New(rand.NewPCG(seed, 2))}
		t.Setenv("API_KEY_PROD", p.secret("+"))
		t.Setenv("SIGNER", "-----BEGIN KEY-----\n"+p.secret("+", "\n", "/", "\n", "+")+"\n-----END KEY-----")
		t.Setenv("DATABASE", "postgres://app:"+p.secret()+"@localhost/app")
		args := []string{
			"--accessKey", p.secret("/"), "--header", "Authorization: Bearer " + p.secret("+", "="), "--tenant=" + p.secret(), p.secret("_"),
			"--config", fmt.Sprintf(`{"id":%q}`, p.secret("+")), "https://example.invalid/" + p.secret() + "/mcp?s=" + p.secret(),
		}
		script := `cat "$0"; cat "$0" >&2; read line`
		p.expectHidden(t, slices.Concat([]string{"--", "sh", "-c", script, fileWith(t, p.echo()+"\n"+p.echo()+"\n")}, args)...)
	}
}

func TestASecretIsFoundInBase64AndWhereAnExcerptCutsIt(t *testing.T) {
	const secret = "correct horse+battery staple"
	var secrets wire.Secrets
	secrets.Add("secret", secret)
	g := NewWithT(t)
	for _, before := range []string{"", "a", "user:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + secret))
		g.Expect(secrets.Redact(encoded)).To(MatchRegexp(`^.{0,7}\[secret-1\].{0,3}$`))
	}
	g.Expect(secrets.Redact(wire.Excerpt("it is "+secret, 22))).To(Equal("it is [secret-1]…"))
}

func TestOrdinaryArgumentsStayReadable(t *testing.T) {
	t.Setenv("LANG", "en_US.UTF-8")
	for _, line := range []string{
		"npx -y @modelcontextprotocol/server-filesystem@2026.8.31 /srv/data --transport stdio --port=8080",
		"uv run --with fastmcp python secrets_test.go --key-file secrets_test.go --no-auth --readOnly",
		"npx mcp-remote https://example.com/v1/mcp --timeout 30",
	} {
		var secrets wire.Secrets
		hideSettings(&secrets, strings.Fields(line), os.Environ())
		NewWithT(t).Expect(shellLine(strings.Fields(line), &secrets)).To(Equal(line))
	}
}

func TestAPasswordBesideItsUserIsHiddenThoughItIsAnOrdinaryWord(t *testing.T) {
	for _, line := range []string{"server -u admin:sunshine", "server --user=admin:sunshine", "server --db app:sunshine@localhost/app"} {
		var secrets wire.Secrets
		hideSettings(&secrets, strings.Fields(line), nil)
		NewWithT(t).Expect(shellLine(strings.Fields(line), &secrets)).To(And(ContainSubstring(":[password-1]"), Not(ContainSubstring("sunshine"))))
	}
}

func TestAShortOrOrdinaryValueIsHiddenInItsPlaceOnly(t *testing.T) {
	for line, want := range map[string]string{
		"server|--foo|sunshine":                  "server --foo '[argument-1]'",
		"server|--foo=hunt2":                     "server '--foo=[argument-1]'",
		"server|-p|1234|--k8s|abc":               "server -p '[argument-1]' --k8s '[argument-2]'",
		"server|--foo|correct horse":             "server --foo '[argument-1]'",
		"server|--password|abc":                  "server --password '[secret-1]'",
		"server|--root-password|abc":             "server --root-password '[secret-1]'",
		"server|--root|Zq8xK2mPw7":               "server --root '[argument-1]'",
		"server|Ab3x":                            "server '[argument-1]'",
		"env|FOO=sunshine|server":                "env 'FOO=[argument-1]' server",
		"sh|-c|server --foo sunshine":            "sh -c 'server --foo [argument-1]'",
		`server|--config|{"foo":"sunshine"}`:     `server --config '{"foo":"[argument-1]"}'`,
		"server|--header|X-Tenant: abc":          "server --header 'X-Tenant: [argument-1]'",
		"server|-u|me:abc":                       "server -u 'me:[password-1]'",
		"server|postgres://postgres@db/app":      "server 'postgres://[user-1]@db/app'",
		"server|postgres://me:abc@db/app":        "server 'postgres://me:[password-1]@db/app'",
		"server|https://a.invalid/?x=abc&y=word": "server 'https://a.invalid/?x=[query-1]&y=[query-2]'",
		"client|--url|{url}|--name|{tool}":       "client --url '{url}' --name '{tool}'",
	} {
		var secrets wire.Secrets
		g, argv := NewWithT(t), strings.Split(line, "|")
		hideSettings(&secrets, argv, nil)
		g.Expect(shellLine(argv, &secrets)).To(Equal(want))
		const prose = "use --db postgres: sunshine, abc, a word, 1234 and a correct horse, --foo sunshines"
		g.Expect(secrets.Redact(prose)).To(Equal(prose), line)
	}
}

func TestAServerThatPrintsItsArgumentsShowsNoShortSecret(t *testing.T) {
	t.Setenv("API_KEY", "k9z")
	const script = `echo "$1 $2 [ '$1', '$2' ] [\"$1\",\"$2\"] API_KEY=$API_KEY" >&2; exit 1`
	got := execute(t, "run", "-v", "--only", "mcp.ping", "--", "sh", fileWith(t, script+"\n"), "--foo", "swordfish")
	NewWithT(t).Expect(got.Output).To(And(ContainSubstring("API_KEY=[secret-"), Not(MatchRegexp("swordfish|k9z"))))
}

func TestAShortSecretOfAnHTTPServerStaysOutOfTheRerunLine(t *testing.T) {
	url := listen(t, tinyServer(map[string]http.HandlerFunc{"ping": answerWith(http.StatusBadRequest, "A", "b", "")}))
	got := execute(t, "run", "--only", "mcp.ping", "--url", url+"?k=qz1", "--header", "X-Tenant: qz2", "--header", "Authorization: Bearer qz3",
		"--tool", `look={"pin":"qz4"}`)
	NewWithT(t).Expect(got.Output).To(And(ContainSubstring("rerun"), Not(ContainSubstring("qz"))))
}

func TestOrdinaryCommandsStayWhole(t *testing.T) {
	for _, line := range []string{
		"npx -y pkg --transport stdio --root docs",
		"npx -y @playwright/mcp@latest --browser chromium --output-dir out --max-results 500",
		"npm run --silent start",
		"uv run --directory src --python 3.12 --frozen server.py",
		"uvx mcp-server-git --repository myrepo",
		"python -u server.py --read-only serve",
		"docker run --rm -i --name srv --network host -v data:/data --init mcp/fetch",
		"docker compose run --rm -T server",
		"deno run -A main.ts",
		"java -jar app.jar",
	} {
		var secrets wire.Secrets
		hideSettings(&secrets, strings.Fields(line), nil)
		NewWithT(t).Expect(shellLine(strings.Fields(line), &secrets)).To(Equal(line))
	}
}
