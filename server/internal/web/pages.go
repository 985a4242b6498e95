package web

import (
	"bytes"
	"crypto/rand"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/site"
)

// There is no form-action: Chromium applies it to every hop after Allow, including the
// app's own onward redirects.
const contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self' data:; script-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed pages assets
var files embed.FS

var layout = template.Must(template.New("layout.html").Funcs(template.FuncMap{
	"date":     formatDate,
	"datetime": formatDateTime,
	"abridge":  abridge,
	"sentence": sentence,
	"asset":    assetPath,
	"formID":   rand.Text,
}).ParseFS(files, "pages/layout.html"))

var problemPage = parsePage(files, "pages/problem.html")

// lazyPage is parsed when it is first shown, so that stdio and the command line start without it.
type lazyPage func() *template.Template

// parsePage adds to the layout the files that define "content" and, optionally, "nav".
func parsePage(from fs.FS, names ...string) lazyPage {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.Must(layout.Clone()).ParseFS(from, names...))
	})
}

// view is what a page shows.
type view struct {
	Title string
	// Visit is set in the back office, which gets the wide layout.
	Visit *visit
	// Problem and Notice are announced above the content.
	Problem, Notice string
	Data            any
}

// render answers with a page. When it fails, nothing has been written.
func render(w http.ResponseWriter, status int, page lazyPage, v view) error {
	var body bytes.Buffer
	if err := page().Execute(&body, v); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // fails only when the browser has gone
	return nil
}

// Handle gives a page its security headers, and shows its error as a page.
func Handle(serve handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// With no-referrer the page's own forms would send Origin: null. Nor is there a
		// Cross-Origin-Opener-Policy: web apps would take their popup for closed.
		header.Set("Referrer-Policy", "same-origin")
		if err := serve(w, r); err != nil {
			showProblem(w, r, err)
		}
	})
}

// problem is what a page says instead of going on.
type problem struct {
	Message, Hint, Code string
	// Office adds a link to the back office.
	Office bool
}

func showProblem(w http.ResponseWriter, r *http.Request, err error) {
	refusal := site.Refusal(w, r, err)
	shown := problem{Message: refusal.Message, Hint: refusal.Hint, Code: refusal.Code, Office: strings.HasPrefix(r.URL.Path, officePath)}
	if err := render(w, refusal.Status, problemPage, view{Title: "That did not work", Data: shown}); err != nil {
		site.WriteError(w, r, err)
	}
}

// seeOther makes the browser GET address. A 307 would send the form, password and all, on to it.
func seeOther(w http.ResponseWriter, address string) error {
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

// sentence dresses an error message, which is written for an API, for a person.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + "."
}

// assetPath changes with the asset, so that browsers may keep what it names.
func assetPath(name string) (string, error) {
	content, err := files.ReadFile("assets/" + name)
	return "/assets/" + name + "?v=" + secret.Hash(string(content))[:8], err
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=86400")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}
