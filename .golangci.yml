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
        # These need what encoding/json lacks: quick tokens that refuse bad UTF-8, decoders for
        # Google's own types, and [] for a nil slice.
        json:
          files:
            - $all
            - "!**/internal/warehouse/local/datafile/*.go"
            - "!**/internal/warehouse/local/server/decode.go"
            - "!**/internal/ui/report/page/page.go"
          deny:
            - pkg: github.com/go-json-experiment/json
              desc: use encoding/json
        logging:
          files: [$all, "!**/bench/**"]
          deny:
            - pkg: log$
              desc: use log/slog
        any-warehouse:
          files: ["**/internal/engine/plan/*.go", "**/internal/engine/run/*.go"]
          deny:
            - pkg: tidemark/internal/warehouse/local
              desc: plan and run never ask which warehouse they have
            - pkg: tidemark/internal/sql/googlesql
              desc: plan and run work on plain trees and text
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
