version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - lll
    - makezero
    - mirror
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
    - whitespace
  settings:
    depguard:
      rules:
        # Each importer of a heavy dependency makes its tests slow to link.
        analyzer:
          files: [$all, "!**/internal/sql/googlesql/**"]
          deny:
            - pkg: github.com/goccy/go-googlesql
              desc: only internal/sql/googlesql calls the analyzer; use the trees of internal/sql/sqltree
        duckdb:
          files: [$all, "!**/internal/warehouse/local/**", "!**/bench/**"]
          deny:
            - pkg: github.com/duckdb/duckdb-go
              desc: only the local warehouse knows its engine
        # Loading and serving need what encoding/json lacks: quick tokens that refuse bad UTF-8,
        # and decoders for Google's own types. Its successor has both, and the old API as v1.
        json:
          deny:
            - pkg: encoding/json
              desc: use github.com/go-json-experiment/json, or its v1
        logging:
          files: [$all, "!**/bench/**"]
          deny:
            - pkg: log$
              desc: use log/slog
        engine:
          files: ["**/internal/engine/**"]
          deny:
            - pkg: tidemark/internal/warehouse/local
              desc: the engine never asks which warehouse it has
            - pkg: tidemark/internal/warehouse/bigquery
              desc: the engine never asks which warehouse it has
            - pkg: tidemark/internal/sql/googlesql
              desc: the engine works on plain trees, and is handed a sqltree.Analyzer
            - pkg: tidemark/internal/sql/analysis
              desc: the engine works on plain trees, and is handed a sqltree.Analyzer
    errcheck:
      exclude-functions:
        # Messages to the terminal have nowhere to report their own failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # These return their receiver, for chaining.
        - (*tidemark/internal/diag.Diagnostic).Note
        - (*tidemark/internal/diag.Diagnostic).Also
        - (*tidemark/internal/diag.Diagnostic).Suggest
        # These record a diagnostic, and return it only so that notes can be added.
        - (*tidemark/internal/check.checker).add
        - (*tidemark/internal/check.pass).refuseRead
        - (*tidemark/internal/project.compiler).report
        - (*tidemark/internal/project/literal.Reader).Errorf
        - (*tidemark/internal/project/literal.Reader).Warnf
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005: errors repeat BigQuery's wording, capitals included.
      checks: [all, -ST1005]
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tidemark]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
