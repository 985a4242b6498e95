package login

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"example.com/mcpconform/clients/oauth"
)

// What ordinary pages are made of.
const (
	passwordField = `input[type=password]:visible`
	nameField     = `input:is([autocomplete~=username], [type=email], [name*=user i], [name*=login i], [name*=email i], [name*=identifier i])` +
		`:not([type=password], [type=submit], [type=checkbox], [readonly]):visible`
	anyTextField = `input:is(:not([type]), [type=text], [type=email], [type=tel], [type=number]):not([readonly]):visible`
	anyControl   = `:is(input, select, button):visible`
	untickedBox  = `input[type=checkbox]:not(:checked):enabled:visible`
)

// stuckError is a page that the person must not, or cannot, get past.
type stuckError string

func (e stuckError) Error() string { return string(e) }

// person does on one page what a Browser's owner would.
type person struct {
	*Browser
	page playwright.Page
	trip Trip
	// home is the origin of the authorization endpoint.
	home string
	// done holds the actions taken in this visit: none is repeated, least of all a refused password.
	done map[string]bool
	// agreed holds the number of hops at each click on a consent button.
	agreed []int
	// consent and forged become the fields of the Visit.
	consent, forged string
}

// act takes the next action that the page offers, or waits for the rest of the page. Its error may
// be no more than a navigation that came in between.
func (p *person) act(hops int) (acted bool, err error) {
	// A page that is still being parsed may show its button before its boxes, or look like a dead end.
	if state, err := p.page.Evaluate("document.readyState"); err != nil || state == "loading" {
		return err == nil, err
	}
	for i, step := range p.Steps.Steps {
		if target := p.page.Locator(step.selector()).First(); shows(target) && p.first(fmt.Sprint("step ", i)) {
			return true, p.take(step, target)
		}
	}
	password := p.page.Locator(passwordField).First()
	name := p.page.Locator(nameField).First()
	switch {
	case shows(password):
		if !p.first("password") {
			return false, nil
		}
		return true, p.signIn(password)
	case shows(name) && !p.done["password"] && p.first("name"):
		return true, p.submit(name, p.Username)
	}
	return p.agree(hops)
}

func (p *person) first(action string) bool {
	isFirst := !p.done[action]
	p.done[action] = true
	return isFirst
}

func (p *person) take(step Step, target playwright.Locator) error {
	switch {
	case step.Check != "":
		return target.Check()
	case step.Click != "":
		return target.Click()
	case step.Env != "":
		return p.confide(target, step.Value)
	}
	return target.Fill(step.Value)
}

// signIn fills the name that belongs to a password field, unless a step or an earlier page has.
func (p *person) signIn(password playwright.Locator) error {
	form := p.page.Locator("form:has(" + passwordField + ")").First()
	if !shows(form) {
		form = p.page.Locator("body")
	}
	for _, selector := range []string{nameField, anyTextField} {
		if name := form.Locator(selector).First(); shows(name) {
			if isBlank(name) {
				if err := p.confide(name, p.Username); err != nil {
					return err
				}
			}
			break
		}
	}
	return p.submit(password, p.Password)
}

func (p *person) submit(field playwright.Locator, value string) error {
	if err := p.confide(field, value); err != nil {
		return err
	}
	return field.Press("Enter")
}

// confide types a credential, if both the page and the address that its form posts to may have it.
func (p *person) confide(field playwright.Locator, value string) error {
	if value == "" {
		return stuckError(WithoutQuery(p.page.URL()) + " asks for a user name and password; set " + cmp.Or(p.variables, "both"))
	}
	// The element is pinned, so that a navigation cannot swap the page between the look and the typing.
	element, err := field.ElementHandle() //nolint:staticcheck // A locator would follow the navigation.
	if err != nil {
		return err
	}
	action, err := element.Evaluate(`e => new URL(e.form?.getAttribute("action") ?? "", e.baseURI).href`)
	if err != nil {
		return err
	}
	for _, address := range []string{p.page.URL(), fmt.Sprint(action)} {
		if origin := oauth.Origin(address); origin != "" && origin != p.home && !slices.Contains(p.Steps.Origins, origin) {
			return stuckError(fmt.Sprintf("%s asks for credentials, but is not the authorization server; to trust it, list it under origins in %s", origin, p.stepsFile()))
		}
	}
	return element.Fill(value) //nolint:staticcheck // As above.
}

// atDeadEnd reports whether the page has loaded, and holds no form to fill.
func (p *person) atDeadEnd() bool {
	ended, err := p.page.Evaluate(`document.readyState === "complete" && document.forms.length === 0`)
	return err == nil && ended == true
}

// obstacle says what keeps the person on the page. It is empty if the page is a dead end for anyone.
func (p *person) obstacle() string {
	address := WithoutQuery(p.page.URL())
	switch {
	case shows(p.page.Locator(passwordField).First()):
		return address + " did not accept the user name and password"
	case !strings.HasPrefix(address, "http") || !shows(p.page.Locator(anyControl).First()):
		return ""
	}
	title, _ := p.page.Title()
	return fmt.Sprintf("%s (%.80q) needs something that is not an ordinary sign-in or consent; describe it in %s", address, title, p.stepsFile())
}

func (p *person) stepsFile() string {
	if len(p.Steps.Steps)+len(p.Steps.Origins) > 0 {
		return "the steps file"
	}
	return "--login-steps"
}

func shows(target playwright.Locator) bool {
	visible, err := target.IsVisible()
	return err == nil && visible
}

func isBlank(field playwright.Locator) bool {
	if !shows(field) {
		return false
	}
	typed, err := field.InputValue()
	return err != nil || typed == ""
}

// firstLine drops Playwright's call log, which repeats what was typed.
func firstLine(err error) error {
	if err == nil {
		return nil
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(line)
}
