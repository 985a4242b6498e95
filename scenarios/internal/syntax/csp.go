package syntax

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// source is a source expression of Content Security Policy 3 §2.3.1: a scheme, or a host with optional scheme, port and path.
var source = regexp.MustCompile(`(?i)^(?:([a-z][-a-z0-9+.]*):|(?:([a-z][-a-z0-9+.]*)://)?(\*|(?:\*\.)?[-a-z0-9.]+)(?::(?:\d+|\*))?(?:/[^\s;,]*)?)$`)

// IsSource reports whether the text can stand for origins in a Content Security Policy.
func IsSource(text string) bool { return source.MatchString(text) }

// Admits reports whether a source expression names the host of the address, or its scheme as a whole.
func Admits(expression string, address *url.URL) bool {
	parts := source.FindStringSubmatch(strings.ToLower(expression))
	if parts == nil {
		return false
	}
	host := strings.ToLower(address.Hostname())
	if suffix, wild := strings.CutPrefix(parts[3], "*"); wild {
		return strings.HasSuffix(host, suffix)
	}
	return parts[3] == host || strings.HasPrefix(parts[1], "http")
}

// Load is an address that a page's markup makes the browser load.
type Load struct {
	Element string
	Address *url.URL
}

var loadingAttributes = map[string]string{
	"script": "src", "img": "src", "audio": "src", "video": "src", "source": "src", "iframe": "src", "link": "href",
}

// Loads returns the first 100 network addresses in the markup that a browser would load. It loads none of them.
func Loads(page []byte) []Load {
	const most = 100
	var loads []Load
	for tokens := html.NewTokenizer(bytes.NewReader(page)); len(loads) < most; {
		next := tokens.Next()
		if next == html.ErrorToken {
			break
		}
		if next != html.StartTagToken && next != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		if tag.Data == "link" && !slices.Contains(strings.Fields(strings.ToLower(attribute(tag, "rel"))), "stylesheet") {
			continue
		}
		address, err := url.Parse(strings.TrimSpace(attribute(tag, loadingAttributes[tag.Data])))
		if err == nil && address.Host != "" && slices.Contains([]string{"", "http", "https"}, address.Scheme) {
			loads = append(loads, Load{tag.Data, address})
		}
	}
	return loads
}

func attribute(tag html.Token, name string) string {
	if i := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return tag.Attr[i].Val
	}
	return ""
}
