package sandbox

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/transcript"
)

const (
	pagePrefix = "/sandbox/"

	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed page
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	// A requirement marks code with backticks, so every odd part is code.
	"parts": func(text string) []string { return strings.Split(text, "`") },
	"odd":   func(i int) bool { return i%2 == 1 },
}).ParseFS(files, "page/*.html"))

// layout hides a browser's cookies, which on localhost are also those of every other port.
var layout = transcript.Layout{Bytes: 256 << 10, Hidden: []string{"Cookie", "Date"}}

// newPage returns the live page, and the secret path that it is served under.
func (s *Sandbox) newPage() (string, http.Handler) {
	path := pagePrefix + strings.ToLower(rand.Text()) + "/"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path+"{$}", s.showPage)
	mux.HandleFunc("GET "+path+"steps/{number}", s.showStep)
	for _, name := range []string{"live.js", "style.css"} {
		mux.HandleFunc("GET "+path+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "page/"+name) })
	}
	s.mountAPI(mux, path)
	return path, guard(path, mux)
}

// guard keeps everybody else out. The path stops those who were not told it. For a page that has
// learnt it, the Host rule stops DNS rebinding, the origin rule stops forms and scripts, and the
// content policy stops frames. No cookie could do this, since localhost shares them among its ports.
func guard(path string, page http.Handler) http.Handler {
	page = http.NewCrossOriginProtection().Handler(page)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "Cross-Origin-Resource-Policy": "same-origin",
			"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case host != "localhost" && host != "127.0.0.1":
			http.Error(w, "The sandbox's page answers only as localhost or 127.0.0.1.", http.StatusMisdirectedRequest)
		case subtle.ConstantTimeCompare([]byte(r.URL.Path[:min(len(path), len(r.URL.Path))]), []byte(path)) != 1:
			http.Error(w, "Open the address that the sandbox printed. It changes with every start.", http.StatusNotFound)
		default:
			page.ServeHTTP(w, r)
		}
	})
}

// showPage costs nothing while the script asks and nothing has changed.
func (s *Sandbox) showPage(w http.ResponseWriter, r *http.Request) {
	version := strconv.Quote(fmt.Sprint(s.changes.Load()))
	w.Header().Set("ETag", version)
	if r.Header.Get("If-None-Match") == version {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	render(w, "page.html", s.view(r.Context()))
}

func (s *Sandbox) showStep(w http.ResponseWriter, r *http.Request) {
	now := s.snapshot()
	at := slices.IndexFunc(now.Exchanges, func(e clientcheck.Exchange) bool { return strconv.Itoa(e.Number) == r.PathValue("number") })
	if at < 0 {
		http.Error(w, "That exchange is no longer kept.", http.StatusNotFound)
		return
	}
	exchange := now.secrets.RedactExchange(now.Exchanges[at].Exchange)
	render(w, "step.html", struct{ Request, Response string }{layout.Request(exchange), layout.Response(exchange)})
}

func render(w http.ResponseWriter, name string, data any) {
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = body.WriteTo(w) // fails only when the browser has gone
}
