version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - misspell # with no locale: the prose is British, and the Kubernetes names American
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    misspell:
      ignore-rules:
        - defualt # tests misspell it on purpose, to get a suggestion
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # unchecked prints and closes

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/driftsim/driftsim

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
