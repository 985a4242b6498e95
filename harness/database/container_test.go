package database

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheEngineIsThatOfDockersContextUnlessItIsRemote(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	t.Setenv("PATH", folder)
	t.Setenv("DOCKER_HOST", "")
	g.Expect(engineAddress(t.Context())).To(BeEmpty())

	script := "#!/bin/sh\n[ \"$1 $2\" = 'context inspect' ] && echo \"$ENDPOINT\"\n"
	g.Expect(os.WriteFile(filepath.Join(folder, "docker"), []byte(script), 0o700)).To(Succeed())
	t.Setenv("ENDPOINT", "ssh://elsewhere.invalid")
	g.Expect(engineAddress(t.Context())).To(BeEmpty())
	t.Setenv("ENDPOINT", "unix://"+folder+"/rootless.sock")
	g.Expect(engineAddress(t.Context())).To(Equal("unix://" + folder + "/rootless.sock"))
	t.Setenv("DOCKER_HOST", "unix://"+folder+"/named.sock")
	g.Expect(engineAddress(t.Context())).To(Equal("unix://" + folder + "/named.sock"))
}
