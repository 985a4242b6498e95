package project

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds each file that a project names.
const maxFileSize = 64 << 20

// ReadText reads a file in the encoding that its byte order mark names, or else in UTF-8.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Without a mark the bytes stay as they are, so that the parser refuses another encoding.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s has more than %d MiB", path, maxFileSize>>20)
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

// nearest returns the word that takes the fewest edits, for its length, to become the mistaken one.
func nearest(mistaken string, words []string) string {
	const longest = 100
	mistaken = mistaken[:min(len(mistaken), longest)]
	best, fewest := "", 0.0
	for _, word := range words {
		if share := float64(edits(mistaken, word)) / float64(len(mistaken)+len(word)); best == "" || share < fewest {
			best, fewest = word, share
		}
	}
	return best
}

// edits counts the insertions and deletions that turn a into b, so that "args" is nearer to
// "arguments" than to any other word of four letters.
func edits(a, b string) int {
	common := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			longest := max(common[j], common[j+1])
			if a[i]|' ' == b[j]|' ' {
				longest = diagonal + 1
			}
			diagonal, common[j+1] = common[j+1], longest
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}
