package check

import (
	"io"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/diag"
	"tidemark/internal/sql/prune"
)

type jsonPlace struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func placeOf(r diag.Range) jsonPlace {
	return jsonPlace{r.Path(), r.Position().Line, r.Position().Column}
}

type jsonFinding struct {
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	jsonPlace
	Message string   `json:"message"`
	Notes   []string `json:"notes"`
	Fixable bool     `json:"fixable"`
}

type jsonRead struct {
	jsonPlace
	Table       string         `json:"table"`
	Verdict     prune.Verdict  `json:"verdict"`
	Evidence    prune.Evidence `json:"evidence"`
	Reason      string         `json:"reason"`
	Range       string         `json:"range,omitempty"`
	Incremental bool           `json:"incremental"`
}

type jsonUnchecked struct {
	jsonPlace
	Reason string `json:"reason"`
}

type jsonHint struct {
	Kind HintKind `json:"kind"`
	jsonPlace
	Table   string `json:"table"`
	Message string `json:"message"`
}

func noteTexts(f *Finding) []string {
	return mapped(f.Notes, func(n diag.Note) string { return n.Kind + ": " + n.Text })
}

// WriteJSON writes the report for scripts.
func (r *Report) WriteJSON(w io.Writer) error {
	return encode(w, struct {
		Findings   []jsonFinding   `json:"findings"`
		Reads      []jsonRead      `json:"reads"`
		Untyped    []jsonUnchecked `json:"untyped"`
		Hints      []jsonHint      `json:"hints"`
		Suppressed int             `json:"suppressed"`
	}{
		mapped(r.Findings, func(f *Finding) jsonFinding {
			return jsonFinding{f.Rule, f.Severity.String(), placeOf(f.Range), f.Message, noteTexts(f), f.Fix != nil}
		}),
		mapped(r.Reads, func(r Read) jsonRead {
			return jsonRead{
				placeOf(r.Range), r.Table.String(), r.Verdict, r.Evidence, r.Reason, r.Values, r.Incremental,
			}
		}),
		mapped(r.Unchecked, func(u Unchecked) jsonUnchecked { return jsonUnchecked{placeOf(u.Range), u.Reason} }),
		mapped(r.Hints, func(h Hint) jsonHint {
			return jsonHint{h.Kind, placeOf(h.Range), h.Table.String(), h.Message}
		}),
		r.Suppressed,
	})
}

func encode[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
