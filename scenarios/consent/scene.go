package consent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/browser"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/walkthrough"
)

type theatre struct {
	stage *product.Stage
	// journal is nil outside a walkthrough.
	journal *walkthrough.Journal
}

// scene is one person at a browser, an app, and a server of their own whose clock stands still.
type scene struct {
	theatre
	server *reference.Server
	person reference.Person
	tab    *browser.Tab
	app    *app
}

// setting says how a scene differs from the usual.
type setting struct {
	// groups default to base.user and crm.user.
	groups    []string
	phone     bool
	configure func(*reference.Config)
	// front stands between the browser and the server.
	front func(http.Handler) http.Handler
}

func (t theatre) open(ctx context.Context, set setting) *scene {
	chromium, err := t.stage.Browser.Get()
	if errors.Is(err, browser.ErrMissing) {
		harness.Skipf("%v", err)
	}
	harness.Try(err)
	if set.groups == nil {
		set.groups = []string{"base.user", "crm.user"}
	}
	s := &scene{theatre: t}
	front := browser.Record(ctx)
	if set.front != nil {
		front = func(server http.Handler) http.Handler { return set.front(browser.Record(ctx)(server)) }
	}
	s.server = t.stage.Start(ctx, reference.Options{Demo: true, Configure: set.configure, Front: front})
	s.server.Clock.Freeze()
	s.person = harness.Must(s.server.NewPerson(ctx, set.groups...))
	s.app = startApp(ctx, t.stage, s.server)
	s.tab = harness.Must(chromium.NewTab(browser.TabOptions{Phone: set.phone, Fail: func(err error) { Fail(err.Error()) }}))
	DeferCleanup(s.close)
	return s
}

func (s *scene) close() {
	if spec := CurrentSpecReport(); spec.Failed() && spec.State != types.SpecStateInterrupted {
		if err := s.keepEvidence(); err != nil {
			fmt.Fprintln(os.Stderr, "keeping the screenshot and trace:", err)
		}
		if s.journal != nil {
			s.step("The flow failed here.")
		}
	}
	harness.Try(s.tab.Close())
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

func (s *scene) keepEvidence() (err error) {
	folder := s.stage.Artefacts
	if folder == "" {
		if folder, err = os.MkdirTemp("", "mcpconform-failure-"); err != nil {
			return err
		}
	}
	base := filepath.Join(folder, notInFileNames.ReplaceAllString(strings.ToLower(title()), "-"))
	if err := s.tab.Keep(base); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "kept %s.png and the Playwright trace %s.zip\n", base, base)
	return nil
}

func title() string { return strings.TrimSpace(CurrentSpecReport().FullText()) }

// step says what the tab shows now, and how it came to that.
func (s *scene) step(caption string) {
	if s.journal != nil {
		s.journal.Add(title(), caption, s.tab.URL(), harness.Must(s.tab.Screenshot()))
	}
}

// appStep is a step in the app, which shows what it has done.
func (s *scene) appStep(caption string) {
	if s.journal != nil {
		s.tab.Open(s.app.URL)
		s.step(caption)
	}
}

// ask has the app send the person to the server.
func (s *scene) ask(ctx context.Context, scope string) {
	s.tab.Open(s.app.request(ctx, scope))
	s.step("The app sends the browser to the server, which asks who is there.")
}

// reachConsent is ask, and a sign-in by password alone.
func (s *scene) reachConsent(ctx context.Context, scope string) browser.Consent {
	s.tab.Open(s.app.request(ctx, scope))
	s.tab.SignIn(s.person.Name, s.person.Password)
	return s.tab.Consent()
}

// allow gives the app groups for days, and has it redeem the code.
func (s *scene) allow(ctx context.Context, days int, groups ...string) {
	s.tab.Choose(days, groups...)
	s.tab.Allow()
	s.app.redeem(ctx, s.tab.URL())
}

// connect is a whole flow, for scenarios that are about what comes after.
func (s *scene) connect(ctx context.Context, days int, groups ...string) {
	s.reachConsent(ctx, "")
	s.allow(ctx, days, groups...)
}

// finish proves that a sign-in was good for a connection.
func (s *scene) finish(ctx context.Context) {
	s.allow(ctx, 30, "crm.user")
	Expect(s.app.tools(ctx)).To(ContainElement("lead__list"))
}

// enterOffice signs in to the back office by password alone, and follows links.
func (s *scene) enterOffice(links ...string) {
	s.tab.Open(s.server.URL)
	s.tab.SignIn(s.person.Name, s.person.Password)
	Expect(s.tab.Problem()).To(BeEmpty())
	s.tab.Follow(links...)
}
