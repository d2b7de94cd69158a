// Package drift is behind the schema commands: it compares tables with what fills them,
// rewrites them into that column order, and goes back to their snapshots.
package drift

import (
	"context"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/engine/archive"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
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
func Compare(ctx context.Context, w warehouse.Warehouse, action *graph.Action, params []warehouse.Param) (*Comparison, error) {
	c := &Comparison{Action: action}
	table, err := w.Table(ctx, plan.Name(action.Target))
	if warehouse.Is(err, warehouse.NotFound) || err == nil && !table.Kind.Writable() {
		return c, nil
	}
	if err != nil {
		return nil, err
	}
	c.Table = table
	if action.Archive == nil {
		probe := plan.QueryProbe(action)
		result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: probe.String(), Params: params})
		if err != nil {
			err = warehouse.Diagnose(err, probe, action.Range)
		}
		c.add("its query", result.Columns, err)
		return c, ctx.Err()
	}
	for _, source := range action.Archive.Sources {
		var columns schema.Schema
		described, err := archive.Describe(ctx, w, action.Archive, source)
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
		d := plan.DriftOf(c.Action, c.Table, columns)
		side.Columns, side.Changes = columns, d.Changes()
		if side.Refusal = d.Refusal(side.Changes); side.Refusal == nil {
			side.Steps = d.Alterations(side.Changes)
		}
	}
	c.Sides = append(c.Sides, side)
}
