package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// block is a fenced block of the page, and the paragraph that introduces it.
type block struct {
	line                         int
	introduction, language, text string
}

var fenced = regexp.MustCompile("(?m)^(.*)\n\n```(\\w*)\n((?s:.*?))^```$")

func blocks(page string) []block {
	var all []block
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		all = append(all, block{
			line:         1 + strings.Count(page[:at[4]], "\n"),
			introduction: page[at[2]:at[3]], language: page[at[4]:at[5]], text: page[at[6]:at[7]],
		})
	}
	return all
}

// instruction finds the file that a block is for.
var instruction = regexp.MustCompile("(?i)(save this as|add this to the end of|make this change in) `([^`]+)`:$")

// follow runs the commands of a sh block, compares a text block with the last output, and writes
// any other into the file that its introduction names.
func (r *reader) follow(ctx context.Context, b block) error {
	switch b.language {
	case "sh":
		for line := range strings.Lines(b.text) {
			if err := r.execute(ctx, strings.TrimSpace(line)); err != nil {
				return err
			}
		}
		return nil
	case "text":
		return shows(r.output, b.text)
	}
	match := instruction.FindStringSubmatch(b.introduction)
	if match == nil {
		return errors.New("the paragraph before this block does not say what to do with it")
	}
	path, text := filepath.Join(r.folder, match[2]), b.text
	if !strings.EqualFold(match[1], "save this as") {
		old, err := os.ReadFile(path)
		if text = string(old) + b.text; err == nil && b.language == "diff" {
			text, err = patched(string(old), b.text)
		}
		if err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// shows wants the lines of an excerpt in the output, in order. An ellipsis stands for any text.
func shows(output, excerpt string) error {
	rest := output
	for line := range strings.Lines(excerpt) {
		for part := range strings.SplitSeq(strings.TrimSpace(line), "…") {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				return fmt.Errorf("the output lacks %q:\n%s", part, output)
			}
		}
	}
	return nil
}

// patched applies a diff of one hunk.
func patched(text, diff string) (string, error) {
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	if strings.Count(text, before.String()) != 1 {
		return "", fmt.Errorf("the file does not have these lines exactly once:\n%s", before.String())
	}
	return strings.Replace(text, before.String(), after.String(), 1), nil
}
