package contract

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// officialScenario is a scenario of the official suite, and the tool that adapters call in it.
type officialScenario struct{ name, tool string }

// plainScenario is the one that an adapter must have.
var plainScenario = officialScenario{"tools_call", "add_numbers"}

// scenarioFor picks the scenario in which an official adapter does what the errand needs.
func scenarioFor(e Errand) officialScenario {
	const signedInTool = "test-tool"
	switch script := e.script(); {
	case script.Grant == GrantClientCredentials:
		return officialScenario{"auth/client-credentials-basic", signedInTool}
	case e.ClientID != "":
		return officialScenario{"auth/pre-registration", signedInTool}
	case script.Documents:
		return officialScenario{"auth/basic-cimd", signedInTool}
	case script.SignIn:
		return officialScenario{"auth/metadata-default", signedInTool}
	case script.Asks:
		return officialScenario{"elicitation-sep1034-client-defaults", "test_client_elicitation_defaults"}
	}
	return plainScenario
}

// officialContext is the value of MCP_CONFORMANCE_CONTEXT.
type officialContext struct {
	Name         string `json:"name"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret,omitempty"`
}

// official runs an adapter for the official suite, which is told of no steps.
func official(argv []string) (Client, Front, error) {
	if err := findProgram(argv); err != nil {
		return nil, nil, err
	}
	var aliases sync.Map
	client := func(ctx context.Context, e Errand) error {
		endpoint, err := url.Parse(e.Server)
		if err != nil || !strings.HasPrefix(e.Server, "http://") {
			return errors.New("no attempt: the official suite has no stdio servers")
		}
		scenario, script := scenarioFor(e), e.script()
		if scenario != plainScenario {
			script.Scenario = scenario.name
		}
		aliases.Store(endpoint.Host, alias{ours: e.Tool, theirs: scenario.tool})
		defer aliases.Delete(endpoint.Host)
		variables := map[string]string{
			"MCP_CONFORMANCE_SCENARIO": scenario.name, "MCP_CONFORMANCE_PROTOCOL_VERSION": string(script.Revision),
			"MCP_CONFORMANCE_CONTEXT": "", "BROWSER": e.Browser,
		}
		if e.ClientID != "" {
			details, err := json.Marshal(officialContext{scenario.name, e.ClientID, script.ClientSecret})
			if err != nil {
				return err
			}
			variables["MCP_CONFORMANCE_CONTEXT"] = string(details)
		}
		return run(ctx, append(slices.Clone(argv), e.Server), variables, script)
	}
	return client, renaming(&aliases), nil
}
