package browser

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

func writeArchive(w io.Writer, files map[string]string) (err error) {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, writeErr := io.WriteString(archive, content)
		err = errors.Join(err, writeErr)
	}
	return errors.Join(err, archive.Close(), compressed.Close())
}

func TestSetupRepairsADriverWhoseNodeHasGone(t *testing.T) {
	g, folder, programs := NewWithT(t), t.TempDir(), t.TempDir()
	t.Setenv("PLAYWRIGHT_DRIVER_PATH", folder)
	t.Setenv("PLAYWRIGHT_CLI_PATH", "")
	t.Setenv(nodeVariable, "")
	t.Setenv("PATH", programs)
	_, version, err := driverOptions(io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	node := "#!/bin/sh\necho v24.0.0 " + version + "\n"

	var nodeOnOffer atomic.Bool
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		files := map[string]string{
			"package/cli.js":            "",
			"package/lib/coreBundle.js": "pageError.location.url pageError.location.lineNumber pageError.location.columnNumber",
		}
		if name, isNode := strings.CutSuffix(path.Base(r.URL.Path), ".tar.gz"); isNode {
			if files = map[string]string{name + "/bin/node": node}; !nodeOnOffer.Load() {
				http.NotFound(w, r)
				return
			}
		}
		g.Expect(writeArchive(w, files)).To(Succeed())
	}))
	defer mirror.Close()
	t.Setenv("PLAYWRIGHT_GO_NPM_REGISTRY", mirror.URL)
	t.Setenv("NODE_MIRROR", mirror.URL)

	g.Expect(os.WriteFile(filepath.Join(programs, "node"), []byte(node), 0o700)).To(Succeed())
	g.Expect(installDriver(t.Context(), io.Discard)).To(Succeed())
	g.Expect(filepath.Join(folder, "node")).NotTo(BeAnExistingFile())

	g.Expect(os.Remove(filepath.Join(programs, "node"))).To(Succeed())
	t.Setenv(nodeVariable, "")
	g.Expect(installDriver(t.Context(), io.Discard)).To(MatchError(ContainSubstring("with Node.js 20 or later")))
	g.Expect(os.ReadDir(folder)).To(ConsistOf(HaveField("Name()", "package")), "a failed repair leaves the driver as it was")

	nodeOnOffer.Store(true)
	g.Expect(installDriver(t.Context(), io.Discard)).To(Succeed())
	g.Expect(filepath.Join(folder, "node")).To(BeARegularFile())

	g.Expect(os.RemoveAll(filepath.Join(folder, "package", "lib"))).To(Succeed())
	g.Expect(installDriver(t.Context(), io.Discard)).To(Succeed())
	g.Expect(filepath.Join(folder, "package", "lib")).To(BeADirectory())
}
