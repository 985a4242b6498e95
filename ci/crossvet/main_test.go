package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFaultOfOneSystemIsFoundForItAlone(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":       "module example.com/a\n\ngo 1.26\n",
		"a.go":         "package a\n\nimport \"syscall\"\n\nvar Kill = syscall.Kill\n",
		"a_darwin.go":  "package a\n\nfunc f(x int) { x = x }\n",
		"a_windows.go": "package a\n",
	} {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)).To(Succeed())
	}
	NewWithT(t).Expect(check(root, "linux")).To(Succeed())
	NewWithT(t).Expect(check(root, "windows")).To(MatchError(ContainSubstring("undefined: syscall.Kill")))
	NewWithT(t).Expect(check(root, "darwin")).To(MatchError(ContainSubstring("self-assignment")))
}
