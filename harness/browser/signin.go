package browser

import (
	"fmt"
	"slices"
	"strconv"
)

// SignIn answers the password form.
func (t *Tab) SignIn(name, password string) {
	t.fill(t.main(), "User name", name)
	t.fill(t.main(), "Password", password)
	t.press(t.main(), "Sign in")
}

// EnterCode answers the page that asks for a code, from an authenticator app or an e-mail.
func (t *Tab) EnterCode(code string) {
	t.check(t.page.GetByLabel("Code from").Fill(code))
	t.press(t.main(), "Continue")
}

// UseRecoveryCode answers the second-factor page without the second factor.
func (t *Tab) UseRecoveryCode(code string) {
	t.unfold("Use a recovery code")
	t.fill(t.main(), "Recovery code", code)
	t.press(t.main(), "Use this code")
}

// AskForMailedCode takes the sign-in page's way in for e-mail accounts.
func (t *Tab) AskForMailedCode(address string) {
	t.unfold("Get a code by e-mail")
	t.fill(t.main(), "E-mail address", address)
	t.press(t.main(), "Send the code")
}

// UsePasskey presses the passkey button of the sign-in or second-factor page.
func (t *Tab) UsePasskey() {
	t.leave(func() error { return t.page.Locator("form[data-passkey=get]").GetByRole("button").Click() })
}

// AddAuthenticator gives the tab a device that keeps passkeys and always recognises its user,
// in place of any that it had.
func (t *Tab) AddAuthenticator() {
	if t.removeAuthenticator != nil {
		t.removeAuthenticator()
	}
	session, err := t.page.Context().NewCDPSession(t.page)
	t.check(err)
	_, err = session.Send("WebAuthn.enable", nil)
	t.check(err)
	added, err := session.Send("WebAuthn.addVirtualAuthenticator", map[string]any{"options": map[string]any{
		"protocol": "ctap2", "transport": "internal",
		"hasResidentKey": true, "hasUserVerification": true, "isUserVerified": true,
	}})
	t.check(err)
	t.removeAuthenticator = func() {
		id, _ := added.(map[string]any)
		_, err := session.Send("WebAuthn.removeVirtualAuthenticator", id)
		t.check(err)
	}
}

// Consent is what the consent page puts before a person.
type Consent struct {
	App, ReturnsTo, Warning string
	Groups, Ticked          []string
	Durations               []int
	Days                    int
}

const (
	groupBoxes = "input[name=group]"
	dayButtons = "input[name=days]"
)

// Consent reads the consent page.
func (t *Tab) Consent() Consent {
	if t.count(t.page.Locator(dayButtons)) == 0 {
		t.check(fmt.Errorf("want: the consent page\ngot: %s", t.Text()))
	}
	consent := Consent{
		App:       t.text(t.page.Locator(".app-name")),
		ReturnsTo: t.text(t.page.Locator(".address")),
		Warning:   t.text(t.page.Locator(".caution")),
		Groups:    t.values(groupBoxes),
		Ticked:    t.values(groupBoxes + ":checked"),
		Days:      t.number(t.value(t.page.Locator(dayButtons + ":checked"))),
	}
	for _, days := range t.values(dayButtons) {
		consent.Durations = append(consent.Durations, t.number(days))
	}
	return consent
}

func (t *Tab) values(selector string) []string {
	var values []string
	for _, input := range t.all(t.page.Locator(selector)) {
		values = append(values, t.value(input))
	}
	return values
}

func (t *Tab) number(text string) int {
	number, err := strconv.Atoi(text)
	t.check(err)
	return number
}

// Choose ticks those groups and no others, and picks a duration.
func (t *Tab) Choose(days int, groups ...string) {
	for _, box := range t.all(t.page.Locator(groupBoxes)) {
		t.check(box.SetChecked(slices.Contains(groups, t.value(box))))
	}
	t.check(t.page.Locator(dayButtons + `[value="` + strconv.Itoa(days) + `"]`).Check())
}

// Allow gives the app what the consent page has ticked.
func (t *Tab) Allow() { t.press(t.main(), "Allow") }

// Deny refuses the app.
func (t *Tab) Deny() { t.press(t.main(), "Deny") }
