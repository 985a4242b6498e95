package exam

import (
	"net/http"
	"net/http/httptest"

	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/reference"
)

// Consent stands in for a person at a browser. It takes each authorization request through the
// server's own sign-in and consent pages, allows all the person's groups, and answers with the
// final redirect. It belongs between the fault proxy and the server.
func Consent(server http.Handler, person func() reference.Person) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Path != "/oauth/authorize" {
			server.ServeHTTP(w, r)
			return
		}
		origin, who := "http://"+r.Host, person()
		forms := login.Forms{Username: who.Name, Password: who.Password}
		visit, err := forms.Visit(r.Context(), login.Trip{
			URL: origin + r.URL.RequestURI(), Endpoint: origin + "/mcp", Ends: []string{r.URL.Query().Get("redirect_uri")},
			HTTP: &http.Client{
				Transport:     inProcess{server, r.RemoteAddr},
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
		})
		if err != nil {
			http.Error(w, "signing in: "+err.Error(), http.StatusInternalServerError)
			return
		}
		// A request without redirect_uri names no end, so the visit goes one hop too far.
		last := visit.Hops[len(visit.Hops)-1]
		for _, hop := range visit.Hops {
			if next := hop.Redirect(); next != nil && next.Query().Has("iss") {
				last = hop
			}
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
	request.RemoteAddr = t.from
	if request.Body == nil {
		request.Body = http.NoBody
	}
	answer := httptest.NewRecorder()
	t.server.ServeHTTP(answer, request)
	return answer.Result(), nil
}
