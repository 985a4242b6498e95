package login

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.com/mcpconform/clients/oauth"
)

// Forms fills in the reference server's sign-in and consent pages over plain HTTP.
type Forms struct {
	Username, Password string
	// Email signs in with a mailed code instead, which MailedCode fetches.
	Email      string
	MailedCode func() string
	// Groups are the boxes to tick. Nil ticks all that the page offers.
	Groups []string
	// Days is how long the grant lasts. 0 keeps what the page proposes.
	Days int
	// Deny refuses the app.
	Deny bool

	browser Redirects
}

// Visit implements Agent.
func (f *Forms) Visit(ctx context.Context, trip Trip) (*Visit, error) {
	visit := &Visit{}
	page, err := f.browser.follow(ctx, trip, visit, trip.URL, nil)
	var sent []string
	for page != nil && err == nil {
		next := f.fill(page)
		action := next.action
		switch {
		case action == "":
			return visit, nil
		case slices.Contains(sent, action):
			visit.Stuck = fmt.Sprintf("%s answered %d with the same form again", WithoutQuery(action), page.Status)
			return visit, nil
		case oauth.Origin(action) != oauth.Origin(trip.URL):
			visit.Stuck = "a form posts to another origin, " + oauth.Origin(action)
			return visit, nil
		}
		sent = append(sent, action)
		filled := &submission{origin: oauth.Origin(page.URL), values: next.values}
		if (Hop{Response: page}).HidesOrigin() {
			filled.origin = "null"
		}
		if next.asksConsent() {
			visit.Consent += textOf(page)
			if trip.Forge {
				filled.origin, visit.Forged = "null", trip.forge(action, filled.values, next.hidden)
				action = visit.Forged
			}
		}
		page, err = f.browser.follow(ctx, trip, visit, action, filled)
	}
	return visit, err
}

// fill answers the first form of the page that is meant for this person. Without one, the action is "".
func (f *Forms) fill(page *oauth.Response) form {
	for _, form := range formsOf(page) {
		switch {
		case f.Email == "" && form.offers.Has("password"):
			form.values.Set("username", f.Username)
			form.values.Set("password", f.Password)
		case f.Email != "" && form.offers.Has("mail_token"):
			form.values.Set("code", f.MailedCode())
		case f.Email != "" && form.offers.Has("email"):
			form.values.Set("email", f.Email)
		case form.asksConsent():
			f.decide(form)
		default:
			continue
		}
		return form
	}
	return form{}
}

func (f *Forms) decide(consent form) {
	values := consent.values
	values.Set("decision", "allow")
	if f.Deny {
		values.Set("decision", "deny")
	}
	values["group"] = f.Groups
	if f.Groups == nil {
		values["group"] = consent.offers["group"]
	}
	if f.Days != 0 {
		values.Set("days", strconv.Itoa(f.Days))
	}
}

// form is an HTML form: values is what it sends untouched, offers every value of every control.
type form struct {
	action         string
	values, offers url.Values
	hidden         []string
}

func (f form) asksConsent() bool { return slices.Contains(f.offers["decision"], "allow") }

// textOf returns the text in a page's body.
func textOf(page *oauth.Response) string {
	document, err := html.Parse(bytes.NewReader(page.Body))
	if err != nil {
		return ""
	}
	var text strings.Builder
	for node := range document.Descendants() {
		if node.Type == html.TextNode && !slices.Contains([]atom.Atom{atom.Script, atom.Style, atom.Title}, node.Parent.DataAtom) {
			text.WriteString(node.Data)
		}
	}
	return text.String()
}

func formsOf(page *oauth.Response) []form {
	document, err := html.Parse(bytes.NewReader(page.Body))
	base, badBase := url.Parse(page.URL)
	if err != nil || badBase != nil {
		return nil
	}
	var forms []form
	for node := range document.Descendants() {
		if node.DataAtom != atom.Form {
			continue
		}
		if action, err := base.Parse(attributes(node)["action"]); err == nil {
			forms = append(forms, readForm(node, action.String()))
		}
	}
	return forms
}

func readForm(node *html.Node, action string) form {
	read := form{action: action, values: url.Values{}, offers: url.Values{}}
	for control := range node.Descendants() {
		attrs := attributes(control)
		name := attrs["name"]
		if control.DataAtom == atom.Option {
			name = attributes(control.Parent)["name"]
		}
		if name == "" {
			continue
		}
		read.offers.Add(name, attrs["value"])
		if attrs["type"] == "hidden" {
			read.hidden = append(read.hidden, name)
		}
		_, checked := attrs["checked"]
		_, selected := attrs["selected"]
		if attrs["type"] == "hidden" || checked || selected {
			read.values.Add(name, attrs["value"])
		}
	}
	return read
}

func attributes(node *html.Node) map[string]string {
	attrs := make(map[string]string, len(node.Attr))
	for _, attr := range node.Attr {
		attrs[attr.Key] = attr.Val
	}
	return attrs
}
