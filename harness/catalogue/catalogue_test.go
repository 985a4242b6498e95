package catalogue

import (
	"flag"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

var update = flag.Bool("update", false, "rewrite docs/requirements.md")

func TestTheManualListsTheCatalogue(t *testing.T) {
	const page = "../../docs/requirements.md"
	if *update {
		if err := os.WriteFile(page, []byte(Markdown()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(page); string(written) != Markdown() {
		t.Fatalf("docs/requirements.md is stale (%v): run go generate ./harness/catalogue", err)
	}
}

func TestAFaultyFileIsRefused(t *testing.T) {
	const good = "[[requirement]]\nid = 'a.b'\nlevel = 'MUST'\nimpact = 'formal'\nsource = 's'\nrule = 'r'\nfix = 'f'\n"
	for text, want := range map[string]string{
		good:                 "",
		good + good:          "used twice",
		good + "colour = 1":  "requirements/x.toml",
		good + "since = 'x'": "known revisions",
		good + "since = '2025-11-25'\nuntil = '2025-06-18'": "in that order",
		strings.Replace(good, "MUST", "must", 1):            "unknown level",
		strings.Replace(good, "formal", "", 1):              "the impact must be",
		strings.Replace(good, "'f'", "''", 1):               "all needed",
	} {
		_, err := load(fstest.MapFS{"requirements/x.toml": {Data: []byte(text)}})
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestTheOfficialScenariosMapToKnownRequirements(t *testing.T) {
	if _, err := loadComparisons(officialFiles); err != nil {
		t.Error(err)
	}
	const good = "[[scenario]]\nname = 'ping'\nids = ['mcp.ping']\n"
	for text, want := range map[string]string{
		good + good: "a name of its own",
		strings.Replace(good, "mcp.ping", "mcp.pong", 1): "mcp.pong is not in the catalogue",
		"[[scenario]]\nname = 'ping'":                    "ids or unchecked",
	} {
		if _, err := loadComparisons(fstest.MapFS{"official/x.toml": {Data: []byte(text)}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestAPatternMatchesWholeParts(t *testing.T) {
	for pattern, want := range map[string]bool{
		"oauth.pkce.required": true, "oauth.pkce": true, "oauth": true, "oauth.pkce.*": true, "  OAuth.PKCE\t": true,
		"oauth.pk": false, "pkce": false, "oauth.pkce.required.more": false, "": false,
	} {
		if got := Matches([]string{pattern}, "oauth.pkce.required"); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}
