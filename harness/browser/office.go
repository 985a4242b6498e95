package browser

import "github.com/mxschmitt/playwright-go"

// Follow clicks links of the back office, one page after the other.
func (t *Tab) Follow(links ...string) {
	for _, link := range links {
		t.leave(func() error {
			return t.page.GetByRole("link", playwright.PageGetByRoleOptions{Name: link}).First().Click()
		})
	}
}

// SignOut ends the session in the back office.
func (t *Tab) SignOut() { t.press(t.page.Locator("header"), "Sign out") }

// Notice is the good news that the page announces, or nothing.
func (t *Tab) Notice() string { return t.announced("status") }

// Rows are the entries of the page's list or table.
func (t *Tab) Rows() []string { return t.texts(t.main().Locator("li, tbody tr")) }

// ValueShare is how much of its width a record's list of fields gives to the values.
func (t *Tab) ValueShare() float64 {
	whole, err := t.page.Locator(".facts").BoundingBox()
	t.check(err)
	values, err := t.page.Locator(".facts dd").First().BoundingBox()
	t.check(err)
	return values.Width / whole.Width
}

// BeginTOTP starts to set up an authenticator app. It returns the secret once the page's
// QR code has loaded.
func (t *Tab) BeginTOTP() string {
	t.press(t.main(), "Set up an authenticator app")
	_, err := t.page.Locator("img.qr").Evaluate("image => image.decode()", nil)
	t.check(err)
	return t.text(t.page.Locator("code.secret"))
}

// ConfirmTOTP turns the authenticator app on, and returns the recovery codes.
func (t *Tab) ConfirmTOTP(code string) []string {
	t.fill(t.main(), "Code from your authenticator app", code)
	t.press(t.main(), "Turn on")
	return t.recoveryCodes()
}

// Secrets are the token, key or recovery codes that the page shows.
func (t *Tab) Secrets() []string { return t.texts(t.page.Locator("code.secret, .codes code")) }

// Search looks through a list of records.
func (t *Tab) Search(text string) {
	t.fill(t.main(), "Search for", text)
	t.press(t.main(), "Search")
}

func (t *Tab) recoveryCodes() []string {
	codes := t.Secrets()
	t.Follow("I have saved them")
	return codes
}

// AddPasskey registers the tab's authenticator as the account's first second factor, and
// returns the recovery codes.
func (t *Tab) AddPasskey(name, password string) []string {
	t.Follow("Add a passkey")
	t.fill(t.main(), "Name of the passkey", name)
	t.fill(t.main(), "Current password", password)
	t.press(t.main(), "Add passkey")
	return t.recoveryCodes()
}

// AllowPasskeyAlone lets a passkey replace the password, with the passkey itself as proof.
func (t *Tab) AllowPasskeyAlone(password string) {
	t.Follow("Sign in with a passkey alone")
	t.fill(t.main(), "Current password", password)
	t.press(t.main(), "Use a passkey instead of a code")
}

// Revoke ends the listed connection or token that mentions text.
func (t *Tab) Revoke(text string) {
	t.press(t.main().Locator("li", playwright.LocatorLocatorOptions{HasText: text}), "Revoke")
}

// Approve lets the plan on the page run.
func (t *Tab) Approve() { t.press(t.main(), "Approve") }

// Reject turns the plan on the page down.
func (t *Tab) Reject(reason string) {
	t.check(t.page.GetByLabel("Reason").Fill(reason))
	t.press(t.main(), "Reject")
}
