version: "2"

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - ginkgolinter
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        server:
          files: ["**/server/**"]
          deny:
            - { pkg: example.com/mcpconform/harness, desc: the server knows nothing of what checks it }
            - { pkg: example.com/mcpconform/scenarios, desc: the server knows nothing of what checks it }
            - { pkg: example.com/mcpconform/clients, desc: the server shares no protocol code with what checks it }
        stranger:
          files: ["$all", "!**/server/**", "!**/harness/reference/**", "!**/harness/internal/obop/**"]
          deny:
            - { pkg: example.com/mcpconform/server, desc: only harness/reference and harness/internal/obop start the server; the rest sees the wire }
        scenarios:
          files: ["$all", "!**/scenarios/**", "!**/harness/cmd/**"]
          deny:
            - { pkg: example.com/mcpconform/scenarios, desc: only the mcpconform command runs scenarios }
        own-json-rpc:
          files: ["**/server/**", "!$test"]
          deny:
            - { pkg: github.com/modelcontextprotocol/go-sdk, desc: the SDKs serve as independent peers only }
            - { pkg: github.com/mark3labs/mcp-go, desc: the SDKs serve as independent peers only }
    errcheck:
      check-type-assertions: true
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB,*testing.B" }]
        - name: context-keys-type
        - name: early-return
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/onsi/gomega/gstruct
    thelper:
      test: { begin: false }
      benchmark: { begin: false }
      tb: { begin: false }
  exclusions:
    warn-unused: false
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [example.com/mcpconform]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
