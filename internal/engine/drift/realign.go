package drift

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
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
				c.Table.Name, bad[0].Path, bad[0].Old.Type, bad[0].New.Type, side.Name).Note("fix", "cast it to the table's type.")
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
			warnings = append(warnings, diag.Warn(c.Action.Range, "an INSERT by position from %s will not fit %s: %s", side.Name, c.Table.Name, problem))
		}
	}
	return aligned, warnings, nil
}

// Realign rewrites a table with another schema, and returns the snapshot that it takes first. The successor
// is filled under another name, its policy tags in force, and then takes the table's place in one step.
func Realign(
	ctx context.Context, w warehouse.Warehouse, table *catalog.Table, aligned schema.Schema, stateDataset string,
) (snapshot catalog.Name, err error) {
	options, err := optionsOf(ctx, w, table)
	if err != nil {
		return snapshot, err
	}
	if snapshot, err = keep(ctx, w, table, stateDataset); err != nil {
		return snapshot, err
	}
	successor := *table
	successor.Name, successor.Schema = plan.TrialName(table.Name), aligned
	drop := "DROP TABLE IF EXISTS " + successor.Name.SQL()
	defer func() { err = errors.Join(err, execute(context.WithoutCancel(ctx), w, drop)) }()

	if err := execute(ctx, w, drop, "CREATE TABLE "+successor.Name.SQL()+" "+plan.Definition(&successor)+options); err != nil {
		return snapshot, err
	}
	if err := w.PatchTable(ctx, successor.Name, warehouse.Patch{Schema: aligned}); err != nil {
		return snapshot, err
	}
	if err := execute(ctx, w, copyByName(table, &successor)); err != nil {
		return snapshot, err
	}
	if err := checkUnchanged(ctx, w, table); err != nil {
		return snapshot, err
	}
	return snapshot, execute(ctx, w, "CREATE OR REPLACE TABLE "+table.Name.SQL()+" COPY "+successor.Name.SQL()+options)
}

// optionsOf writes the OPTIONS clause that the table has, whatever the defaults of its dataset are.
func optionsOf(ctx context.Context, w warehouse.Warehouse, table *catalog.Table) (string, error) {
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: "SELECT option_name, option_value FROM " + table.Name.Parent().SQL() +
		".INFORMATION_SCHEMA.TABLE_OPTIONS WHERE table_name = " + sqltext.QuoteString(table.Name.Object)})
	options := noExpiry(table)
	for _, row := range result.Rows {
		options[value.Text(row[0])] = value.Text(row[1])
	}
	return optionsClause(options), err
}

func noExpiry(table *catalog.Table) map[string]string {
	options := map[string]string{"expiration_timestamp": "NULL"}
	if table.Partitioning != nil && table.Partitioning.Kind != schema.Int64 {
		options["partition_expiration_days"] = "NULL"
	}
	return options
}

func optionsClause(options map[string]string) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		list = append(list, name+" = "+options[name])
	}
	return "\nOPTIONS (" + strings.Join(list, ", ") + ")"
}

func copyByName(from, to *catalog.Table) string {
	const row = "tidemark_row"
	fit := plan.Fit{Table: to, Query: from.Schema}
	columns, values, filter := fit.Columns(), fit.Values(row), ""
	for i, name := range columns {
		columns[i] = sqltext.QuoteIdent(name)
	}
	if spec := from.Partitioning; spec != nil {
		if spec.Column == partition.IngestionTime {
			columns, values = append(columns, spec.Column), append(values, spec.Column)
		}
		filter = fmt.Sprintf("\nWHERE %s IS NULL OR %[1]s IS NOT NULL", sqltext.Ident(spec.Column)) // this satisfies a required filter
	}
	return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s AS %s%s",
		to.Name.SQL(), strings.Join(columns, ", "), strings.Join(values, ", "), from.Name.SQL(), row, filter)
}

// checkUnchanged refuses to replace a table that has rows which its snapshot lacks.
func checkUnchanged(ctx context.Context, w warehouse.Warehouse, table *catalog.Table) error {
	now, err := w.Table(ctx, table.Name)
	if err == nil && (!now.Modified.Equal(table.Modified) || now.Rows != table.Rows) {
		return diag.New(diag.Range{}, "%s was written to meanwhile, and has been left as it is", table.Name).
			Note("fix", "try again when nothing writes to it.")
	}
	return err
}

func execute(ctx context.Context, w warehouse.Warehouse, statements ...string) error {
	_, err := w.Run(ctx, warehouse.Job{SQL: strings.Join(statements, ";\n")})
	return err
}
