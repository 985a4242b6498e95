package selftest

import (
	"time"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

var oauthSettings = map[string]setting{
	"challenge-without-scope":        {given: []string{"scope-in-challenge"}},
	"scope-must-be-registered":       {given: []string{"scope-in-challenge"}},
	"documents-unchecked":            {given: []string{"loopback-documents"}},
	"consent-without-host":           {given: []string{"loopback-documents"}},
	"expired-token-served":           {given: []string{"short-lived-tokens"}},
	"other-resource-served":          {given: []string{"two-resources"}, prepare: withOtherResource},
	"one-scope-at-a-time":            {given: []string{"scope-step-up"}},
	"basic-needs-client-id":          {given: []string{"confidential-clients"}},
	"duplicate-refresh-ends-grant":   {given: []string{"duplicate-refresh-forgiven"}},
	"credentials-without-algorithms": {given: []string{"client-credentials"}},
	"credentials-unchecked":          {given: []string{"client-credentials"}, prepare: withClientCredentials},
	"credentials-token-refused":      {given: []string{"client-credentials"}, prepare: withClientCredentials},

	"scope-in-challenge":         {only: []string{"oauth.rs"}},
	"openid-discovery":           {only: []string{"oauth"}, revisions: sinceNov25},
	"short-lived-tokens":         {only: []string{"oauth.rs.expired"}},
	"two-resources":              {only: []string{"oauth.rs.audience", "oauth.resource"}, prepare: withOtherResource},
	"scope-step-up":              {only: []string{"oauth.rs.scope", "oauth.rs.scope-complete"}},
	"confidential-clients":       {only: []string{"oauth.token", "oauth.code", "oauth.refresh", "oauth.revoke", "oauth.dcr"}},
	"no-methods-listed":          {only: []string{"oauth.token"}},
	"client-credentials":         {only: []string{"oauth", "ext.credentials"}, prepare: withClientCredentials},
	"revocation-204":             {only: []string{"oauth.revoke"}},
	"offline-access-by-consent":  {only: []string{"oauth.refresh"}},
	"duplicate-refresh-forgiven": {only: []string{"oauth.refresh.reuse"}, prepare: withRefreshGrace},
}

// withOtherResource stands for --other-resource.
func withOtherResource(target *harness.Target) {
	target.SignIn.ForeignToken, target.SignIn.OtherResource = "", "https://elsewhere.invalid/billing"
}

// withClientCredentials stands for --login client-credentials.
func withClientCredentials(target *harness.Target) {
	session := target.SignIn
	session.Agent, session.ClientCredentials = nil, true
	session.Identity = oauth.Identity{ID: "machine", Secret: target.Token, RedirectURI: session.Identity.RedirectURI}
}

// withRefreshGrace stands for --refresh-grace. The check adds a second.
func withRefreshGrace(target *harness.Target) { target.SignIn.RefreshGrace = time.Millisecond }
