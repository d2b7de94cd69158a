package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// source is a table or view to copy, as it is now.
type source struct {
	graph.Source

	all, chosen schema.Schema // nil if it cannot be archived
	retention   time.Duration // 0 if it is not known
}

func (u *Update) describe(ctx context.Context, w warehouse.Warehouse) (sources []*source) {
	a := u.action.Archive
	for _, named := range a.Sources {
		s := &source{Source: named, retention: a.Retention}
		sources = append(sources, s)
		table, err := Describe(ctx, w, a, named)
		if err == nil {
			s.retention = cmp.Or(s.retention, table.PartitionExpiry)
			err = u.checkSource(named, table.Schema)
		}
		if err != nil {
			u.Fail(named, u.explain(named, err))
			continue
		}
		s.all, s.chosen = table.Schema, Choose(a, table.Schema)
	}
	return sources
}

// Describe finds the columns of a source. Those that a view's metadata lists may be out of date, so a query that reads no row asks for them.
func Describe(ctx context.Context, w warehouse.Warehouse, a *graph.Archive, s graph.Source) (*catalog.Table, error) {
	name := plan.Name(s.Target)
	if !strings.ContainsAny(name.Object, ".*") { // INFORMATION_SCHEMA and wildcards have no metadata
		if table, err := w.Table(ctx, name); err != nil || table.Kind.Writable() {
			return table, err
		}
	}
	filter := sqltext.EachIdent("%s IS NULL OR %s IS NOT NULL", []string{a.TimeColumn}, "") // a table behind it may require one
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: "SELECT * FROM " + name.SQL() + " WHERE " + filter + " LIMIT 0"})
	return &catalog.Table{Name: name, Schema: result.Columns}, err
}

func (u *Update) checkSource(s graph.Source, columns schema.Schema) error {
	a := u.action.Archive
	if s.Target == u.action.Target {
		return errors.New("an archive cannot be its own source")
	}
	for _, name := range a.Identifying() {
		if columns.Index(name) < 0 {
			return diag.New(s.At, "it has no column %s, which identifies or dates its rows", name).Suggest(name, columns.Names())
		}
	}
	if t := columns[columns.Index(a.TimeColumn)].Type; t.Kind != schema.Timestamp && t.Kind != schema.Datetime && t.Kind != schema.Date {
		return fmt.Errorf("its timeColumn %s is %s, and must be TIMESTAMP, DATETIME or DATE", a.TimeColumn, t)
	}
	return nil
}

func (u *Update) explain(s graph.Source, err error) *diag.Diagnostic {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return d
	}
	d := diag.New(s.At, "%v", err)
	if warehouse.Is(err, warehouse.AccessDenied) && u.action.Archive.Region != "" {
		d.Note("fix", "give this account roles/bigquery.resourceViewer on the project %s. The next run will catch up.", s.Project)
	}
	return d
}

// Choose returns the columns and fields of a source that an archive keeps.
func Choose(a *graph.Archive, all schema.Schema) schema.Schema {
	if a.Columns != nil {
		return only(all, paths(slices.Concat(a.Columns, a.Identifying(), a.ClusterBy)), true)
	}
	return only(all, paths(a.Except), false)
}

func paths(names []string) []schema.Path {
	list := make([]schema.Path, len(names))
	for i, name := range names {
		list[i] = strings.Split(name, ".")
	}
	return list
}

// only keeps the fields that are listed, or those that are not. A record that is left empty goes too.
func only(fields schema.Schema, list []schema.Path, listed bool) (kept schema.Schema) {
	for _, field := range fields {
		var inner []schema.Path
		whole := false
		for _, path := range list {
			if strings.EqualFold(path[0], field.Name) {
				inner, whole = append(inner, path[1:]), whole || !path.Nested()
			}
		}
		if !whole && inner != nil && field.Item().Kind == schema.Struct {
			if parts := only(field.Item().Fields, inner, listed); parts != nil {
				field.SetItem(schema.StructOf(parts...))
				kept = append(kept, field)
			}
		} else if whole == listed {
			kept = append(kept, field)
		}
	}
	return kept
}

// checkChoice looks for misspelt names in columns and except. Once the archive exists, a name may be one that the sources have dropped.
func (u *Update) checkChoice(sources []*source, table *catalog.Table) error {
	a := u.action.Archive
	for _, path := range paths(slices.Concat(a.Columns, a.Except)) {
		if len(sources) == 0 || table != nil && table.Schema.Find(path) != nil ||
			slices.ContainsFunc(sources, func(s *source) bool { return s.all.Find(path) != nil }) {
			continue
		}
		d := diag.New(u.action.Range, "no source of %s has the column %s", u.action.Target, path).Suggest(path.String(), sources[0].all.Names())
		if table == nil {
			return d
		}
		d.Severity = diag.Warning
		u.Warnings = append(u.Warnings, d)
	}
	return nil
}

func daily(columns schema.Schema, timeColumn string) partition.Spec {
	column := columns[columns.Index(timeColumn)]
	return partition.Spec{Column: column.Name, Kind: column.Type.Kind, Unit: partition.Day}
}
