package obop

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// Person has an account with a password and no second factor.
type Person struct{ Name, Password string }

// Allow opens an authorization address, signs in, and allows every group. It returns the redirect
// to the client, or else the answer at which it could go no further.
func (p Person) Allow(ctx context.Context, transport http.RoundTripper, address string) (*wire.Response, error) {
	jar, _ := cookiejar.New(nil) // fails on no option
	origin := oauth.Origin(address)
	web := &http.Client{Transport: transport, Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if query := next.URL.Query(); oauth.Origin(next.URL.String()) != origin || query.Has("code") || query.Has("error") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	page, err := wire.Do(ctx, web, wire.Request{URL: address})
	for _, control := range []string{"password", "decision"} {
		if err != nil {
			return nil, fmt.Errorf("signing in: %w", err)
		}
		action, values := formWith(page.Body, control)
		switch {
		case values == nil:
			continue
		case control == "password":
			values.Set("username", p.Name)
			values.Set("password", p.Password)
		default:
			values.Set("decision", "allow")
		}
		header := http.Header{"Origin": {origin}, "Content-Type": {"application/x-www-form-urlencoded"}}
		page, err = wire.Do(ctx, web, wire.Request{Method: http.MethodPost, URL: origin + action, Header: header, Body: []byte(values.Encode())})
	}
	return page, err
}

// formWith finds the form that has a control of that name. It returns the form's path, and what
// it sends when all its boxes are ticked.
func formWith(page []byte, control string) (string, url.Values) {
	document, _ := html.Parse(bytes.NewReader(page)) // only reading can fail
	for form := range document.Descendants() {
		if form.DataAtom != atom.Form {
			continue
		}
		values, found := url.Values{}, false
		for node := range form.Descendants() {
			attrs := attributes(node)
			_, checked := attrs["checked"]
			if found = found || attrs["name"] == control; checked || attrs["type"] == "hidden" || attrs["type"] == "checkbox" {
				values.Add(attrs["name"], attrs["value"])
			}
		}
		if found {
			return attributes(form)["action"], values
		}
	}
	return "", nil
}

func attributes(node *html.Node) map[string]string {
	attrs := map[string]string{}
	for _, attr := range node.Attr {
		attrs[attr.Key] = attr.Val
	}
	return attrs
}

// Consent takes each authorization request through the server's own pages as that person, and
// answers with the final redirect.
func Consent(server http.Handler, person func() Person) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Path != "/oauth/authorize" {
			server.ServeHTTP(w, r)
			return
		}
		last, err := person().Allow(r.Context(), inProcess{server, r.RemoteAddr}, "http://"+r.Host+r.URL.RequestURI())
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		for _, name := range []string{"Location", "Content-Type"} {
			w.Header()[name] = last.Header[name]
		}
		w.WriteHeader(last.Status)
		_, _ = w.Write(last.Body) // a client that has left needs no answer
	})
}

// inProcess hands every request to one handler, and so dials nothing.
type inProcess struct {
	server http.Handler
	from   string
}

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.RemoteAddr, request.Host = t.from, request.URL.Host
	if request.Body == nil {
		request.Body = http.NoBody
	}
	answer := httptest.NewRecorder()
	t.server.ServeHTTP(answer, request)
	return answer.Result(), nil
}
