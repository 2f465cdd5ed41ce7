version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gosec:
      # Files are named by flags, variables and config, never by a request.
      # G101 takes any text beside the word "token" for a password, and our fields have such names.
      excludes: [G101, G304, G703]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests and benchmarks run programs and read files by name, with made-up credentials.
      - path: (_test\.go|^e2e/|^bench/|internal/base/testpki/)
        linters: [gosec]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/userdataserver/userdata-server]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
