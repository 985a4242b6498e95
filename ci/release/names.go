package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// keepsAll wants every name of the release in this tree too.
func keepsAll(ctx context.Context, names func(ctx context.Context, folder string) ([]string, error)) (string, error) {
	released, oldErr := names(ctx, *oldFolder)
	present, newErr := names(ctx, *newFolder)
	if err := errors.Join(oldErr, newErr); err != nil {
		return "", err
	}
	count := len(released)
	if count == 0 {
		return "", errors.New("none were found in the release")
	}
	if lost := slices.DeleteFunc(released, func(name string) bool { return slices.Contains(present, name) }); len(lost) > 0 {
		return "", fmt.Errorf("these are gone:\n%s", strings.Join(lost, "\n"))
	}
	return fmt.Sprintf("all %d are still there", count), nil
}

var firstWord = regexp.MustCompile(`(?m)^[a-z][\w.-]+`)

func requirementIDs(ctx context.Context, folder string) ([]string, error) {
	list, err := exec.CommandContext(ctx, filepath.Join(folder, "mcpconform"), "list").Output()
	return firstWord.FindAllString(string(list), -1), err
}

func commandLine(ctx context.Context, folder string) ([]string, error) {
	server, serverErr := commandsBelow(ctx, folder, "obop")
	harness, harnessErr := commandsBelow(ctx, folder, "mcpconform")
	return append(server, harness...), errors.Join(serverErr, harnessErr)
}

var (
	commandList = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	commandName = regexp.MustCompile(`(?m)^  ([a-z][\w-]*)`)
	flagNames   = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

// commandsBelow reads the help of a command and of those below it, and returns lines such as "obop serve --demo".
func commandsBelow(ctx context.Context, folder string, words ...string) ([]string, error) {
	command := strings.Join(words, " ")
	help, err := exec.CommandContext(ctx, filepath.Join(folder, words[0]), slices.Concat(words[1:], []string{"--help"})...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s --help: %w", command, err)
	}
	names := []string{command}
	for _, match := range flagNames.FindAllStringSubmatch(string(help), -1) {
		if names = append(names, command+" "+match[2]); match[1] != "" {
			names = append(names, command+" "+match[1])
		}
	}
	for _, match := range commandName.FindAllStringSubmatch(commandList.FindString(string(help)), -1) {
		if match[1] == "help" {
			continue
		}
		below, err := commandsBelow(ctx, folder, append(slices.Clip(words), match[1])...)
		if err != nil {
			return nil, err
		}
		names = append(names, below...)
	}
	return names, nil
}
