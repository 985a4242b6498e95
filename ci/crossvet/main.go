// Command crossvet type-checks the module for other operating systems, and runs the analyzers of
// `go vet` on the files that Linux does not build. Unlike `GOOS=… go vet`, it compiles no
// dependency, which would take minutes.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"
)

func main() {
	root, err := os.Getwd()
	for _, system := range os.Args[1:] {
		if found := check(root, system); found != nil {
			err = errors.Join(err, fmt.Errorf("for %s:\n%w", system, found))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// check returns the faults of the module in a folder.
func check(root, system string) error {
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: root, Tests: true,
		Env: append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
		ParseFile: func(files *token.FileSet, path string, source []byte) (*ast.File, error) {
			if strings.HasPrefix(path, root+string(os.PathSeparator)) {
				return parser.ParseFile(files, path, source, parser.ParseComments)
			}
			return parseDeclarations(files, path, source)
		},
	}, "./...")
	if err != nil {
		return err
	}
	// The main packages of tests are generated outside the module.
	loaded = slices.DeleteFunc(loaded, func(p *packages.Package) bool { return strings.HasSuffix(p.ID, ".test") })
	var faults []string
	for _, p := range loaded {
		for _, fault := range p.Errors {
			faults = append(faults, fault.Error())
		}
		// Dependencies have errors only because their functions were emptied.
		p.IllTyped = false
	}
	if faults == nil {
		if faults, err = analyze(loaded); err != nil {
			return err
		}
	}
	if slices.Sort(faults); faults != nil {
		return errors.New(strings.Join(slices.Compact(faults), "\n"))
	}
	return nil
}

// parseDeclarations leaves out the bodies of functions, which are most of the work and say nothing about their callers.
func parseDeclarations(files *token.FileSet, path string, source []byte) (*ast.File, error) {
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
	return file, nil
}

func analyze(loaded []*packages.Package) (faults []string, err error) {
	graph, err := checker.Analyze(slices.DeleteFunc(slices.Clone(vet.Suite), readsDependencies), loaded, nil)
	if err != nil {
		return nil, err
	}
	for _, action := range graph.Roots {
		err = errors.Join(err, action.Err)
		for _, found := range action.Diagnostics {
			if at := action.Package.Fset.Position(found.Pos); !builtOnLinux(at.Filename) {
				faults = append(faults, fmt.Sprintf("%s: %s", at, found.Message))
			}
		}
	}
	return faults, err
}

// builtOnLinux reports whether golangci-lint sees the file, with the project's own settings and exceptions.
func builtOnLinux(path string) bool {
	linux := build.Default
	linux.GOOS = "linux"
	matches, _ := linux.MatchFile(filepath.Split(path)) // The file has just been read.
	return matches
}

// readsDependencies reports whether an analyzer, such as printf, needs the bodies that were left out.
func readsDependencies(analyzer *analysis.Analyzer) bool {
	return analyzer.FactTypes != nil || slices.ContainsFunc(analyzer.Requires, readsDependencies)
}
