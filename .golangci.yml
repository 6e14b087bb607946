version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gochecksumtype
    - misspell # with no locale: the prose is British, and the Kubernetes names American
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    # Imports point down: cmd, report, sim, scenarios, the readers in internal, models, engine.
    depguard:
      rules:
        leaves:
          files: ["**/engine/*.go", "**/sim/result/*.go", "**/internal/{kinds,units,tree,document}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/driftsim/driftsim/sim/result
            - github.com/driftsim/driftsim/internal/kinds
            - github.com/driftsim/driftsim/internal/units
            - github.com/driftsim/driftsim/internal/tree
            - github.com/driftsim/driftsim/engine
          deny:
            - {pkg: github.com/driftsim/driftsim/, desc: a leaf imports only other leaves}
        models:
          files: ["**/models/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/driftsim/driftsim/models
            - github.com/driftsim/driftsim/engine
            - github.com/driftsim/driftsim/internal/kinds
            - github.com/driftsim/driftsim/internal/units
          deny:
            - {pkg: github.com/driftsim/driftsim/, desc: a model knows no scenario and no result}
        readers:
          files: ["**/internal/{spec,manifest,dump,importer}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/driftsim/driftsim/sim/result
          deny:
            - {pkg: github.com/driftsim/driftsim/scenarios, desc: imports point down}
            - {pkg: github.com/driftsim/driftsim/sim, desc: imports point down}
            - {pkg: github.com/driftsim/driftsim/report, desc: imports point down}
        scenarios:
          files: ["**/scenarios/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/driftsim/driftsim/sim/result
          deny:
            - {pkg: github.com/driftsim/driftsim/sim, desc: imports point down}
            - {pkg: github.com/driftsim/driftsim/report, desc: imports point down}
        sim:
          files: ["**/sim/**", "!$test"]
          deny:
            - {pkg: github.com/driftsim/driftsim/report, desc: imports point down}
        report:
          files: ["**/report/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/driftsim/driftsim/sim/result
            - github.com/driftsim/driftsim/internal/kinds
            - github.com/driftsim/driftsim/internal/units
            - github.com/driftsim/driftsim/internal/tree
            - github.com/driftsim/driftsim/report
          deny:
            - {pkg: github.com/driftsim/driftsim/, desc: a report is made from results alone}
        controllers:
          files: ["$all", "!**/models/karpenter/upstream/**", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/karpenter/pkg/controllers, desc: only package upstream hosts Karpenter's controllers}
    gochecksumtype:
      default-signifies-exhaustive: false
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
