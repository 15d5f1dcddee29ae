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
    - lll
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
    lll:
      line-length: 125
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait for a condition
    depguard:
      rules:
        # The layers, from the bottom up. docs/design/architecture.md describes them.
        api:
          files:
            - "${base-path}/api/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/internal, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/webhook, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/reconcile, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/certs, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/cmd, desc: imports run down only}
        flink:
          files:
            - "${base-path}/internal/flink/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/internal/render, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/internal/workload, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/internal/artifact, desc: imports run down only}
        internal:
          files:
            - "${base-path}/internal/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/webhook, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/reconcile, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/certs, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/cmd, desc: imports run down only}
        certs:
          files:
            - "${base-path}/certs/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/webhook, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/reconcile, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/cmd, desc: imports run down only}
        webhook:
          files:
            - "${base-path}/webhook/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/reconcile, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/certs, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/cmd, desc: imports run down only}
        webhook-decisions:
          files:
            - "${base-path}/webhook/{rules,mutate,policy}/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/webhook/admission, desc: imports run down only}
        reconcile:
          files:
            - "${base-path}/reconcile/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/webhook, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/certs, desc: imports run down only}
            - {pkg: github.com/sluice-operator/sluice/cmd, desc: imports run down only}
        reconcile-parts:
          files:
            - "${base-path}/reconcile/{task,env,observe,action,status}/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-operator/sluice/reconcile/controller, desc: imports run down only}
        pure:
          files:
            - "${base-path}/webhook/{rules,mutate,policy}/**"
            - "${base-path}/reconcile/{lifecycle,bluegreen,snapshot,health,storage,preflight,autoscale,exception,shard,takeover}/**"
            - "${base-path}/internal/{workload,render,conditions,schedule}/**"
            - "${base-path}/internal/toolbox/*.go"
            - "!$test"
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: pure packages do no I/O}
            - {pkg: k8s.io/client-go/kubernetes, desc: pure packages do no I/O}
            - {pkg: net/http, desc: pure packages do no I/O}
            - {pkg: os, desc: pure packages do no I/O}
        cloud-sdks:
          files:
            - "$all"
            - "!${base-path}/internal/artifact/cloud/**"
            - "!$test"
          deny:
            - {pkg: gocloud.dev, desc: only internal/artifact/cloud uses a cloud SDK}
            - {pkg: cloud.google.com, desc: only internal/artifact/cloud uses a cloud SDK}
            - {pkg: github.com/aws, desc: only internal/artifact/cloud uses a cloud SDK}
            - {pkg: github.com/Azure, desc: only internal/artifact/cloud uses a cloud SDK}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A marker for controller-gen cannot be wrapped.
      - {linters: [lll], source: '// \+kubebuilder'}
      # An error may begin with a name.
      - {linters: [staticcheck], text: ST1005, source: '"Sluice '}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sluice-operator/sluice]
