// Package repair is behind the schema commands: it compares tables with what fills them,
// rewrites them into that column order, and goes back to their snapshots.
package repair

import (
	"context"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/engine/strategy/archive"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
)

// Comparison is a table beside what fills it.
type Comparison struct {
	Action *graph.Action
	Table  *catalog.Table // nil if it has not been built, and then there are no Sides
	Sides  []Side
}

// Side is a model's query, or one source of an archive.
type Side struct {
	Name    string
	Err     error // why its columns are not known
	Columns schema.Schema
	Changes schema.Changes
	// Steps are what the next run would do to the table's schema, unless it stops for the Refusal.
	Steps   []plan.Step
	Refusal error
}

// Compare looks at an incremental table, a window table or an archive. It reads no rows.
func Compare(ctx context.Context, in *inputs.Reader, action *graph.Action) (*Comparison, error) {
	c := &Comparison{Action: action}
	table, err := in.Find(ctx, plan.Name(action.Target))
	if err != nil || table == nil || !table.Kind.Writable() {
		return c, err
	}
	c.Table = table
	if action.Archive == nil {
		pass := action.Table.Full
		if inc := action.Table.Incremental; inc != nil {
			pass = graph.Script{Pre: inc.Pre, Query: model.NewRows(inc)}
		}
		columns, err := in.Columns(ctx, build.Script(pass.Pre...), pass.Query)
		if err != nil {
			err = plan.Diagnose(err, action.Range)
		}
		c.add("its query", columns, err)
		return c, ctx.Err()
	}
	for _, source := range action.Archive.Sources {
		var columns schema.Schema
		described, err := archive.Describe(ctx, in, action.Archive, source)
		if err == nil {
			columns = archive.Choose(action.Archive, described.Schema)
		}
		c.add(source.String(), columns, err)
	}
	return c, ctx.Err()
}

func (c *Comparison) add(name string, columns schema.Schema, err error) {
	side := Side{Name: name, Err: err}
	if err == nil {
		d := migrate.DriftOf(strategy.Subject{Request: strategy.Request{Action: c.Action}, Table: c.Table}, columns)
		side.Columns, side.Changes = columns, d.Changes()
		if side.Refusal = d.Refusal(side.Changes); side.Refusal == nil {
			side.Steps = d.Alterations(side.Changes)
		}
	}
	c.Sides = append(c.Sides, side)
}
