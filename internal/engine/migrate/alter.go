package migrate

import (
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// alter returns the steps that change a table's schema: DDL where BigQuery has it, and a patch for
// the rest. After a failure between any two, the next run finds whatever is still to do.
func alter(table *catalog.Table, changes schema.Changes) (steps []plan.Step) {
	var purposes []string
	var ddl []diag.Text
	change := func(verb string, changes schema.Changes, clause func(schema.Change) string) {
		if len(changes) == 0 {
			return
		}
		clauses := make([]string, len(changes))
		for i, c := range changes {
			clauses[i] = clause(c)
		}
		purposes = append(purposes, verb+" the "+phrase(changes))
		ddl = append(ddl,
			diag.Plain("ALTER TABLE "+table.Name.SQL()+"\n  "+strings.Join(slices.Compact(clauses), ",\n  ")))
	}
	patched := func(c schema.Change) bool {
		return c.Kind == schema.Relaxed || c.Kind == schema.Added && c.Path.Nested()
	}
	column := func(c schema.Change) string { return sqltext.QuoteIdent(c.Path[0]) }

	change("add", changes.Of(schema.Added).Where(func(c schema.Change) bool { return !patched(c) }),
		func(c schema.Change) string {
			return "ADD COLUMN IF NOT EXISTS " + column(c) + " " + c.New.Type.String()
		})
	wider := table.Schema.Apply(changes.Of(schema.Widened))
	change("widen", changes.Of(schema.Widened), func(c schema.Change) string { // a record's type is restated whole
		field := schema.Schema{*wider.Find(c.Path[:1])}
		field = field.Apply(schema.Diff(field, schema.Schema{field[0].Bare()})) // the statement takes no NOT NULL
		return "ALTER COLUMN " + column(c) + " SET DATA TYPE " + field[0].DeclaredType()
	})
	change("drop", changes.Of(schema.Removed), func(c schema.Change) string {
		return "DROP COLUMN IF EXISTS " + column(c)
	})
	if len(ddl) > 0 {
		heading := plan.Notable(strings.Join(purposes, ", and "), ddl...)
		steps = append(steps, plan.Script{Heading: heading, Atomic: len(ddl) == 1})
	}

	fields := changes.Where(patched)
	purposes = nil
	if added := fields.Of(schema.Added); len(added) > 0 {
		purposes = append(purposes, "add the "+phrase(added))
	}
	if relaxed := fields.Of(schema.Relaxed); len(relaxed) > 0 {
		purposes = append(purposes, "allow NULL in the "+phrase(relaxed))
	}
	if len(fields) > 0 {
		steps = append(steps, plan.Patch{
			Heading: plan.Notable(strings.Join(purposes, ", and ")), Table: table.Name,
			For: func(now *catalog.Table) (*warehouse.Patch, diag.List) { return patchFields(now, fields), nil },
		})
	}
	return steps
}

// patchFields returns the patch that makes some changes to a table, or nil if they have been made.
func patchFields(table *catalog.Table, changes schema.Changes) *warehouse.Patch {
	fields := table.Schema.Apply(changes)
	if len(schema.Diff(table.Schema, fields)) == 0 {
		return nil
	}
	return &warehouse.Patch{Schema: fields, ETag: table.ETag}
}
