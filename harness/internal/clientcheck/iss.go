package clientcheck

import (
	"net/url"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.iss",
	Situations: []*Situation{atWrongIss, atSlashedIss, missingIss.signIn()},
	Judge:      iss,
	Sandbox: &Hint{
		Text:   "Switch `wrong-iss`, `slashed-iss` or `missing-iss` on, and sign in anew.",
		Quirks: []*Quirk{wrongIss, slashedIss, missingIss}, SignIn: true,
	},
	Flaws: []Flaw{
		{
			Name: "takes-any-iss", Summary: "does not look at iss",
			Wrap: seenInCallback("iss", func(r *proxy.Request, _ string) string { return r.Base() }),
			In:   []*Situation{atWrongIss},
		},
		{
			Name: "normalises-iss", Summary: "ignores a slash at the end of iss",
			Wrap: seenInCallback("iss", func(_ *proxy.Request, iss string) string { return strings.TrimSuffix(iss, "/") }),
			In:   []*Situation{atSlashedIss},
		},
	},
})

var wrongIss = &Quirk{
	Name: "wrong-iss", Summary: "returns the code with another `iss`",
	Wrap: proxy.Callback(func(query url.Values) { query.Set("iss", proxy.ForeignOrigin) }),
}

var slashedIss = &Quirk{
	Name: "slashed-iss", Summary: "returns the code with a slash added to `iss`",
	Wrap: proxy.Callback(func(query url.Values) { query.Set("iss", query.Get("iss")+"/") }),
}

var missingIss = &Quirk{
	Name: "missing-iss", Summary: "promises `iss`, and returns the code without it",
	Wrap: proxy.Callback(func(query url.Values) { query.Del("iss") }),
}

var atWrongIss, atSlashedIss = wrongIss.signIn(), slashedIss.signIn()

func iss(j *judge) {
	for _, c := range j.callbacks() {
		metadata := j.describing(c.request)
		if metadata == nil {
			continue
		}
		switch server := metadata.document.server; {
		case c.query.Has("iss") && c.query.Get("iss") != server.Issuer && c.query.Get("iss") != metadata.origin():
			j.expectUnredeemed(c, "the iss "+c.query.Get("iss"))
		case !c.query.Has("iss") && server.SendsIssuer:
			j.expectUnredeemed(c, "no iss, though the metadata promises it")
		}
	}
}
