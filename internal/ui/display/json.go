package display

import (
	"io"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/warehouse/rows"
)

// reportVersion changes when a key of the report changes its meaning or goes away.
const reportVersion = 1

type reportJSON struct {
	Version   int          `json:"version"`
	Warehouse string       `json:"warehouse"`
	DryRun    bool         `json:"dryRun,omitempty"`
	Error     string       `json:"error,omitempty"`
	Actions   []actionJSON `json:"actions"`
}

type actionJSON struct {
	Name   string        `json:"name"`
	Status commit.Status `json:"status"`
	Method plan.Method   `json:"method,omitempty"`
	Reason string        `json:"reason,omitempty"`
	rows.Cost
	Rows         *rowsJSON     `json:"rows,omitempty"`
	Milliseconds int64         `json:"milliseconds"`
	Retries      int           `json:"retries,omitempty"`
	Rewrites     []rewriteJSON `json:"rewrites,omitempty"`
	Causes       []causeJSON   `json:"causes,omitempty"`
	Error        *problemJSON  `json:"error,omitempty"`
	Warnings     []problemJSON `json:"warnings,omitempty"`
}

type rewriteJSON struct {
	Kind   plan.RewriteKind `json:"kind"`
	Made   bool             `json:"made"`
	Reason string           `json:"reason"`
}

type rowsJSON struct {
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
}

type problemJSON struct {
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

func problemOf(d *diag.Diagnostic) problemJSON {
	at := d.Range.Position()
	return problemJSON{d.Message, d.Range.Path(), at.Line, at.Column}
}

// ReportJSON writes the file of --report. If the run could not start, report is nil and cause says why.
func ReportJSON(w io.Writer, warehouse string, dryRun bool, report *run.Report, cause error) error {
	file := reportJSON{Version: reportVersion, Warehouse: warehouse, DryRun: dryRun, Actions: []actionJSON{}}
	if report == nil {
		file.Error = cause.Error()
		return writeJSON(w, file)
	}
	for _, result := range report.Results {
		a := actionJSON{
			Name: result.Action.Target.String(), Status: result.Status, Reason: result.Reason,
			Cost:         rows.CostOf(result.Stats),
			Milliseconds: result.Duration.Milliseconds(), Retries: result.Retried,
		}
		if result.Plan != nil {
			a.Method = result.Plan.Method
			if scope := result.Plan.Scope; scope != nil {
				a.Causes = causesOf(scope.Partitioning, scope.Causes)
			}
			for _, r := range result.Plan.Rewrites {
				a.Rewrites = append(a.Rewrites, rewriteJSON{r.Kind, r.Made, r.Reason})
			}
		}
		if written, ok := result.Written(); ok {
			a.Rows = &rowsJSON{written.Inserted, written.Updated, written.Deleted}
		}
		if result.Failure != nil {
			a.Error = new(problemOf(result.Failure))
		}
		for _, warning := range result.Warnings {
			a.Warnings = append(a.Warnings, problemOf(warning))
		}
		file.Actions = append(file.Actions, a)
	}
	return writeJSON(w, file)
}

func writeJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "    ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
