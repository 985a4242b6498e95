package server

import (
	"context"
	"fmt"
	"net"

	"example.com/mcpconform/server/internal/grants"
	"example.com/mcpconform/server/internal/oauth"
	"example.com/mcpconform/server/internal/submissions"
	"example.com/mcpconform/server/internal/web"
)

type oauthParts struct {
	pages *web.Pages
}

// checkOAuth refuses settings that could never be used.
func (s *Server) checkOAuth() error {
	for _, uri := range s.config.ExtraRedirectURIs {
		if err := grants.CheckExtraRedirect(uri); err != nil {
			return fmt.Errorf("OBOP_EXTRA_REDIRECT_URIS: %w", err)
		}
	}
	return nil
}

func (s *Server) wireOAuth(context.Context) error {
	service := &grants.Service{
		DB: s.db, Key: s.key, Now: s.now, Identity: s.identity, Security: s.security,
		RefreshGrace: s.config.RefreshGrace, ExtraRedirects: s.config.ExtraRedirectURIs,
	}
	if s.config.ClientMetadata {
		fetcher := &oauth.Fetcher{Resolve: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext, Timeout: oauth.FetchTimeout}
		service.FetchDocument = fetcher.Fetch
	}
	s.sweeps = append(s.sweeps, service.Sweep)

	var limits oauth.Limits
	if s.config.OAuthRateLimits {
		limits.Limiter = s.limiter
	}
	forms := &submissions.Store{DB: s.db, Now: s.now, Limiter: s.limiter}
	s.sweeps = append(s.sweeps, forms.Sweep)
	s.pages = &web.Pages{
		Key: s.key, Identity: s.identity, SignIn: s.signin, Codes: s.mailedCodes(), Keys: s.cardKeys(), Grants: service,
		Submissions: forms, Log: s.log, Addresses: limits,
	}
	s.pages.Mount(s.mux)
	(&oauth.Door{Grants: service, Pages: s.pages, Limits: limits}).Mount(s.mux, s.api)
	s.wireOffice()
	return nil
}
