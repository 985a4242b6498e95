package testserver

import (
	"crypto/rand"
	"fmt"
)

func askingTools() []Tool {
	return []Tool{
		{
			Name: AskingTool, Description: "Asks the user to fill in a form.", ReadOnly: true, Run: askUser,
			Input: Schema(Object{"topic": typed("string")}),
		},
		{Name: "ask_visit", Description: "Asks the user to visit a page.", ReadOnly: true, Run: askVisit},
		{Name: "ask_model", Description: "Asks the client's model.", ReadOnly: true, Run: askModel},
		{Name: "ask_agent", Description: "Asks the client's model, and offers it a tool.", ReadOnly: true, Run: askAgent},
		{Name: "ask_roots", Description: "Asks for the client's roots.", ReadOnly: true, Run: askRoots},
	}
}

// Form returns a request for a form with every kind of field that the revision has.
func Form(revision string) Input {
	fields := Object{
		"name":    Object{"type": "string", "title": "Name", "maxLength": 80},
		"born":    Object{"type": "string", "format": "date"},
		"guests":  Object{"type": "integer", "minimum": 0, "maximum": 9},
		"budget":  typed("number"),
		"seated":  Object{"type": "boolean", "default": true},
		"drink":   Object{"type": "string", "enum": []string{"tea", "water"}},
		"dessert": Object{"type": "string", "enum": []string{"pie", "ice"}, "enumNames": []string{"Pie", "Ice cream"}},
	}
	if revision >= Rev20251125 {
		rooms := []Object{{"const": "hall", "title": "Hall"}, {"const": "yard", "title": "Yard"}}
		fields["room"] = Object{"type": "string", "oneOf": rooms, "default": "hall"}
		fields["other_rooms"] = Object{"type": "array", "items": Object{"anyOf": rooms}}
		fields["days"] = Object{"type": "array", "items": Object{"type": "string", "enum": []string{"sat", "sun"}}, "default": []string{"sat"}}
		fields.Set("Guest", "name", "default")
		fields.Set(2, "guests", "default")
		fields.Set(12.5, "budget", "default")
		fields.Set("tea", "drink", "default")
	}
	return Input{Key: "form", Method: Elicit, Params: Object{"message": "Who is coming?", "requestedSchema": Schema(fields, "name")}}
}

func askUser(c *Call) (Object, error) {
	form := Form(c.Revision)
	answers, err := c.Ask(form)
	if err != nil {
		return nil, err
	}
	answer := answers.Object(form.Key)
	if answer.Text("action") == "accept" {
		if err := fits(form.Params.Object("requestedSchema"), answer.Object("content")); err != nil {
			return nil, fmt.Errorf("the form is not filled in as asked: %w", err)
		}
	}
	return Textf("%s", Encode(answer)), nil
}

func askVisit(c *Call) (Object, error) {
	params := Object{"mode": "url", "message": "Please confirm on our page.", "url": "https://example.com/confirm"}
	if !c.modern {
		params["elicitationId"] = rand.Text()
	}
	answers, err := c.Ask(Input{Key: "visit", Method: Elicit, Params: params})
	if err != nil {
		return nil, err
	}
	if answers.Text("visit", "action") == "accept" && !c.modern {
		c.Notify("notifications/elicitation/complete", Object{"elicitationId": params["elicitationId"]})
	}
	return Textf("%s", Encode(answers["visit"])), nil
}

// Question returns a plain sampling request.
func Question() Input {
	return Input{Key: "question", Method: Sample, Params: Object{
		"messages":  []Object{{"role": "user", "content": TextBlock("What is the weather like?")}},
		"maxTokens": 100, "modelPreferences": Object{"speedPriority": 0.5},
	}}
}

func askModel(c *Call) (Object, error) { return relay(c, Question()) }

// askRoots sends params, which are optional, because the client of the Go SDK 1.8 fails on an input request without them.
func askRoots(c *Call) (Object, error) {
	return relay(c, Input{Key: "roots", Method: ListRoots, Params: Object{}})
}

// relay returns the client's answer as text.
func relay(c *Call, input Input) (Object, error) {
	answers, err := c.Ask(input)
	if err != nil {
		return nil, err
	}
	return Textf("%s", Encode(answers[input.Key])), nil
}

// askAgent gives the model the results of one turn of tool uses.
func askAgent(c *Call) (Object, error) {
	question := Question()
	question.Params["tools"] = []Object{{"name": "weather", "inputSchema": Schema(Object{})}}
	answers, err := c.Ask(question)
	if err != nil {
		return nil, err
	}
	answer := answers.Object(question.Key)
	var results []Object
	for _, block := range append(answer.Objects("content"), answer.Object("content")) {
		if block.Text("type") == "tool_use" {
			results = append(results, Object{"type": "tool_result", "toolUseId": block["id"], "content": []Object{TextBlock("Sunny.")}})
		}
	}
	if results == nil {
		return Textf("%s", Encode(answer)), nil
	}
	question.Key, question.Params["toolChoice"] = "follow-up", Object{"mode": "none"}
	question.Params["messages"] = append(question.Params.Objects("messages"),
		Object{"role": "assistant", "content": answer["content"]}, Object{"role": "user", "content": results})
	return relay(c, question)
}
