package repair

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/sql/build"
	"tidemark/internal/warehouse"
)

// Aligned returns the table's schema in the order of its first side, with room for all that the sides have.
// The warnings name those from which an INSERT by position would still go wrong.
func (c *Comparison) Aligned() (schema.Schema, diag.List, error) {
	aligned := c.Table.Schema
	for _, side := range c.Sides {
		if side.Err != nil {
			return nil, nil, fmt.Errorf("the columns of %s are not known: %w", side.Name, side.Err)
		}
		changes := schema.Diff(aligned, side.Columns)
		if bad := changes.Of(schema.Incompatible); len(bad) > 0 {
			return nil, nil, diag.New(c.Action.Range, "%s cannot be realigned: %s is %s there, and %s in %s",
				c.Table.Name, bad[0].Path, bad[0].Old.Type, bad[0].New.Type, side.Name).
				Note("fix", "cast it to the table's type.")
		}
		aligned = aligned.Apply(changes.Of(schema.Added, schema.Widened))
	}
	aligned = aligned.InOrderOf(c.Sides[0].Columns)
	var warnings diag.List
	for _, side := range c.Sides {
		if off := schema.Diff(aligned, side.Columns).Of(schema.Removed, schema.Moved); len(off) > 0 {
			problem := fmt.Sprintf("it has %s in another place", off[0].Path)
			if off[0].Kind == schema.Removed {
				problem = fmt.Sprintf("it lacks %s, which is kept", off[0].Path)
			}
			warnings = append(warnings, diag.Warn(c.Action.Range, "an INSERT by position from %s will not fit %s: %s",
				side.Name, c.Table.Name, problem))
		}
	}
	return aligned, warnings, nil
}

// Realignment is the strategy that rewrites a table with another schema, after a snapshot. The successor
// is filled under another name, its policy tags in force, and then takes the table's place in one step.
type Realignment struct {
	Table   *catalog.Table // as it was when Aligned was found
	Aligned schema.Schema
}

// Takes implements strategy.Strategy.
func (Realignment) Takes(strategy.Request) (strategy.LedgerUse, bool) {
	return strategy.AnyLedger, true
}

// Decide implements strategy.Strategy.
func (r Realignment) Decide(ctx context.Context, in *inputs.Reader, s strategy.Subject) (strategy.Decision, error) {
	if r.Table.Name.Hidden() {
		return nil, diag.New(diag.Range{}, "%s is in a hidden dataset, where its options cannot be read", r.Table.Name).
			Note("fix", "copy it to a dataset whose name does not start with _, and realign it there.")
	}
	own, err := in.Options(ctx, r.Table.Name)
	if err != nil {
		return nil, err
	}
	options := plan.Lasting(r.Table) // whatever the defaults of its dataset are
	maps.Copy(options, own)
	old := *r.Table
	if s.Table != nil {
		old.Protection = s.Table.Protection
	}
	s.Table = &old
	next := plan.Succeed(old.Name, &old, s.Ledger)
	// It is filled before the lease is taken, so only by a fixed name can the next try find what a kill has left.
	next.Aside, next.Alike, next.Options = plan.AsideName(r.Table.Name, ""), true, options
	successor := *r.Table
	successor.Name, successor.Schema = next.Aside, r.Aligned

	create := diag.Plain("CREATE TABLE " + next.Aside.SQL() + " " + model.Definition(&successor) + options.Clause())
	publish := next.Publish(diag.Text{}, diag.Text{})
	publish.Purpose = "put it in place"
	return strategy.Once{Plan: &plan.Plan{Method: plan.Replace, Aside: next.Aside, Steps: []plan.Step{
		s.Snapshot(),
		script("create its successor", plan.Drop(catalog.BaseTable, next.Aside), create, options.Clear(next.Aside)),
		plan.Patch{
			Heading: plan.Heading{Purpose: "give that the policy tags"}, Table: next.Aside,
			For: func(*catalog.Table) (*warehouse.Patch, diag.List) { return &warehouse.Patch{Schema: r.Aligned}, nil },
		},
		script("fill it", diag.Plain(copyByName(r.Table, &successor))),
		untouched(r.Table),
		publish,
	}}}, nil
}

func script(purpose string, statements ...diag.Text) plan.Script {
	return plan.Script{Heading: plan.Heading{Purpose: purpose, SQL: build.Script(statements...)}}
}

// untouched refuses to replace a table that has rows which its snapshot lacks.
func untouched(table *catalog.Table) plan.Untouched {
	return plan.Untouched{Heading: plan.Heading{Purpose: "check that nothing has written to the table"}, Table: table}
}

func copyByName(from, to *catalog.Table) string {
	const row = "tidemark_row"
	fit := migrate.Fit{Table: to, Query: from.Schema}
	columns, values := fit.Columns(), fit.Values(row)
	for i, name := range columns {
		columns[i] = sqltext.QuoteIdent(name)
	}
	if spec := from.Partitioning; spec != nil && spec.Column == partition.IngestionTime {
		columns, values = append(columns, spec.Column), append(values, spec.Column)
	}
	return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s AS %s%s",
		to.Name.SQL(), strings.Join(columns, ", "), strings.Join(values, ", "), from.Name.SQL(), row,
		from.EveryPartition())
}
