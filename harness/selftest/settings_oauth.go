package selftest

var oauthSettings = map[string]setting{
	"challenge-without-scope": {given: []string{"scope-in-challenge"}},
	"documents-unchecked":     {given: []string{"loopback-documents"}},
	"scope-in-challenge":      {only: []string{"oauth.rs"}},
	"openid-discovery":        {only: []string{"oauth"}, revisions: sinceNov25},
}
