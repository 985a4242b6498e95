package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/grants"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/identity/signin"
	"example.com/mcpconform/server/internal/site"
)

var (
	signInPage = parsePage(files, "pages/attempt.html", "pages/signin.html")
	factorPage = parsePage(files, "pages/attempt.html", "pages/factor.html")
	mailedPage = parsePage(files, "pages/attempt.html", "pages/mailed.html")
)

// attempt is a sign-in in progress, for an app's request or for the back office. What it
// has reached travels in the forms.
type attempt struct {
	// Path is where its forms post to.
	Path, CSRF, Host string
	// Flow is nil for the back office.
	Flow *grants.Flow
	// Passkeys and Mail say which ways in the server has at this address.
	Passkeys, Mail bool

	Username         string
	MFAToken         string
	Methods          []string
	Email, MailToken string

	// arrive takes a person who has proved who they are to where they were going.
	arrive func(http.ResponseWriter, identity.Account) error
}

// Has reports whether the account has a second factor of that kind.
func (a *attempt) Has(method string) bool { return slices.Contains(a.Methods, method) }

func (p *Pages) newAttempt(r *http.Request, path, browserKey string) *attempt {
	_, host, _ := strings.Cut(site.Base(r), "://")
	form := r.PostForm
	return &attempt{
		Path: path, CSRF: p.csrfToken(browserKey), Host: host,
		Passkeys: signin.PasskeysAvailable(site.Base(r)), Mail: p.Codes.Enabled(),
		Username: form.Get("username"), MFAToken: form.Get("mfa_token"), Methods: strings.Fields(form.Get("methods")),
		Email: form.Get("email"), MailToken: form.Get("mail_token"),
	}
}

// entrance is a place with sign-in pages: the back office, or the flow of an app.
type entrance struct {
	*Pages
	// browserKey returns the cookie that the pages' forms are tied to.
	browserKey func(http.ResponseWriter, *http.Request) (string, error)
	// resume finds the attempt that a request belongs to.
	resume func(r *http.Request, browserKey string) (*attempt, error)
}

type step func(http.ResponseWriter, *http.Request, *attempt) error

func (e entrance) to(serve step) http.Handler {
	return Handle(func(w http.ResponseWriter, r *http.Request) error {
		if err := readForm(w, r); err != nil {
			return err
		}
		browserKey, err := e.browserKey(w, r)
		if err != nil {
			return err
		}
		return e.serveForm(w, r, browserKey, func(w http.ResponseWriter, r *http.Request) error {
			a, err := e.resume(r, browserKey)
			if err == nil && isRemembered(r) {
				err = e.Addresses.CountSignInForm(r)
			}
			if err != nil {
				return err
			}
			return serve(w, r, a)
		})
	})
}

func (p *Pages) mountSignIn(mux *http.ServeMux, path string, enter entrance) {
	mux.Handle("GET "+path+"/login", enter.to(showStep))
	mux.Handle("POST "+path+"/login", enter.to(p.try(p.password)))
	mux.Handle("POST "+path+"/mfa", enter.to(p.try(p.code)))
	mux.Handle("POST "+path+"/passkey/options", enter.to(p.passkeyOptions))
	mux.Handle("POST "+path+"/passkey", enter.to(p.try(p.passkey)))
	mux.Handle("POST "+path+"/email", enter.to(p.try(p.sendMail)))
	mux.Handle("POST "+path+"/email/code", enter.to(p.try(p.mailedCode)))
}

// page is the step that the attempt has reached.
func (a *attempt) page() (page lazyPage, title string) {
	switch {
	case a.MFAToken != "":
		return factorPage, "Confirm that it is you"
	case a.MailToken != "":
		return mailedPage, "Check your e-mail"
	default:
		return signInPage, "Sign in"
	}
}

func (a *attempt) show(w http.ResponseWriter, status int, complaint string) error {
	page, title := a.page()
	return render(w, status, page, view{Title: title, Problem: complaint, Data: a})
}

func showStep(w http.ResponseWriter, _ *http.Request, a *attempt) error {
	return a.show(w, http.StatusOK, "")
}

// proof checks one form. It returns the account, or moves the attempt on to a further step.
type proof func(*http.Request, *attempt) (identity.Account, error)

func (p *Pages) try(prove proof) step {
	return func(w http.ResponseWriter, r *http.Request, a *attempt) error {
		var account identity.Account
		failed := false
		err := p.Addresses.TrySignIn(r, func() (err error) {
			account, err = prove(r, a)
			failed = command.IsCallersFault(err)
			return err
		})
		if err == nil && account.ID == "" {
			return showStep(w, r, a)
		}
		if err == nil {
			return a.arrive(w, account)
		}
		if failed && a.Flow != nil {
			if err := p.Grants.Fail(r.Context(), *a.Flow); err != nil {
				return err
			}
		}
		return retry(w, r, a, err)
	}
}

// retry shows the same step again or, if that cannot succeed any more, the first.
func retry(w http.ResponseWriter, r *http.Request, a *attempt, err error) error {
	refusal := site.Refusal(w, r, err)
	switch refusal.Code {
	case "mfa_expired", "OTP_SESSION_EXPIRED", "OTP_TOO_MANY_ATTEMPTS":
		a.MFAToken, a.MailToken = "", ""
	}
	return a.show(w, refusal.Status, refusal.Message)
}

func (p *Pages) password(r *http.Request, a *attempt) (identity.Account, error) {
	next, err := p.SignIn.Password(r.Context(), a.Username, r.PostForm.Get("password"))
	a.MFAToken, a.Methods = next.MFAToken, next.Methods
	return next.Account, err
}

func (p *Pages) code(r *http.Request, a *attempt) (identity.Account, error) {
	return p.SignIn.Code(r.Context(), a.MFAToken, signin.TypedCode(r.PostForm.Get("code")+r.PostForm.Get("recovery_code")))
}

func (p *Pages) passkeyOptions(w http.ResponseWriter, r *http.Request, a *attempt) error {
	var options jsontext.Value
	err := p.Addresses.CountPasskeyPrompt(r)
	if err == nil {
		options, err = p.SignIn.PasskeyOptions(r.Context(), site.Base(r), a.MFAToken)
	}
	writePasskeyOptions(w, r, options, err)
	return nil
}

// writePasskeyOptions answers passkey.js.
func writePasskeyOptions(w http.ResponseWriter, r *http.Request, options jsontext.Value, err error) {
	if err != nil {
		refusal := site.Refusal(w, r, err)
		site.WriteJSON(w, r, refusal.Status, map[string]string{"error": sentence(refusal.Message)})
		return
	}
	site.WriteJSON(w, r, http.StatusOK, options)
}

func (p *Pages) passkey(r *http.Request, a *attempt) (identity.Account, error) {
	return p.SignIn.Passkey(r.Context(), site.Base(r), a.MFAToken, jsontext.Value(r.PostForm.Get("credential")))
}

func (p *Pages) sendMail(r *http.Request, a *attempt) (identity.Account, error) {
	challenge, err := p.Codes.Send(r.Context(), a.Email, site.ClientAddr(r))
	if err == nil {
		a.Email, a.MailToken = challenge.Email, challenge.Token
	}
	return identity.Account{}, err
}

func (p *Pages) mailedCode(r *http.Request, a *attempt) (identity.Account, error) {
	return p.Codes.Verify(r.Context(), a.MailToken, strings.Join(strings.Fields(r.PostForm.Get("code")), ""))
}
