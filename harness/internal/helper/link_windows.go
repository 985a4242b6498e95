package helper

import "os"

const programSuffix = ".exe"

// link copies the program: a symbolic link takes a privilege, and a hard one the same volume.
func link(program, path string) error {
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o700)
}
