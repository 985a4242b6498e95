//go:build !windows

package helper

import "os"

const programSuffix = ""

func link(program, path string) error { return os.Symlink(program, path) }
