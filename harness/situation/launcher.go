package situation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// launcher writes a program that runs the helper with these arguments, and then its own.
func (e *exam) launcher(name string, args ...string) (string, error) {
	var words []string
	for _, word := range slices.Concat(e.Helper, args) {
		words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	path := filepath.Join(e.folder, name)
	return path, os.WriteFile(path, []byte("#!/bin/sh\nexec "+strings.Join(words, " ")+` "$@"`+"\n"), 0o700)
}
