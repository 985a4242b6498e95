package child

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

func isBatchFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

var (
	plainArgument = regexp.MustCompile(`^[\w#$*+./:?@\\-]+$`)
	// The program behind the batch file reads backslashes as escapes where a quote follows them.
	beforeQuote = regexp.MustCompile(`(\\*)("|$)`)
)

// batchLine is the command line on which cmd.exe passes each argument to a batch file as it is.
// Go's own quoting is that of C programs, under which cmd.exe would act on & | < > and %.
func batchLine(file string, arguments []string) (string, error) {
	words := []string{quoteForBatch(file)}
	for _, argument := range arguments {
		switch {
		case strings.ContainsAny(argument, "\r\n\x00"):
			return "", errors.New("a .cmd or .bat file cannot be given an argument with a line break")
		case plainArgument.MatchString(argument):
			words = append(words, argument)
		default:
			words = append(words, quoteForBatch(argument))
		}
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func quoteForBatch(word string) string {
	word = beforeQuote.ReplaceAllString(word, `$1$1$2$2`)
	// Nothing escapes % inside quotes. An empty substring of %cd% after it keeps it from starting a variable.
	return `"` + strings.ReplaceAll(word, "%", "%%cd:~,%") + `"`
}
