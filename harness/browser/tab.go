package browser

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/mxschmitt/playwright-go"
)

// patience, in milliseconds, is how long an action waits for its element on a busy machine.
const patience = 20_000

// Tab is a page with cookies of its own. Its methods hold every selector, so that a
// scenario says only what a person does.
//
// A trace holds whatever was typed, passwords included, so a Tab is for throw-away accounts only.
type Tab struct {
	page    playwright.Page
	options TabOptions
	// kept is set once Keep has ended the trace.
	kept bool
	// pressWith is nil while a button gets one click.
	pressWith func(click func())
	// removeAuthenticator is set while the tab has one.
	removeAuthenticator func()
}

// TabOptions describe a tab and the device that it is on.
type TabOptions struct {
	// Fail gets the error of an action, and must not return.
	Fail func(error)
	// Phone is a narrow touch screen in dark mode, without scripts.
	Phone bool
}

// NewTab opens an empty tab.
func (b *Browser) NewTab(options TabOptions) (*Tab, error) {
	device := playwright.BrowserNewContextOptions{Viewport: &playwright.Size{Width: 860, Height: 560}}
	if options.Phone {
		device = playwright.BrowserNewContextOptions{
			Viewport: &playwright.Size{Width: 360, Height: 640}, IsMobile: new(true), HasTouch: new(true),
			ColorScheme: playwright.ColorSchemeDark, JavaScriptEnabled: new(false),
		}
	}
	context, err := b.NewContext(device)
	if err != nil {
		return nil, err
	}
	context.SetDefaultTimeout(patience)
	err = context.Tracing().Start(playwright.TracingStartOptions{Snapshots: new(true)})
	var page playwright.Page
	if err == nil {
		page, err = context.NewPage()
	}
	if err != nil {
		return nil, errors.Join(err, context.Close())
	}
	return &Tab{page: page, options: options}, nil
}

// Close discards the tab and its cookies.
func (t *Tab) Close() error {
	var err error
	if !t.kept {
		// A trace that is never stopped leaves a temporary folder behind.
		err = t.page.Context().Tracing().Stop()
	}
	return errors.Join(err, t.page.Context().Close())
}

// Screenshot returns the whole page as PNG, with keys, tokens and recovery codes covered.
func (t *Tab) Screenshot() ([]byte, error) {
	return t.page.Screenshot(playwright.PageScreenshotOptions{
		FullPage: new(true), Mask: []playwright.Locator{t.page.Locator(".secret, .qr")}, MaskColor: new("#b8bfcc"),
	})
}

// Keep saves the page as base.png and the trace as base.zip, for `playwright show-trace`.
func (t *Tab) Keep(base string) error {
	if err := os.MkdirAll(filepath.Dir(base), 0o755); err != nil {
		return err
	}
	picture, err := t.Screenshot()
	if err == nil {
		err = os.WriteFile(base+".png", picture, 0o644)
	}
	t.kept = true
	return errors.Join(err, t.page.Context().Tracing().Stop(base+".zip"))
}

// Open goes to an address.
func (t *Tab) Open(address string) {
	_, err := t.page.Goto(address)
	t.check(err)
}

// Reload loads the page again, and sends its form again if one has led to it.
func (t *Tab) Reload() {
	_, err := t.page.Reload()
	t.check(err)
}

// Fill types into the field with that label.
func (t *Tab) Fill(label, text string) { t.fill(t.main(), label, text) }

// Tick checks the box whose label mentions text.
func (t *Tab) Tick(text string) { t.check(t.main().GetByLabel(text).Check()) }

// PressWith leaves it to press how often, and when, the mouse clicks each button from now on.
func (t *Tab) PressWith(press func(click func())) { t.pressWith = press }

// URL is the address that the tab shows.
func (t *Tab) URL() string { return t.page.URL() }

// Heading is the page's title as a person reads it.
func (t *Tab) Heading() string { return t.text(t.page.Locator("h1")) }

// Text is all that the page says.
func (t *Tab) Text() string { return t.text(t.page.Locator("body")) }

// Problem is what the page complains of, or nothing.
func (t *Tab) Problem() string { return t.announced("alert") }

func (t *Tab) announced(role playwright.AriaRole) string {
	return strings.Join(t.texts(t.page.GetByRole(role)), " ")
}

// Scripts counts the page's script elements.
func (t *Tab) Scripts() int { return t.count(t.page.Locator("script")) }

// Overflows reports whether the page is wider than the screen, or cuts its content off.
func (t *Tab) Overflows() bool {
	wider, err := t.page.Evaluate(`screen => [...document.querySelectorAll("html, main")]
		.some(box => box.scrollWidth > Math.min(screen, box.clientWidth))`, t.page.ViewportSize().Width)
	t.check(err)
	return wider == true
}

// Type sends texts, and keys such as "{Tab}", to whatever has the focus. The last must leave the page.
func (t *Tab) Type(inputs ...string) {
	t.leave(func() error {
		for _, input := range inputs {
			if key, ok := strings.CutPrefix(input, "{"); ok {
				t.check(t.page.Keyboard().Press(strings.TrimSuffix(key, "}")))
			} else {
				t.check(t.page.Keyboard().InsertText(input))
			}
		}
		return nil
	})
}

func (t *Tab) check(err error) {
	if err != nil {
		t.options.Fail(err)
	}
}

func (t *Tab) text(element playwright.Locator) string {
	text, err := element.InnerText()
	t.check(err)
	return oneLine(text)
}

func (t *Tab) texts(elements playwright.Locator) []string {
	texts, err := elements.AllInnerTexts()
	t.check(err)
	for i, text := range texts {
		texts[i] = oneLine(text)
	}
	return texts
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (t *Tab) count(elements playwright.Locator) int {
	count, err := elements.Count()
	t.check(err)
	return count
}

func (t *Tab) all(elements playwright.Locator) []playwright.Locator {
	all, err := elements.All()
	t.check(err)
	return all
}

func (t *Tab) value(input playwright.Locator) string {
	value, err := input.GetAttribute("value")
	t.check(err)
	return value
}

func (t *Tab) main() playwright.Locator { return t.page.Locator("main") }

// fill finds a field by its label, as a screen reader does.
func (t *Tab) fill(within playwright.Locator, label, text string) {
	t.check(within.GetByLabel(label, playwright.LocatorGetByLabelOptions{Exact: new(true)}).Fill(text))
}

func (t *Tab) unfold(summary string) {
	t.check(t.page.Locator("summary", playwright.PageLocatorOptions{HasText: summary}).Click())
}

func (t *Tab) press(within playwright.Locator, name string) {
	button := within.GetByRole("button", playwright.LocatorGetByRoleOptions{Name: name, Exact: new(true)})
	t.leave(func() error {
		if t.pressWith == nil {
			return button.Click()
		}
		t.pressWith(t.aimAt(button))
		return nil
	})
}

// aimAt returns a click that does not wait for the page that an earlier one has asked for, as
// a locator's does.
func (t *Tab) aimAt(button playwright.Locator) (click func()) {
	t.check(button.Hover())
	box, err := button.BoundingBox()
	t.check(err)
	session, err := t.page.Context().NewCDPSession(t.page)
	t.check(err)
	return func() {
		for _, event := range []string{"mousePressed", "mouseReleased"} {
			_, err := session.Send("Input.dispatchMouseEvent", map[string]any{
				"type": event, "button": "left", "clickCount": 1, "x": box.X + box.Width/2, "y": box.Y + box.Height/2,
			})
			t.check(err)
		}
	}
}

// leave does what leads to another page, and waits for that page or for a passkey's failure.
func (t *Tab) leave(action func() error) {
	const failedPasskey = "form [role=alert]"
	_, err := t.page.Evaluate(`stale => {
		document.documentElement.dataset.left = "";
		document.querySelector(stale)?.remove();
	}`, failedPasskey)
	t.check(err)
	t.check(action())
	t.check(t.page.Locator("html:not([data-left]), " + failedPasskey).First().WaitFor())
	t.check(t.page.WaitForLoadState())
}
