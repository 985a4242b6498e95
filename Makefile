PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
FUZZTIME ?= 30s
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# One set of flags for every build and test, so that each package is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(strip $(GOFLAGS) $(filter-out $(GOFLAGS),-trimpath -buildvcs=false))
# What ci/setup-* install without root goes here.
export PATH := $(CURDIR)/.tools/bin:$(PATH):$(CURDIR)/.tools/postgres/bin
# The linter's cache is keyed by content but holds absolute paths. If it were shared, findings would
# point into another checkout, and their nolint comments would be looked for there.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

PROGRAMS := ./server/cmd/obop ./harness/cmd/mcpconform
LDFLAGS := -s -X example.com/mcpconform/server.Version=$(VERSION) -X main.version=$(VERSION)

.PHONY: conformance test test-go test-postgres third-party race fuzz selftest serve build setup install dist lint interop grades targets tutorial release-check bench clean

# Every scenario against a fresh reference server, on SQLite and PostgreSQL. Reports go to out/.
conformance: setup
	ci/conformance

# The unit tests on both databases. The scenarios run once on each: on SQLite under go test,
# and on PostgreSQL through the command. Both wait a good deal, so they run side by side.
test: setup
	ci/setup-postgres
	$(MAKE) -j2 test-go test-postgres

# The linter vets.
test-go:
	MCPCONFORM_STRESS=1 go run ./ci/withpostgres go test -vet=off -count=1 -timeout 20m ./...

test-postgres:
	ci/conformance postgres

# The detector needs cgo, and so a C compiler. It sees the servers that run inside the tests.
race: setup
	ci/setup-postgres
	go run ./ci/withpostgres env CGO_ENABLED=1 go test -race -count=1 -timeout 60m ./...

fuzz:
	ci/fuzz '$(FUZZTIME)'

selftest: build
	bin/mcpconform selftest

serve: build
	bin/obop serve --demo

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ $(PROGRAMS)

# Chromium and Playwright's driver.
setup: build
	bin/mcpconform setup

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/obop bin/mcpconform '$(DESTDIR)$(PREFIX)/bin'

# An archive and an npm package for each of PLATFORMS, and the npm launcher.
dist:
	ci/dist '$(VERSION)' '$(PLATFORMS)' -ldflags '$(LDFLAGS)' $(PROGRAMS)

lint:
	ci/setup-lint
	env golangci-lint run
	cd ci/peers && golangci-lint run
	go run ./ci/crossvet windows darwin

# The clients and servers that interop, targets and tutorial would otherwise install when they start.
third-party:
	ci/targets/install

interop: build
	ci/interop/run
	ci/tour/run

# Grades the clients of five SDKs, and compares that with docs/sdk-grades.md.
grades: build
	ci/grades/run

# Checks pinned third-party servers against the committed table of verdicts.
targets: build
	ci/targets/run

# Follows docs/tutorial.md in an empty folder, with the npm packages and no Go on PATH.
tutorial:
	ci/interop/install
	$(MAKE) dist PLATFORMS=$$(go env GOOS)/$$(go env GOARCH)
	go run ./ci/tutorial

# Compares the exported Go API, the flags and the ids with the last release.
release-check: build
	ci/release/run

# ONLY=call,list measures some of the tables.
bench: build
	ci/setup-postgres
	ci/bench/run $(if $(ONLY),-only $(ONLY))

clean:
	rm -rf bin dist out
