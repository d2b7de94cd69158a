package usage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// unread lists the tables that no query read, of the projects whose jobs are archived and in the archive's location.
func (q query) unread(ctx context.Context, w warehouse.Warehouse, projects, reads []Row) (section Section) {
	home, err := w.Dataset(ctx, q.archive.Name.Parent())
	if err != nil {
		return Section{Gaps: []string{err.Error()}}
	}
	isRead := matcher(reads)
	for _, p := range projects {
		region := catalog.Name{Project: p.Key, Dataset: "region-" + strings.ToLower(home.Location)}
		rows, err := q.unreadIn(ctx, w, region, isRead)
		section.Rows = append(section.Rows, rows...)
		if err != nil {
			section.Gaps = append(section.Gaps, fmt.Sprintf("the tables of %s could not be listed: %v", p.Key, err))
		}
	}
	slices.SortFunc(section.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.BytesStored, a.BytesStored), strings.Compare(a.Key, b.Key))
	})
	if q.Top > 0 && len(section.Rows) > q.Top {
		section.Rows, section.Omitted = section.Rows[:q.Top], int64(len(section.Rows)-q.Top)
	}
	return section
}

// matcher reports whether a table is among some, or is a shard of a wildcard that is.
func matcher(tables []Row) func(string) bool {
	names := map[string]bool{}
	var prefixes []string
	for _, table := range tables {
		if prefix, wildcard := strings.CutSuffix(table.Key, "*"); wildcard {
			prefixes = append(prefixes, prefix)
		}
		names[table.Key] = true
	}
	return func(name string) bool {
		return names[name] ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
}

// unreadIn leaves views out: a job lists the tables behind a view, and not the view.
func (q query) unreadIn(
	ctx context.Context, w warehouse.Warehouse, region catalog.Name, isRead func(string) bool,
) (rows []Row, err error) {
	sql := "SELECT table_schema, ARRAY_AGG(table_name) FROM " + region.SQL() + ".INFORMATION_SCHEMA.TABLES\n" +
		"WHERE table_type IN ('BASE TABLE', 'CLONE') AND NOT STARTS_WITH(table_schema, '_') " +
		"AND table_schema != " + sqltext.QuoteString(q.StateDataset)
	if !q.To.IsZero() {
		sql += fmt.Sprintf(" AND creation_time < TIMESTAMP_MICROS(%d)", q.To.UnixMicro())
	}
	datasets, err := warehouse.Query(ctx, w, warehouse.Job{SQL: sql + "\nGROUP BY table_schema"})
	if err != nil {
		return nil, err
	}
	for _, dataset := range datasets.Rows {
		name, unread := catalog.Name{Project: region.Project, Dataset: text(dataset[0])}, map[string]string{}
		tables, _ := dataset[1].(value.Array)
		for _, table := range tables {
			name.Object = text(table)
			if !isRead(name.String()) && name != q.archive.Name {
				unread[name.Object] = name.String()
			}
		}
		if len(unread) == 0 {
			continue
		}
		sizing := "SELECT table_id, size_bytes FROM " + name.Parent().SQL() + ".__TABLES__"
		sizes, err := warehouse.Query(ctx, w, warehouse.Job{SQL: sizing})
		if err != nil {
			return rows, err
		}
		for _, size := range sizes.Rows {
			if key, ok := unread[text(size[0])]; ok {
				rows = append(rows, Row{Key: key, BytesStored: number(size[1])})
			}
		}
	}
	return rows, nil
}
