package authorization

import (
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func (p *probe) fetch(address string) *oauth.Response {
	return p.answered(oauth.FetchDocument(p.ctx, p.target.HTTP, p.target.URL, address))
}

// refetch gets a document that discovery has read, so that the scenario's evidence shows it.
func (p *probe) refetch(address string) *oauth.Response {
	correct := *p
	correct.isControl = true
	answer := correct.fetch(address)
	if !answer.IsMetadata() {
		harness.Inconclusive("%s served metadata at first, and now answers %d", address, answer.Status)
	}
	return answer
}

// showFetches repeats fetches that failed, for the evidence alone.
func (p *probe) showFetches(addresses ...string) {
	for _, address := range addresses {
		_, _ = oauth.FetchDocument(p.ctx, p.target.HTTP, p.target.URL, address)
	}
}

func (p *probe) firstMetadata(addresses []string) *oauth.Response {
	for _, address := range addresses {
		if answer := p.fetch(address); answer.IsMetadata() {
			return answer
		}
	}
	return nil
}

// undiscovered ends a scenario that lacks a document: a step before it is broken, or else the
// check that is named reports the absence.
func (p *probe) undiscovered(step *login.StepError, id, reason string) {
	if step != nil {
		p.need(step)
	}
	harness.Skipf("%s (see %s)", reason, id)
}

func (p *probe) fetchResourceMetadata() *oauth.Response {
	d, step := p.published()
	if d.Resource == nil {
		p.undiscovered(step, "oauth.prm.location", "the server has no resource metadata")
	}
	return p.refetch(d.ResourceURL)
}

func (p *probe) fetchServerMetadata() *oauth.Response {
	d, step := p.published()
	if d.Server == nil || d.ServerURL == "" {
		p.undiscovered(step, "oauth.as.metadata", "the authorization server has no metadata")
	}
	return p.refetch(d.ServerURL)
}

// server returns the authorization server's published metadata.
func (p *probe) server() *oauth.ServerMetadata {
	p.fetchServerMetadata()
	d, _ := p.published()
	return d.Server
}
