package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/secret"
)

const (
	officePath       = "/office"
	officeSignInPath = officePath + "/sign-in"
	signOutPath      = officePath + "/sign-out"

	// lostForm names, where a notice would be named, a form that was sent after its sign-in had ended.
	lostForm = "lost"
)

var (
	// sessionCookie holds a sign-in token, so a session ends like any other sign-in.
	sessionCookie = cookie{name: "obop_session", path: officePath}
	// keysCookie is the same cookie, for the one API that a browser's session may use.
	keysCookie = cookie{name: sessionCookie.name, path: "/v1/agent-api-keys"}
	// arrivalCookie ties the sign-in forms to a browser that has no session yet.
	arrivalCookie = cookie{name: "obop_arrival", path: officeSignInPath}
	// returnCookie remembers the page that asked for a sign-in.
	returnCookie = cookie{name: "obop_return", path: officeSignInPath}
)

// SessionToken is the sign-in token that the browser's session holds, if it has one.
func SessionToken(r *http.Request) string { return sessionCookie.read(r) }

// visit is one request by a person who is signed in to the back office.
type visit struct {
	Caller command.Caller
	// Limit is set while the person must change their password or add a second factor.
	Limit *command.Error
	// CSRF goes into every form, through the template "csrf".
	CSRF string
}

// signedIn serves a page of the back office. For a POST, r.PostForm is filled and known
// to come from one of the session's own pages.
func (p *Pages) signedIn(serve func(http.ResponseWriter, *http.Request, *visit) error) http.Handler {
	return Handle(func(w http.ResponseWriter, r *http.Request) error {
		if err := readForm(w, r); err != nil {
			return err
		}
		token := SessionToken(r)
		bearer, err := p.Identity.Authenticate(r.Context(), token, "")
		if errors.Is(err, identity.ErrUnauthorized) || err == nil && bearer.Caller.Kind != command.SignIn {
			return askToSignIn(w, r)
		}
		if err != nil {
			return err
		}
		return p.serveForm(w, r, token, func(w http.ResponseWriter, r *http.Request) error {
			if isRemembered(r) {
				if err := p.Submissions.Count(r.Context(), bearer.Caller.AccountID); err != nil {
					return err
				}
			}
			return serve(w, r, &visit{Caller: bearer.Caller, Limit: bearer.Limit, CSRF: p.csrfToken(token)})
		})
	})
}

// askToSignIn leads back to the page that was asked for or, with a warning, to that of the form that was sent.
func askToSignIn(w http.ResponseWriter, r *http.Request) error {
	if r.URL.Path == signOutPath {
		return seeOther(w, officeSignInPath)
	}
	if r.Method != http.MethodPost {
		returnCookie.set(w, r, url.QueryEscape(r.URL.RequestURI()), 0)
		return seeOther(w, officeSignInPath)
	}
	if page, err := url.Parse(r.Referer()); err == nil {
		returnCookie.set(w, r, url.QueryEscape(withNotice(page.EscapedPath(), lostForm)), 0)
	}
	return seeOther(w, withNotice(officeSignInPath, lostForm))
}

func showOfficeSignIn(w http.ResponseWriter, r *http.Request, a *attempt) error {
	if noticeOf(r) == lostForm {
		return a.show(w, http.StatusOK, "Your sign-in had ended, so nothing was done. Sign in, then do it again.")
	}
	return showStep(w, r, a)
}

// arrivalKey gives a browser its key when it first asks for a page.
func arrivalKey(w http.ResponseWriter, r *http.Request) (string, error) {
	browserKey := arrivalCookie.read(r)
	if browserKey == "" && r.Method != http.MethodPost {
		browserKey = secret.New("")
		arrivalCookie.set(w, r, browserKey, 0)
	}
	return browserKey, nil
}

func (p *Pages) enterOffice(r *http.Request, browserKey string) (*attempt, error) {
	a := p.newAttempt(r, officeSignInPath, browserKey)
	a.arrive = func(w http.ResponseWriter, account identity.Account) error {
		token, err := p.Identity.StartSignIn(r.Context(), account)
		if err != nil {
			return err
		}
		sessionCookie.set(w, r, token, 0)
		keysCookie.set(w, r, token, 0)
		returnCookie.clear(w, r)
		return seeOther(w, returnAddress(returnCookie.read(r)))
	}
	return a, nil
}

// returnAddress leads nowhere but into the back office, and not to a step of the sign-in itself.
func returnAddress(escaped string) string {
	address, err := url.QueryUnescape(escaped)
	if err != nil || !strings.HasPrefix(address, officePath+"/") || strings.HasPrefix(address, officeSignInPath) {
		return officePath + "/"
	}
	return address
}

func (p *Pages) signOut(w http.ResponseWriter, r *http.Request, v *visit) error {
	if _, err := p.Identity.Revoke(r.Context(), v.Caller.CredentialID); err != nil {
		return err
	}
	sessionCookie.clear(w, r)
	keysCookie.clear(w, r)
	return seeOther(w, officeSignInPath)
}
