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
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// source is a table or view to copy, as it is now.
type source struct {
	graph.Source

	err         error // why it cannot be read
	all, chosen schema.Schema
	retention   time.Duration // 0 if it is not known
	key         string        // of its encryption
}

func observe(ctx context.Context, in *inputs.Reader, a *graph.Archive) (sources []*source) {
	for _, named := range a.Sources {
		table, err := Describe(ctx, in, a, named)
		s := &source{Source: named, err: err, retention: a.Retention}
		if err == nil {
			s.all, s.chosen = table.Schema, Choose(a, table.Schema)
			s.key, s.retention = table.Key, cmp.Or(s.retention, table.PartitionExpiry)
		}
		sources = append(sources, s)
	}
	return sources
}

// Describe finds the columns of a source.
// Those that a view's metadata lists may be out of date, so a query that reads no row asks for them.
func Describe(ctx context.Context, in *inputs.Reader, a *graph.Archive, s graph.Source) (*catalog.Table, error) {
	name := plan.Name(s.Target)
	if !strings.ContainsAny(name.Object, ".*") { // INFORMATION_SCHEMA and wildcards have no metadata
		if table, err := in.Table(ctx, name); err != nil || table.Kind.Writable() {
			return table, err
		}
	}
	// A table behind it may require one.
	filter := sqltext.EachIdent("%s IS NULL OR %s IS NOT NULL", []string{a.TimeColumn}, "")
	columns, err := in.Columns(ctx, diag.Text{}, diag.Plain("SELECT * FROM "+name.SQL()+" WHERE "+filter))
	return &catalog.Table{Name: name, Schema: columns}, err
}

func (u *update) checkSource(s *source) error {
	a, columns := u.Action.Archive, s.all
	if s.Target == u.Action.Target {
		return errors.New("an archive cannot be its own source")
	}
	for _, name := range a.Identifying() {
		if columns.Index(name) < 0 {
			return diag.New(s.At, "it has no column %s, which identifies or dates its rows", name).
				Suggest(name, columns.Names())
		}
	}
	t := columns[columns.Index(a.TimeColumn)].Type
	if t.Kind != schema.Timestamp && t.Kind != schema.Datetime && t.Kind != schema.Date {
		return fmt.Errorf("its timeColumn %s is %s, and must be TIMESTAMP, DATETIME or DATE", a.TimeColumn, t)
	}
	return nil
}

func (u *update) explain(s graph.Source, err error) *diag.Diagnostic {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return d
	}
	d := diag.New(s.At, "%v", err)
	if warehouse.Is(err, warehouse.AccessDenied) && u.Action.Archive.Region != "" {
		d.Note("fix", "give this account roles/bigquery.resourceViewer on the project %s. The next run will catch up.",
			s.Project)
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

// checkChoice looks for misspelt names in columns and except.
// Once the archive exists, a name may be one that the sources have dropped.
func (u *update) checkChoice(sources []*source) error {
	a, table := u.Action.Archive, u.Table
	for _, path := range paths(slices.Concat(a.Columns, a.Except)) {
		if len(sources) == 0 || table != nil && table.Schema.Find(path) != nil ||
			slices.ContainsFunc(sources, func(s *source) bool { return s.all.Find(path) != nil }) {
			continue
		}
		d := diag.New(u.Action.Range, "no source of %s has the column %s", u.Action.Target, path).
			Suggest(path.String(), sources[0].all.Names())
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
