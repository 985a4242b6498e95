// Package browser finds, installs and starts Chromium under Playwright, and drives obop's
// pages in it.
package browser

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/mxschmitt/playwright-go"
)

// chromiumVariable names a Chromium or Chrome that is not on PATH.
const chromiumVariable = "MCPCONFORM_CHROMIUM"

// ErrMissing is in the chain of an error that `mcpconform setup` would cure.
var ErrMissing = errors.New("run `mcpconform setup` to install it")

var errNoChromium = fmt.Errorf("no Chromium was found: %w", ErrMissing)

// Options says how Chromium starts.
type Options struct {
	// Headed shows the window, and slows each action down enough to follow it.
	Headed bool
	// AnyHost lets pages reach other hosts than localhost and 127.0.0.1.
	AnyHost bool
}

// Browser is a running Chromium. Its Close also ends the driver.
type Browser struct {
	playwright.Browser
	driver *playwright.Playwright
}

// Launch starts the driver and Chromium.
func Launch(options Options) (*Browser, error) {
	if options.Headed && runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, errors.New("there is no screen to show the browser on: neither DISPLAY nor WAYLAND_DISPLAY is set")
	}
	driver, err := startDriver()
	if err != nil {
		return nil, err
	}
	chromium, err := launchChromium(driver, options)
	if err != nil {
		return nil, errors.Join(err, driver.Stop())
	}
	return &Browser{Browser: chromium, driver: driver}, nil
}

// Close ends Chromium and the driver.
func (b *Browser) Close() error { return errors.Join(b.Browser.Close(), b.driver.Stop()) }

func startDriver() (*playwright.Playwright, error) {
	run, _, err := driverOptions(io.Discard)
	if err != nil {
		return nil, err
	}
	if !driverPresent(run) {
		return nil, fmt.Errorf("the Playwright driver is missing: %w", ErrMissing)
	}
	driver, err := playwright.Run(run)
	if err != nil {
		return nil, fmt.Errorf("starting the Playwright driver (%w): %w", err, ErrMissing)
	}
	return driver, nil
}

var disabledFeatures = []string{
	// Chromium would render these parts of its own window for each context, at twice the cost of the rest.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton",
	// Playwright disables these, and Chromium reads only the last list that it is given.
	"AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "DialMediaRouteProvider", "GlobalMediaControls",
	"HttpsUpgrades", "LensOverlay", "MediaRouter", "PaintHolding", "ThirdPartyStoragePartitioning",
	"BlockOriginHeaderModificationOnRedirect", "AvoidCorsURLLoaderRestartOnRedirect", "Translate", "AutoDeElevate",
	"OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled",
}

func launchChromium(driver *playwright.Playwright, options Options) (playwright.Browser, error) {
	path, err := findChromium(driver)
	if err != nil {
		return nil, err
	}
	launch := playwright.BrowserTypeLaunchOptions{
		ExecutablePath: &path,
		Headless:       new(!options.Headed),
		Args: []string{
			"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
			"--disable-component-update", "--disable-sync", "--disable-features=" + strings.Join(disabledFeatures, ","),
		},
	}
	if !options.AnyHost {
		launch.Args = append(launch.Args, "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1")
	}
	if options.Headed {
		launch.SlowMo = new(400.0)
	}
	chromium, err := driver.Chromium.Launch(launch)
	if err != nil {
		return nil, fmt.Errorf("%s did not start (%s names another): %s", path, chromiumVariable, lastWords(err))
	}
	return chromium, nil
}

var complaint = regexp.MustCompile(`(?m)^ *- \[pid=\d+\]\[err\] (.+)$`)

// lastWords cuts Playwright's long log down to its first line and what Chromium itself wrote.
func lastWords(err error) string {
	words, _, _ := strings.Cut(err.Error(), "\n")
	for _, line := range complaint.FindAllStringSubmatch(err.Error(), -1) {
		words += "\n  " + line[1]
	}
	return words
}

// findChromium prefers the setting, then PATH, then the copy that Playwright downloads.
func findChromium(driver *playwright.Playwright) (string, error) {
	if chosen := os.Getenv(chromiumVariable); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", chromiumVariable, err)
		}
		return path, nil
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", driver.Chromium.ExecutablePath()} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoChromium
}

// Shared is one browser for a whole run, started when first needed. The zero value is ready.
type Shared struct {
	Options Options

	once    sync.Once
	browser *Browser
	err     error
}

// Get returns the browser, or why it did not start.
func (s *Shared) Get() (*Browser, error) {
	s.once.Do(func() { s.browser, s.err = Launch(s.Options) })
	return s.browser, s.err
}

// Close ends the browser, if it was started.
func (s *Shared) Close() error {
	s.once.Do(func() { s.err = errors.New("the browser has been closed") })
	if s.browser == nil {
		return nil
	}
	return s.browser.Close()
}
