package accounts

import (
	"context"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/reference"
)

// visitor is a browser without scripts: it keeps cookies, follows redirects and sends forms.
type visitor struct {
	desk
	client *http.Client
	// page is where the visitor stands.
	page page
}

type page struct {
	Status     int
	Path, HTML string
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)

func (d desk) newVisitor() *visitor {
	client := *d.stage.HTTP
	client.Jar = harness.Must(cookiejar.New(nil))
	return &visitor{desk: d, client: &client}
}

// visit signs a person in to the back office.
func (d desk) visit(ctx context.Context, person reference.Person) *visitor {
	v := d.newVisitor()
	v.open(ctx, "/office/")
	v.signIn(ctx, person)
	return v
}

func (v *visitor) signIn(ctx context.Context, person reference.Person) page {
	return v.submit(ctx, "/office/sign-in/login", url.Values{"username": {person.Name}, "password": {person.Password}})
}

func (v *visitor) send(ctx context.Context, request wire.Request) page {
	path := request.URL
	request.URL = v.URL + path
	response := harness.Must(wire.Do(ctx, v.client, request))
	if response.Status == http.StatusSeeOther {
		return v.open(ctx, response.Header.Get("Location"))
	}
	v.page = page{response.Status, path, string(response.Body)}
	return v.page
}

func (v *visitor) open(ctx context.Context, path string) page {
	return v.send(ctx, wire.Request{URL: path})
}

// hidden returns the hidden fields of the page's form for action.
func (v *visitor) hidden(action string) url.Values {
	_, form, found := strings.Cut(v.page.HTML, `action="`+action+`"`)
	if !found {
		harness.Broken("a form for "+action, v.page)
	}
	form, _, _ = strings.Cut(form, "</form>")
	fields := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(form, -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	return fields
}

// submit fills in and sends the page's form for action.
func (v *visitor) submit(ctx context.Context, action string, typed url.Values) page {
	fields := v.hidden(action)
	maps.Copy(fields, typed)
	return v.postFrom(ctx, v.URL, action, fields)
}

func (v *visitor) postFrom(ctx context.Context, origin, action string, fields url.Values) page {
	return v.send(ctx, formRequest(origin, action, fields))
}

func formRequest(origin, action string, fields url.Values) wire.Request {
	header := http.Header{"Origin": {origin}, "Content-Type": {"application/x-www-form-urlencoded"}}
	return wire.Request{Method: http.MethodPost, URL: action, Header: header, Body: []byte(fields.Encode())}
}

// find returns what the pattern's group matches on the page.
func (v *visitor) find(pattern string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(v.page.HTML)
	if match == nil {
		harness.Broken("a page matching "+pattern, v.page)
	}
	return match[1]
}

func show(status int, parts ...string) types.GomegaMatcher {
	return harness.Want(fmt.Sprintf("a %d page showing %q", status, parts), func(p page) bool {
		return p.Status == status && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(p.HTML, part) })
	})
}

var tag = regexp.MustCompile(`<[^>]*>`)

// read matches a page by its words, whatever tags stand between them.
func read(parts ...string) types.GomegaMatcher {
	return harness.Want(fmt.Sprintf("a page that reads %q", parts), func(p page) bool {
		words := strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(p.HTML, " "))), " ")
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(words, part) })
	})
}

func beAt(path string) types.GomegaMatcher {
	return harness.Want("the page "+path, func(p page) bool { return p.Status == http.StatusOK && p.Path == path })
}
