// Package readonly keeps the scripts of a development run from changing production's tables.
package readonly

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// Protect returns a warehouse that refuses a script if one of its statements would change any of some tables.
// What EXECUTE IMMEDIATE or a stored procedure writes cannot be seen.
func Protect(w warehouse.Warehouse, tables []catalog.Name) warehouse.Warehouse {
	return protected{w, tables}
}

type protected struct {
	warehouse.Warehouse

	tables []catalog.Name
}

func (p protected) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	if err := p.refusal(job.SQL); err != nil {
		return warehouse.Stats{}, err
	}
	return p.Warehouse.Run(ctx, job)
}

func (p protected) refusal(script string) error {
	steps, err := googlesql.Parse(script)
	if e, ok := errors.AsType[*googlesql.Error](err); ok {
		return &warehouse.Error{
			Reason: warehouse.InvalidQuery, Offset: e.Offset,
			Message: "--defer cannot tell what this script writes: " + e.Message,
		}
	}
	if err != nil {
		return err
	}
	for step := range sqltree.Steps(steps) {
		sql, ok := step.(*sqltree.SQL)
		if !ok || sql.Effect == sqltree.Reads || sql.OnDataset() {
			continue
		}
		name, _ := catalog.ParseName(strings.Join(sql.Target, ".")) // a bad name matches nothing
		if p.protects(name) {
			return &warehouse.Error{
				Reason: warehouse.AccessDenied, Offset: sql.Offset,
				Message: "this would change " + name.String() +
					", which --defer only reads: select that action too, and name it with ref",
			}
		}
	}
	return nil
}

// protects takes a name with no project to be in any.
func (p protected) protects(name catalog.Name) bool {
	return slices.ContainsFunc(p.tables, func(table catalog.Name) bool {
		return table.OrIn(name.Project) == name.OrIn(table.Project)
	})
}
