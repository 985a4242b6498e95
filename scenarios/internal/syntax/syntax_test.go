package syntax_test

import (
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/scenarios/internal/syntax"
)

type samples struct{ legal, tolerated, illegal []string }

func (s samples) try(t *testing.T, judge func(string) syntax.Fault) {
	t.Helper()
	for want, texts := range map[string][]string{"legal": s.legal, "tolerated": s.tolerated, "illegal": s.illegal} {
		for _, text := range texts {
			fault, got := judge(text), "illegal"
			if fault.Problem == "" {
				got = "legal"
			} else if fault.Tolerated {
				got = "tolerated"
			}
			if got != want {
				t.Errorf("%q is %s, but was found %s: %s", text, want, got, fault.Problem)
			}
		}
	}
}

func TestURI(t *testing.T) {
	samples{
		legal: []string{
			"file:///a/b%20c.txt", "urn:isbn:0451450523", "test://static-text", "git+ssh://me@[::1]:22/a?b=c/d#e", "memo:",
			"file:///C:/notes", "db://under_score/it's", "data:text/plain;base64,YQ==", "a:/b",
		},
		tolerated: []string{"file:///żółć.txt"},
		illegal:   []string{"", "notes.txt", "/a/b", "file:///a b", "a://{id}", "a://b/%zz", `file://C:\notes`, "a://b:c/d", "a:b#c#d", "a:b[0]"},
	}.try(t, syntax.URI)
}

func TestBase64(t *testing.T) {
	samples{
		legal:     []string{"", "YQ==", "YWI=", "+/+/"},
		tolerated: []string{"YQ", "-_-_", "YWJj\nYWJj\n"},
		illegal:   []string{"data:image/png;base64,YQ==", "b'YQ=='", "Y", "YQ==YQ==", "plain text"},
	}.try(t, func(text string) syntax.Fault { _, fault := syntax.Base64(text); return fault })
}

func TestTime(t *testing.T) {
	samples{
		legal:   []string{"2025-01-12T15:00:58Z", "2025-01-12T15:00:58.123456", "2025-01-12", "20250112T150058+0100"},
		illegal: []string{"", "yesterday", "1736694058", "2025-13-01", "Sun, 12 Jan 2025 15:00:58 GMT", "2025-01-12 15:00:58"},
	}.try(t, syntax.Time)
}

func TestMetaKey(t *testing.T) {
	samples{
		legal:     []string{"", "a", "progressToken", "ui/resourceUri", "com.example-2/", "com.example/a_b.c-d"},
		tolerated: []string{"openai/toolInvocation/invoking", "two words"},
		illegal:   []string{"_private", "a-", "/a", "1com/a", "com..example/a", "https://example.com/a", "com_example/a"},
	}.try(t, syntax.MetaKey)
}

func TestTrace(t *testing.T) {
	const ids = "-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01"
	for key, s := range map[string]samples{
		"traceparent": {
			legal:   []string{"00" + ids, "01" + ids + "-more"},
			illegal: []string{"", "ff" + ids, "00" + ids + "-more", "00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01"},
		},
		"tracestate": {legal: []string{"", "a=b, c@d=e f,,"}, illegal: []string{"a", "A=b", "a=b=c"}},
		"baggage":    {legal: []string{"a=b;p;q=r , c = d%20e", "a="}, illegal: []string{"a", "a=b c", `a="b"`}},
	} {
		s.try(t, func(value string) syntax.Fault { return syntax.Trace(key, value) })
	}
}

func TestMediaTypes(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{"Image/PNG": "image/png", "audio/L16;rate=8000": "audio/l16", "png": "", "image/*": "", "": ""} {
		g.Expect(syntax.MediaType(text)).To(Equal(want), text)
	}
	g.Expect(syntax.Contradicts([]byte("GIF89a"), "image/png")).To(Equal("image/gif"))
	g.Expect(syntax.Contradicts([]byte("GIF89a"), "image/gif")).To(BeEmpty())
	g.Expect(syntax.Contradicts([]byte("<svg/>"), "image/svg+xml")).To(BeEmpty())
}

// The expectations are what Node.js 24 does with new RegExp(pattern, "u").
func TestPattern(t *testing.T) {
	for pattern, want := range map[string]string{
		`^[a\-b]+?[\w-]{2,}(?:x|y)*(?<n>a)\k<n>(?<!b)(?i:c)\p{L}\u{e9}\/[^][[]$`: "",
		`[a-z-\d][+-/][--a]é{2}`: "",
		`(?P<n>a)`:               "(?P", `(?i)a`: "(?i", `(?>a)`: "(?>", `\Aa`: `\A`, `a\Z`: `\Z`, `a\-b`: `\-`, `[\_]`: `\_`, `\pL`: `\p`,
		`[z-a]`: "z-a", `^*`: "*", `\x{41}`: `\x`, `[\B]`: `\B`, `[\x00-\x1f]\cA`: "",
		`[\w-.]`: `\w-.`, `[.-\w]`: `.-\w`, `a++`: "+", `*a`: "*", `a{,3}`: "{", `[[:alpha:]]`: "]", `(a`: "(", `a)`: ")", `[a`: "[", `a\`: `\`,
	} {
		NewWithT(t).Expect(syntax.Pattern(pattern)).To(Equal(want), pattern)
	}
}

func TestAPageLoadsOnlyWhatItsElementsName(t *testing.T) {
	g := NewWithT(t)
	var hosts []string
	for _, load := range syntax.Loads([]byte(`<a href="https://a.example"></a><link rel="preconnect" href="https://b.example">
		<script>"<img src='https://c.example'>"</script><!-- <img src="https://d.example"> --><img src="data:,"><img src="own.png">
		<SCRIPT SRC="https://e.example/x.js"></SCRIPT><link rel="Stylesheet" href="//f.example/x.css"/>`)) {
		hosts = append(hosts, load.Address.Host)
	}
	g.Expect(hosts).To(Equal([]string{"e.example", "f.example"}))

	address := &url.URL{Scheme: "https", Host: "cdn.e.example"}
	for expression, want := range map[string]bool{
		"https://cdn.e.example": true, "https://*.e.example": true, "CDN.e.example:443/js/": true, "https:": true, "*": true,
		"https://e.example": false, "data:": false, "https://*.cdn.e.example": false, "'self'": false,
	} {
		g.Expect(syntax.Admits(expression, address)).To(Equal(want), expression)
	}
}
