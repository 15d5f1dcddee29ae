version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait for a condition
    depguard:
      rules:
        bottom-layer:
          files: ["**/api/**", "**/internal/flink/*.go", "!$test"]
          deny:
            - {pkg: github.com/sluice-operator/sluice/webhook, desc: the bottom layer imports nothing above it}
            - {pkg: github.com/sluice-operator/sluice/reconcile, desc: the bottom layer imports nothing above it}
        pure-layer:
          files:
            - "**/webhook/rules/**"
            - "**/webhook/mutate/**"
            - "**/webhook/policy/**"
            - "**/reconcile/lifecycle/**"
            - "**/internal/render/**"
            - "!$test"
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: pure packages do no I/O}
            - {pkg: k8s.io/client-go/kubernetes, desc: pure packages do no I/O}
            - {pkg: net/http, desc: pure packages do no I/O}
            - {pkg: os, desc: pure packages do no I/O}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sluice-operator/sluice]
