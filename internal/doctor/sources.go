package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/live"
)

const rebuilds = "window tables that read it are rebuilt in full"

func (e *exam) source(ctx context.Context, s Source, where locations) []Check {
	c := passed(Sources, s.Name.String(), "can be read")
	if s.Region != "" {
		c.Title = "shows the jobs of all users"
		if c = where.admit(c, s.Region, "keep this archive in a folder of its own"); c.Status == Passed {
			c = c.after(e.read(ctx, &catalog.Table{Name: s.Name}), reading(listAllJobs, s.Name))
		}
		return []Check{c}
	}
	// A grant on one table does not show its dataset. Reading it then tells whether a job can reach it.
	if dataset, err := e.w.Dataset(ctx, s.Name.Parent()); err == nil {
		if c = where.admit(c, dataset.Location, "copy the source to where they do"); c.Status == Failed {
			return []Check{c}
		}
	}
	table, err := warehouse.Describe(ctx, e.w, s.Name)
	if err == nil {
		err = e.read(ctx, table)
	}
	c = c.after(err, reading(readRows, s.Name))
	if c.Reason == warehouse.NotFound {
		if c = c.fixedBy("create it, or correct its name"); !s.Declared {
			c = c.bearable("it does not exist, unless an operation makes it")
		}
	}
	if err != nil {
		return []Check{c}
	}
	c.Note = kindOf(table)
	switch {
	case !s.Watched:
		return []Check{c}
	case table.Kind == catalog.View:
		return append([]Check{c}, e.behindView(ctx, table)...)
	}
	return []Check{c, e.changes(ctx, table)}
}

// read runs a query that takes the right to read a table, and can bill nothing.
// BigQuery looks at rights before it looks at filters and limits.
func (e *exam) read(ctx context.Context, table *catalog.Table) error {
	sql := "SELECT 1 FROM " + table.Name.SQL() + table.EveryPartition() + " LIMIT 0"
	_, err := e.w.Run(ctx, warehouse.Job{SQL: sql, MaxBytesBilled: 1})
	if warehouse.Is(err, warehouse.OverLimit) || err != nil && strings.Contains(err.Error(), needsFilter) {
		return nil
	}
	return err
}

const needsFilter = "without a filter over column"

func kindOf(t *catalog.Table) string {
	words := []string{strings.ToLower(string(t.Kind))}
	switch t.Kind {
	case catalog.BaseTable:
		words[0] = "table"
	case catalog.External:
		words[0] = "external table"
	case catalog.System:
		words[0] = "view of metadata"
	}
	for _, trait := range []struct {
		has  bool
		word string
	}{
		{t.Partitioning != nil, "partitioned"},
		{t.RequirePartitionFilter, "filter required"},
		{!t.Streaming.IsZero(), "streamed to"},
		{t.Special != "", string(t.Special)},
		{t.Key != "", "with a key of its own"},
		{t.Name.Hidden(), "in a hidden dataset"},
	} {
		if trait.has {
			words = append(words, trait.word)
		}
	}
	return strings.Join(words, ", ")
}

// changes checks that a window table can tell which parts of a source have changed.
func (e *exam) changes(ctx context.Context, t *catalog.Table) Check {
	c := passed(Sources, t.Name.String(), "shows its changes")
	const lookback = "give it a lookback under the window table's sources in tidemark.yaml"
	dataset, takes := t.Name.Parent().SQL(), reading(listTables, t.Name)
	sql := fmt.Sprintf("SELECT COUNT(*) FROM %s.INFORMATION_SCHEMA.PARTITIONS WHERE table_name = %s AND total_rows > 0",
		dataset, sqltext.QuoteString(t.Name.Object))
	switch {
	case inputs.Invisible(t):
		return c.is(Warning, "its metadata has no trace of them, so "+rebuilds).fixedBy(lookback)
	case t.Kind == catalog.Wildcard:
		sql = fmt.Sprintf("SELECT COUNT(*) FROM %s.__TABLES__ WHERE STARTS_WITH(table_id, %s)",
			dataset, sqltext.QuoteString(strings.TrimSuffix(t.Name.Object, "*")))
	case t.Partitioning == nil:
		return c.is(Passed, "as a whole, since it has no partitions")
	case t.Name.Hidden():
		return c.is(Warning, "a hidden dataset lists no partitions, so "+rebuilds).
			fixedBy("move it to a dataset whose name does not start with _")
	}
	result, err := warehouse.Query(ctx, e.w, warehouse.Job{SQL: sql})
	switch {
	case err != nil:
		return c.after(err, takes).bearable("its partitions cannot be listed, so " + rebuilds)
	case (t.Rows > 0 || t.Kind == catalog.Wildcard) && rowsOf(result) == "rows (0)":
		return c.is(Warning, "it has rows and lists no partitions, so "+rebuilds).fixedBy(lookback)
	case !t.Streaming.IsZero() && t.Special != catalog.Captured:
		return c.is(Passed, "streamed rows of older partitions show only once they are flushed")
	}
	return c
}

// mostListings bounds the bill for one source, which may be a view over many tables.
const mostListings = 4

// behindView checks the tables of a view that a window table reads. An authorized view hides them.
func (e *exam) behindView(ctx context.Context, view *catalog.Table) (checks []Check) {
	seen := &onlooker{Warehouse: e.w}
	// What the analysis asks for is all that counts here. A view that it cannot type is for check to report.
	_, _ = live.New(ctx, seen, catalog.Name{Project: view.Name.Project}, nil).View(view)
	c := passed(Sources, view.Name.String(), "is a view whose tables can be read")
	for _, t := range seen.tables {
		if seen.denial == nil {
			seen.denial, seen.denied = e.read(ctx, t), t.Name
		}
	}
	if seen.denial != nil {
		return []Check{c.after(seen.denial, reading(readRows, seen.denied)).bearable(rebuilds)}
	}
	listings := 0
	for _, t := range seen.tables {
		if t.Partitioning != nil {
			listings++
		}
		if t.Partitioning != nil && listings > mostListings {
			skipped := passed(Sources, t.Name.String(), "shows its changes")
			checks = append(checks, skipped.is(NotTried, "only the first few tables of a view are listed"))
		} else if t.Kind != catalog.View {
			checks = append(checks, e.changes(ctx, t))
		}
	}
	return append([]Check{c}, checks...)
}

// onlooker notes the tables that are asked for, and one that is denied.
type onlooker struct {
	warehouse.Warehouse

	tables []*catalog.Table
	denied catalog.Name
	denial error
}

func (o *onlooker) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	table, err := o.Warehouse.Table(ctx, name)
	if warehouse.Is(err, warehouse.AccessDenied) {
		o.denied, o.denial = name, err
	} else if err == nil && !slices.ContainsFunc(o.tables, func(t *catalog.Table) bool { return t.Name == name }) {
		o.tables = append(o.tables, table)
	}
	return table, err
}
