package child

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestArgumentsOfABatchFileStayText(t *testing.T) {
	g := NewWithT(t)
	const npx = `C:\Program Files\nodejs\npx.CMD`
	g.Expect(isBatchFile(npx)).To(BeTrue())
	g.Expect(isBatchFile(`C:\node.exe`)).To(BeFalse())
	for argument, want := range map[string]string{
		`@scope/server`:     `@scope/server`,
		``:                  `""`,
		`a b`:               `"a b"`,
		`http://x/?a=1&b=2`: `"http://x/?a=1&b=2"`,
		`{"a":"b|c"}`:       `"{""a"":""b|c""}"`,
		`C:\my files\`:      `"C:\my files\\"`,
		`a\"b`:              `"a\\""b"`,
		`%PATH%`:            `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		g.Expect(batchLine(npx, []string{argument})).To(Equal(`cmd.exe /d /e:on /v:off /s /c ""` + npx + `" ` + want + `"`))
	}
	g.Expect(batchLine(npx, []string{"a\nb"})).Error().To(MatchError(ContainSubstring("line break")))
}
