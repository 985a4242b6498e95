//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/ci/bench/peer"
)

// checker judges the reply to the request with that id.
type checker func(reply []byte, id int64) error

func resultOf[T any](reply []byte, id int64) (result T, err error) {
	var frame struct {
		ID     int64 `json:"id"`
		Result *T    `json:"result"`
	}
	if err := json.Unmarshal(reply, &frame); err != nil {
		return result, err
	}
	if frame.ID != id || frame.Result == nil {
		return result, fmt.Errorf("no result for request %d", id)
	}
	return *frame.Result, nil
}

func checkResult(reply []byte, id int64) error {
	_, err := resultOf[struct{}](reply, id)
	return err
}

type tool struct {
	Name         string         `json:"name"`
	Title        string         `json:"title"`
	Description  string         `json:"description"`
	InputSchema  map[string]any `json:"inputSchema"`
	OutputSchema map[string]any `json:"outputSchema"`
}

// toolsIn sorts by name, as the SDKs do.
func toolsIn(result jsontext.Value) ([]tool, error) {
	var listed struct {
		Tools []tool `json:"tools"`
	}
	err := json.Unmarshal(result, &listed)
	slices.SortFunc(listed.Tools, func(a, b tool) int { return strings.Compare(a.Name, b.Name) })
	return listed.Tools, err
}

func (l *lab) checkTools(reply []byte, id int64) error {
	result, err := resultOf[jsontext.Value](reply, id)
	if err != nil {
		return err
	}
	tools, err := toolsIn(result)
	if err == nil && !reflect.DeepEqual(tools, l.tools) {
		err = errors.New("the tools are not obop's")
	}
	return err
}

type toolResult struct {
	Structured peer.Page `json:"structuredContent"`
	Content    [1]struct {
		Text string `json:"text"`
	} `json:"content"`
	IsError bool `json:"isError"`
}

func callList(arguments string) string {
	return `"method":"tools/call","params":{"name":"` + peer.ListTool + `","arguments":` + arguments + `}`
}

// page returns the request for the page from offset on, and its check.
func (l *lab) page(s server, offset int) (string, checker) {
	return callList(fmt.Sprintf(`{"limit":%d,"offset":%d}`, pageRows, offset)), func(reply []byte, id int64) error {
		result, err := resultOf[toolResult](reply, id)
		if err != nil {
			return err
		}
		var text peer.Page
		got, want := result.Structured, l.leads[offset:][:pageRows]
		switch {
		case result.IsError || got.Status != "ok" || got.HasMore != (offset+pageRows < len(l.leads)):
			return errors.New("the envelope is wrong")
		case !slices.EqualFunc(got.Value, want, s.shows):
			return errors.New("the rows are wrong")
		case json.Unmarshal([]byte(result.Content[0].Text), &text) != nil || !reflect.DeepEqual(text, got):
			return errors.New("the text differs from the structured content")
		}
		return nil
	}
}

func (s server) shows(got, stored peer.Lead) bool {
	if !s.masks {
		return got == stored
	}
	stored.ContactName, stored.ContactEmail = got.ContactName, got.ContactEmail
	return got == stored && strings.HasPrefix(got.ContactName, "CONTACT_NAME_") && strings.HasPrefix(got.ContactEmail, "CONTACT_EMAIL_")
}

// checkGuards shows that a server does the work that no good request reveals: it looks the
// token up and, but for the floor, validates the input.
func (l *lab) checkGuards(s server, c *client) error {
	token := c.token
	c.token += "0"
	status, err := c.send(http.MethodPost, appendRequest(nil, firstID, listTools))
	if c.token = token; err != nil {
		return err
	}
	if status != http.StatusUnauthorized {
		return fmt.Errorf("a wrong token got status %d", status)
	}
	if s.name == l.floor.name {
		return nil
	}
	return c.ask(callList(`{"limit":5001}`), func(reply []byte, id int64) error {
		result, err := resultOf[toolResult](reply, id)
		if err == nil && !result.IsError {
			err = errors.New("a limit beyond the schema's was accepted")
		}
		return err
	})
}
