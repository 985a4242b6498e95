package browser

import (
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"
)

// Press presses a button of a page that is not obop's, and waits until the page has put
// the outcome into its output element.
func (t *Tab) Press(button string) string {
	t.check(t.page.GetByRole("button", playwright.PageGetByRoleOptions{Name: button}).Click())
	return t.text(t.page.Locator("output:not(:empty)"))
}

// Submit presses a button of any page, and waits for the next page.
func (t *Tab) Submit(button string) { t.press(t.page.Locator("body"), button) }

// Framed reports whether the frame of that name has loaded something from origin.
func (t *Tab) Framed(name, origin string) bool {
	return slices.ContainsFunc(t.page.Frames(), func(frame playwright.Frame) bool {
		return frame.Name() == name && strings.HasPrefix(frame.URL(), origin)
	})
}
