package login

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"example.com/mcpconform/clients/wire"
)

// maxAgreements bounds the consent buttons pressed in one visit.
const maxAgreements = 3

// agreement matches a consent button. "Continue with" some other provider is none.
var agreement = regexp.MustCompile(`(?i)^\s*((allow|approve|authori[sz]e|accept|agree|confirm|grant|yes)\b|(connect|continue)\s*$)`)

// What runs in the page.
const (
	// tickScopes ticks the boxes that name one of the scopes.
	tickScopes = `scopes => {
		for (const box of document.querySelectorAll("input[type=checkbox]:not(:checked):enabled")) {
			const names = [box.value, box.name, box.id, ...[...box.labels].map(label => label.innerText.trim())];
			if (names.some(name => scopes.split(" ").includes(name))) box.click();
		}
	}`
	// describeForm tells what pressing a button would send. Properties of a form may be hidden
	// by controls of the same name, so it reads attributes.
	describeForm = `button => {
		const form = button.form;
		if (!form || button.type !== "submit") return "{}";
		const attribute = name => button.getAttribute("form" + name) ?? form.getAttribute(name) ?? "";
		return JSON.stringify({
			action: new URL(attribute("action"), button.baseURI).href,
			method: attribute("method"),
			query: new URLSearchParams(new FormData(form, button)).toString(),
			hidden: [...form.querySelectorAll("input[type=hidden]")].map(input => input.name),
		});
	}`
	submitForm = `([action, method, query]) => {
		const form = Object.assign(document.createElement("form"), {action, method});
		for (const [name, value] of new URLSearchParams(query)) {
			form.append(Object.assign(document.createElement("input"), {type: "hidden", name, value}));
		}
		document.body.append(form);
		HTMLFormElement.prototype.submit.call(form);
	}`
)

// agree presses a consent button, once on each page, after ticking the scopes that were asked
// for. If the page comes back, it wanted a choice: the first box is the least that will do.
func (p *person) agree(hops int) (bool, error) {
	button := p.page.GetByRole("button", playwright.PageGetByRoleOptions{Name: agreement}).First()
	if slices.Contains(p.agreed, hops) || len(p.agreed) == maxAgreements || !shows(button) || isBlank(p.page.Locator(anyTextField).First()) {
		return false, nil
	}
	if scope := p.trip.asked().Get("scope"); scope != "" {
		if _, err := p.page.Evaluate(tickScopes, scope); err != nil {
			return false, err
		}
	}
	if box := p.page.Locator(untickedBox).First(); len(p.agreed) > 0 && shows(box) {
		if err := box.Check(); err != nil {
			return false, err
		}
	}
	text, err := p.page.Locator("body").InnerText()
	if err != nil {
		return false, err
	}
	p.agreed, p.consent = append(p.agreed, hops), p.consent+text+"\n"
	if p.trip.Forge {
		return true, p.forge(button)
	}
	return true, button.Click()
}

// forge sends the button's form from a page of no site at all, so that Chromium itself decides
// which cookies go along. A button that works by script is simply pressed.
func (p *person) forge(button playwright.Locator) error {
	described, err := button.Evaluate(describeForm, nil)
	if err != nil {
		return err
	}
	var form struct {
		Action string   `json:"action"`
		Method string   `json:"method"`
		Query  string   `json:"query"`
		Hidden []string `json:"hidden"`
	}
	if err := wire.Decode(fmt.Append(nil, described), &form); err != nil {
		return err
	}
	if !strings.HasPrefix(form.Action, "http") {
		return button.Click()
	}
	values, err := url.ParseQuery(form.Query)
	if err != nil {
		return err
	}
	action := p.trip.forge(form.Action, values, form.Hidden)
	if _, err := p.page.Goto("data:text/html,<body>"); err != nil {
		return err
	}
	p.forged = action
	_, err = p.page.Evaluate(submitForm, []string{action, form.Method, values.Encode()})
	return err
}
