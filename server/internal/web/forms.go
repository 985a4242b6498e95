package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/site"
)

// maxForm has room for a passkey's attestation.
const maxForm = 64 << 10

var errForged = &command.Error{
	Status: http.StatusForbidden, Code: "forbidden",
	Message: "Nothing was done: this request did not come from a page that this browser has open, or the page is from an earlier sign-in.",
	Hint:    "Load the page again. This site needs cookies.",
}

// readForm fills r.PostForm and r.Form from a POST, if one of our own pages has sent it.
func readForm(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodPost {
		return nil
	}
	if r.Header.Get("Origin") != site.Base(r) && r.Header.Get("Sec-Fetch-Site") != "same-origin" {
		return errForged
	}
	body, err := site.ReadBody(w, r, maxForm)
	if err != nil {
		return err
	}
	if r.PostForm, err = url.ParseQuery(string(body)); err != nil {
		return command.BadRequest("the form is not properly encoded")
	}
	r.Form = r.PostForm
	return nil
}

// csrfToken ties a form to the cookie of the browser that was shown it.
func (p *Pages) csrfToken(cookie string) string { return p.Key.Fingerprint([]byte("csrf " + cookie)) }

// serveForm refuses a POST that was not made from a page shown to this cookie, and serves any other once.
func (p *Pages) serveForm(w http.ResponseWriter, r *http.Request, cookie string, serve handler) error {
	if r.Method != http.MethodPost {
		return serve(w, r)
	}
	if cookie == "" || subtle.ConstantTimeCompare([]byte(r.PostForm.Get("csrf")), []byte(p.csrfToken(cookie))) != 1 {
		return errForged
	}
	return p.once(w, r, cookie, serve)
}

// cookie is a secret that a browser holds for one part of the site.
type cookie struct{ name, path string }

// scoped narrows the cookie as far as the address allows. On https, the __Host- prefix keeps
// a sibling domain from planting it. On loopback every port shares the cookies, so the path
// keeps it from travelling to an app's callback.
func (c cookie) scoped(r *http.Request) *http.Cookie {
	scoped := &http.Cookie{Name: c.name, Path: c.path, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if strings.HasPrefix(site.Base(r), "https:") {
		scoped.Name, scoped.Path, scoped.Secure = "__Host-"+c.name, "/", true
	}
	return scoped
}

func (c cookie) read(r *http.Request) string {
	sent, err := r.Cookie(c.scoped(r).Name)
	if err != nil {
		return ""
	}
	return sent.Value
}

// set keeps value for lifetime or, when that is 0, until the browser closes.
func (c cookie) set(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	scoped := c.scoped(r)
	scoped.Value, scoped.MaxAge = value, int(lifetime/time.Second)
	http.SetCookie(w, scoped)
}

func (c cookie) clear(w http.ResponseWriter, r *http.Request) { c.set(w, r, "", -time.Second) }
