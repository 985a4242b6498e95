package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
)

// checkAPI takes apidiff's word, with two exceptions. A program cannot be imported, and so may go.
// A type may move behind an alias, which apidiff calls a change; its members are compared here.
func checkAPI() (string, error) {
	released, oldErr := readAPI(filepath.Join(*oldFolder, "api"))
	present, newErr := readAPI(*newAPI)
	report, err := os.ReadFile(*apiChanges)
	if err = errors.Join(oldErr, newErr, err); err != nil {
		return "", err
	}
	var broken []string
	for line := range strings.Lines(string(report)) {
		if line = strings.TrimSpace(line); !onlyMoved(line) && !removedProgram(line, released) {
			broken = append(broken, line)
		}
	}
	kept, promised := members(present), members(released)
	for _, member := range promised {
		if !slices.Contains(kept, member) {
			broken = append(broken, "- gone or changed: "+member)
		}
	}
	if broken != nil {
		return "", fmt.Errorf("incompatible changes:\n%s", strings.Join(broken, "\n"))
	}
	return fmt.Sprintf("no incompatible change, and all %d fields and methods are still there", len(promised)), nil
}

// readAPI reads what `apidiff -m -w` wrote: an archive with the export data of each package.
func readAPI(path string) ([]*types.Package, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	defer func() { _ = archive.Close() }()
	var packages []*types.Package
	for _, entry := range archive.File {
		importPath, isPackage := strings.CutSuffix(entry.Name, ".x")
		if !isPackage {
			continue
		}
		data, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			return nil, err
		}
		read, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, importPath)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", importPath, err)
		}
		packages = append(packages, read)
	}
	return packages, nil
}

var (
	change    = regexp.MustCompile(`: changed from (.+) to (.+)$`)
	qualifier = regexp.MustCompile(`example\.com/mcpconform/[\w/]+\.`)
)

func onlyMoved(line string) bool {
	match := change.FindStringSubmatch(line)
	return match != nil && qualifier.ReplaceAllString(match[1], "") == qualifier.ReplaceAllString(match[2], "")
}

func removedProgram(line string, released []*types.Package) bool {
	return slices.ContainsFunc(released, func(p *types.Package) bool {
		return p.Name() == "main" && line == "- package "+p.Path()+": removed"
	})
}

// members lists the exported fields, with their tags' names, and methods of the types that importers can name.
func members(packages []*types.Package) []string {
	var lines []string
	for _, p := range packages {
		if p.Name() == "main" || slices.Contains(strings.Split(p.Path(), "/"), "internal") {
			continue
		}
		for _, name := range p.Scope().Names() {
			if typeName, ok := p.Scope().Lookup(name).(*types.TypeName); ok && typeName.Exported() {
				for _, member := range membersOf(types.Unalias(typeName.Type())) {
					lines = append(lines, p.Path()+"."+name+"."+member)
				}
			}
		}
	}
	return lines
}

func membersOf(t types.Type) []string {
	var lines []string
	if structure, ok := t.Underlying().(*types.Struct); ok {
		for i := range structure.NumFields() {
			if field := structure.Field(i); field.Exported() {
				inJSON, _, _ := strings.Cut(reflect.StructTag(structure.Tag(i)).Get("json"), ",")
				lines = append(lines, field.Name()+" "+describe(field.Type())+" "+inJSON)
			}
		}
	}
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, method.Obj().Name()+" "+describe(method.Type()))
		}
	}
	return lines
}

var parameterName = regexp.MustCompile(`([(,] ?)\w+ `)

// describe leaves out what importers cannot depend on: where a type of ours lives, and the names of parameters.
func describe(t types.Type) string {
	return parameterName.ReplaceAllString(qualifier.ReplaceAllString(t.String(), ""), "$1")
}
