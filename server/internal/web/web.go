// Package web serves the pages that people see: sign-in, consent and the back office.
package web

import (
	"log/slog"
	"net/http"

	mailed "example.com/mcpconform/server/internal/flashcards/signin"
	"example.com/mcpconform/server/internal/grants"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/identity/signin"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/submissions"
)

// Pages holds what the pages need.
type Pages struct {
	Key         *secret.Key
	Identity    *identity.Service
	SignIn      *signin.Service
	Codes       *mailed.Codes
	Keys        *mailed.Keys
	Grants      *grants.Service
	Submissions *submissions.Store
	Log         *slog.Logger
	Addresses   AddressLimits
}

// AddressLimits refuse a request from a network address that has tried too often.
type AddressLimits interface {
	TrySignIn(r *http.Request, step func() error) error
	CountSignInForm(r *http.Request) error
	CountPasskeyPrompt(r *http.Request) error
	FlowDecided(r *http.Request) error
}

// Mount adds the sign-in and consent pages, and the files that all pages share.
func (p *Pages) Mount(mux *http.ServeMux) {
	mux.Handle("GET /{$}", http.RedirectHandler(officePath+"/", http.StatusSeeOther))
	mux.HandleFunc("GET /assets/{name}", serveAsset)

	flow := entrance{p, p.flowKey, p.resumeFlow}
	p.mountSignIn(mux, flowPath, flow)
	mux.Handle("GET "+flowPath+"/consent", flow.to(p.showConsent))
	mux.Handle("POST "+decisionPath, flow.to(p.decide))

	office := entrance{p, arrivalKey, p.enterOffice}
	p.mountSignIn(mux, officeSignInPath, office)
	mux.Handle("GET "+officeSignInPath, office.to(showOfficeSignIn))
	mux.Handle("POST "+signOutPath, p.signedIn(p.signOut))
}
