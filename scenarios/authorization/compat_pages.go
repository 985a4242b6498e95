package authorization

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func compatPages(s *suite) {
	s.once("compat.oauth.form-action", "lets the consent form lead anywhere", func(p *probe) {
		p.sawWholeJourney()
		forms := p.submissions()
		consent := forms[len(forms)-1].page
		if sources, limited := directive(consent.Header, "form-action"); limited {
			p.cite(consent)
			harness.Broken("no form-action, which Chromium also applies to claude.ai's onward redirect to claude://",
				fmt.Sprintf("form-action %s at %s", strings.Join(sources, " "), login.WithoutQuery(consent.URL)))
		}
	})

	s.once("compat.oauth.form-redirect", "does not send its forms on to the client", func(p *probe) {
		p.expectNoRepost(http.StatusTemporaryRedirect, http.StatusPermanentRedirect)
	})

	s.once("compat.oauth.referrer-policy", "accepts its own forms", func(p *probe) {
		for _, form := range p.submissions() {
			refused := slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden}, form.answer.Status)
			if form.page.HidesOrigin() && refused && p.journey().Code() == "" {
				harness.Broken("the form to be accepted, although Referrer-Policy: no-referrer gives it Origin: null",
					fmt.Sprintf("%d from %s", form.answer.Status, login.WithoutQuery(form.answer.URL)))
			}
		}
		p.sawWholeJourney()
	})

	s.once("compat.oauth.opener-policy", "keeps a popup in touch with its opener", func(p *probe) {
		// Browsers apply the header of a redirect too.
		for _, hop := range p.journey().Hops {
			if policy := hop.Header.Get("Cross-Origin-Opener-Policy"); policy != "" && !strings.HasPrefix(policy, "unsafe-none") {
				p.cite(hop)
				harness.Broken("no Cross-Origin-Opener-Policy, which makes a web client think that sign-in was cancelled",
					policy+" at "+login.WithoutQuery(hop.URL))
			}
		}
		p.sawWholeJourney()
	})
}
