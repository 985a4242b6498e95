package authorization

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// claims is what a JWT says about itself (RFC 7519 §4.1).
type claims struct {
	Audience jsontext.Value `json:"aud"`
	Issued   float64        `json:"iat"`
	Expires  float64        `json:"exp"`
}

// claimsOf reads a JWT without verifying it. Other tokens have no claims.
func claimsOf(token string) claims {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims{}
	}
	var read claims
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || wire.Decode(payload, &read) != nil {
		return claims{}
	}
	return read
}

// names reports whether a resource is among the audiences.
func (c claims) names(resource string) bool {
	list := c.Audience
	if list.Kind() == '"' {
		list = slices.Concat([]byte("["), list, []byte("]"))
	}
	var audiences []string
	_ = wire.Decode(list, &audiences) // Anything else names no resource.
	spelled := func(address string) string { return strings.TrimSuffix(oauth.Canonical(address), "/") }
	return slices.ContainsFunc(audiences, func(audience string) bool { return spelled(audience) == spelled(resource) })
}

func (c claims) expired() bool { return c.Expires > 0 && c.Expires <= float64(time.Now().Unix()) }

// lifetime is the longer of what the answer and the token itself say, or 0 if neither does.
func lifetime(tokens oauth.Tokens) time.Duration {
	longest := max(tokens.Lifetime(), 0)
	if c := claimsOf(tokens.Access); c.Issued > 0 {
		longest = max(longest, time.Duration((c.Expires-c.Issued)*float64(time.Second)))
	}
	return longest
}
