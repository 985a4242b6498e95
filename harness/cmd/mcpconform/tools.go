package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/pflag"

	"example.com/mcpconform/harness"
)

// toolFlags say which of a server's tools may be called.
type toolFlags struct {
	named           []string
	most            int
	roles           map[harness.Role]*string
	changedResource string
}

func (f *toolFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.named, "tool", nil, "allow calls of this tool, given as `NAME` or NAME='{\"argument\":1}' (repeatable)")
	flags.IntVar(&f.most, "max-tools", harness.DefaultMaxTools, "call up to this `number` of read-only tools in each revision")
	f.roles = map[harness.Role]*string{}
	role := func(role harness.Role, behaviour string) {
		f.roles[role] = flags.String(strings.TrimPrefix(role.Flag(), "--"), "", "a `tool`, given as for --tool, that "+behaviour)
	}
	role(harness.Slow, "runs for a second or two")
	role(harness.Asking, "asks the client for input; its forms are accepted too")
	role(harness.Changing, "changes a list or a resource")
	role(harness.Task, "can run as a task")
	role(harness.Failing, "fails with these arguments")
	flags.StringVar(&f.changedResource, "changed-resource", "", "the `URI` of a resource that --changing-tool alters")
}

func (f *toolFlags) apply(target *harness.Target) error {
	if f.most < 1 {
		return errors.New("--max-tools must be at least 1")
	}
	target.MaxTools, target.ChangedResource = f.most, f.changedResource
	target.Tools, target.Roles = map[string]jsontext.Value{}, map[harness.Role]harness.NamedTool{}
	for _, value := range f.named {
		tool, err := parseTool("--tool", value)
		if err != nil {
			return err
		}
		target.Tools[tool.Name] = tool.Arguments
	}
	for role, value := range f.roles {
		if *value == "" {
			continue
		}
		tool, err := parseTool(role.Flag(), *value)
		if err != nil {
			return err
		}
		target.Roles[role] = tool
	}
	if _, named := target.Roles[harness.Changing]; f.changedResource != "" && !named {
		return errors.New("--changed-resource needs --changing-tool")
	}
	return nil
}

func parseTool(flag, value string) (harness.NamedTool, error) {
	name, text, hasArguments := strings.Cut(value, "=")
	tool := harness.NamedTool{Name: name}
	if !hasArguments {
		return tool, nil
	}
	if tool.Arguments = jsontext.Value(text); !tool.Arguments.IsValid() || tool.Arguments.Kind() != '{' {
		return tool, fmt.Errorf("%s %s: the arguments must be a JSON object", flag, name)
	}
	return tool, nil
}
