package authorization

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func pages(s *suite) {
	s.once("oauth.authorize.no-307", "never repeats a form with 307", func(p *probe) {
		p.expectNoRepost(http.StatusTemporaryRedirect)
	})

	s.once("oauth.authorize.framing", "forbids framing its pages", func(p *probe) {
		for _, page := range p.pages() {
			ancestors, limited := directive(page.Header, "frame-ancestors")
			option := strings.ToUpper(strings.TrimSpace(strings.Split(page.Header.Get("X-Frame-Options"), ",")[0]))
			// Browsers ignore X-Frame-Options where frame-ancestors is given.
			if limited && slices.Contains(ancestors, "*") || !limited && option != "DENY" && option != "SAMEORIGIN" {
				p.cite(page)
				harness.Broken("CSP frame-ancestors or X-Frame-Options", "a page that any site may frame: "+login.WithoutQuery(page.URL))
			}
		}
		p.sawWholeJourney()
	})

	s.once("oauth.consent.csrf", "takes no consent from another site", (*probe).refusesForgedConsent)
}

func (p *probe) refusesForgedConsent() {
	p.asControl().pages()
	p.signsIn()
	request := p.request()
	if request.Client.Server.IsOpenID() {
		request.Params.Set("prompt", "consent")
	}
	visit := harness.Must(p.session().Forge(p.ctx, request))
	p.conclusive(visit.Status())
	// A form whose address is new for each request cannot be aimed at from elsewhere.
	sameAddress := slices.ContainsFunc(p.control().Visit.Hops, func(hop login.Hop) bool {
		return login.WithoutQuery(hop.URL) == login.WithoutQuery(visit.Forged)
	})
	switch {
	case visit.Forged == "":
		harness.Untested(p.session().PagesRemedy(), "no consent form was sent: the request ends with %s", visit)
	case visit.Code() != "" && sameAddress:
		harness.Broken("no code for a consent form that another site sends without the page's tokens", visit)
	case visit.Code() != "":
		harness.Untested("", "a consent form from another site earns a code, but its address may be beyond guessing")
	}
	p.keep(p.redeem(p.exchange()))
}

// journey returns the hops of a correct sign-in. Those of a person's own browser cannot be seen.
func (p *probe) journey() *login.Visit {
	p.asPerson()
	first, _ := p.session().First(p.ctx)
	visit := first.Visit
	if visit == nil || len(visit.Hops) == 0 {
		visit = p.control().Visit
	}
	visit.Record(p.ctx)
	return visit
}

// cite makes one hop the last of the evidence, where a report looks for the probe.
func (p *probe) cite(hop login.Hop) { (&login.Visit{Hops: []login.Hop{hop}}).Record(p.ctx) }

// sawWholeJourney ends a scenario that has found no fault, but has not seen every page.
func (p *probe) sawWholeJourney() {
	if visit := p.journey(); visit.Code() == "" {
		p.stuck("not every page of the sign-in was seen: %s", visit)
	}
}

func (p *probe) pages() []login.Hop {
	shown := p.journey().Pages()
	if len(shown) == 0 {
		p.sawWholeJourney()
		harness.Skipf("the sign-in shows no page")
	}
	return shown
}

// submission is a form that was posted, with the page that held it.
type submission struct{ page, answer login.Hop }

// submissions returns the forms of a correct sign-in.
func (p *probe) submissions() []submission {
	var found []submission
	hops := p.journey().Hops
	for i := 1; i < len(hops); i++ {
		if hops[i].Method == http.MethodPost {
			found = append(found, submission{page: hops[i-1], answer: hops[i]})
		}
	}
	if found == nil {
		p.sawWholeJourney()
		harness.Skipf("the sign-in posts no form")
	}
	return found
}

func (p *probe) expectNoRepost(statuses ...int) {
	for _, form := range p.submissions() {
		if slices.Contains(statuses, form.answer.Status) {
			p.cite(form.answer)
			harness.Broken("303 after a form", fmt.Sprintf("%d from %s", form.answer.Status, login.WithoutQuery(form.answer.URL)))
		}
	}
	p.sawWholeJourney()
}

// directive returns the sources of a Content-Security-Policy directive.
func directive(header http.Header, name string) (sources []string, found bool) {
	policies := strings.Join(header.Values("Content-Security-Policy"), ";")
	for clause := range strings.FieldsFuncSeq(policies, func(r rune) bool { return r == ';' || r == ',' }) {
		if words := strings.Fields(clause); len(words) > 0 && strings.EqualFold(words[0], name) {
			return words[1:], true
		}
	}
	return nil, false
}
