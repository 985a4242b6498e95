package fault

import (
	"html"
	"net/http"
	"regexp"

	"example.com/mcpconform/harness/internal/proxy"
)

const (
	consentPath  = proxy.AuthorizePath + "/consent"
	decisionPath = proxy.AuthorizePath + "/decision"
)

var consentFaults = []Fault{
	{
		Name: "consent-forgeable", Breaks: "oauth.consent.csrf",
		Summary: "takes a consent form from any site, on the strength of a cookie alone",
		Wrap:    consentByCookie,
	},
	{
		Name: "consent-without-host", Breaks: "oauth.consent.redirect-host",
		Summary: "does not say on its consent page where the person will be sent",
		Wrap: proxy.After(consentPath, func(_ *Request, answer *Response) {
			answer.Body = returnAddress.ReplaceAll(answer.Body, nil)
		}),
	},
}

var (
	hiddenField   = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)
	returnAddress = regexp.MustCompile(`(?s)<dt>Returns to</dt>.*?</dd>`)
)

// consentByCookie completes each consent form with the hidden fields of the page that the same
// browser was shown last.
var consentByCookie = proxy.Remembering(func(pages *proxy.Memory[Body]) proxy.Wrapper {
	return proxy.Join(
		proxy.After(consentPath, func(r *Request, answer *Response) { pages.Put(r.Header.Get("Cookie"), answer.Body) }),
		proxy.Before(decisionPath, func(r *Request) {
			page, _ := pages.Get(r.Header.Get("Cookie"))
			for _, field := range hiddenField.FindAllSubmatch(page, -1) {
				r.SetParam(string(field[1]), html.UnescapeString(string(field[2])))
			}
			if r.Method == http.MethodPost {
				r.Header.Set("Origin", r.Base())
				r.Header.Del("Sec-Fetch-Site")
			}
		}),
	)
})
