package login

import (
	"net/url"
	"slices"
	"strings"
)

// shortestToken is the length from which a value is taken to be beyond guessing.
const shortestToken = 16

// asked returns the parameters of the authorization request.
func (t Trip) asked() url.Values {
	address, err := url.Parse(t.URL)
	if err != nil {
		return url.Values{}
	}
	return address.Query()
}

// forge removes from a form what the author of the authorization request cannot know: hidden
// fields and parameters of the action that hold tokens of the server's own. It returns the action.
func (t Trip) forge(action string, values url.Values, hidden []string) string {
	asked := t.asked()
	var known []string
	for _, sent := range asked {
		known = append(known, sent...)
	}
	known = append(known, strings.Fields(asked.Get("scope"))...)
	secret := func(name, value string) bool {
		name = strings.ToLower(name)
		return strings.Contains(name, "csrf") || strings.Contains(name, "xsrf") ||
			len(value) >= shortestToken && !slices.Contains(known, value)
	}
	for _, name := range hidden {
		if secret(name, values.Get(name)) {
			values.Del(name)
		}
	}
	address, err := url.Parse(action)
	if err != nil {
		return action
	}
	query := address.Query()
	for name := range query {
		if secret(name, query.Get(name)) {
			query.Del(name)
		}
	}
	address.RawQuery = query.Encode()
	return address.String()
}
