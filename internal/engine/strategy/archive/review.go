package archive

import (
	"context"
	"maps"
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
)

// Review implements strategy.Decision. A source that the warehouse has refused holds back no other.
func (u *update) Review(ctx context.Context, in *inputs.Reader, outcome strategy.Outcome) (strategy.Review, error) {
	if outcome.Err != nil {
		return strategy.Review{}, outcome.Err
	}
	table, err := in.Table(ctx, u.Name())
	if err != nil {
		return strategy.Review{}, err
	}
	record, failed := u.record, slices.Clone(u.failures)
	record.Created, record.Rows, record.Sources = table.Created, table.Rows, maps.Clone(record.Sources)
	for i, step := range outcome.Steps[len(u.Steps)-len(u.upserts):] {
		if s := u.upserts[i]; step.Err != nil {
			failed.add(s.Source, plan.Diagnose(step.Err, s.At))
		} else {
			record.Sources[s.String()] = record.Sources[s.String()].after(step.Rows, u.Now.UTC(), s.retention)
		}
	}
	return strategy.Review{Record: new(record.String()), Failure: failed.joined(u.Action)}, nil
}

// failures says why some sources have not been archived.
type failures diag.List

func (f *failures) add(source graph.Source, why *diag.Diagnostic) {
	why.Message = source.String() + ": " + why.Message
	*f = append(*f, why)
}

// joined returns one diagnostic for them all, or nil.
func (f failures) joined(action *graph.Action) error {
	if len(f) == 0 {
		return nil
	}
	first := *f[0]
	first.Notes = slices.Clone(first.Notes)
	for _, other := range f[1:] {
		first.Note("also", "%s", other.Message)
	}
	if len(action.Archive.Sources) > len(f) {
		first.Note("note", "This does not hold back the other sources of %s.", action.Target)
	}
	return &first
}
