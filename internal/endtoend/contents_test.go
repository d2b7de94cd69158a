package endtoend

import (
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// contents is a partitioned table as a reader finds it. It is zero if there is none.
type contents struct {
	table *catalog.Table
	// parts has the sorted rows of each partition, by its id. A row names its values and leaves out NULLs,
	// so that it stays the same when a column is added.
	parts map[string][]string
}

func (s *story) contents(name string) contents {
	s.t.Helper()
	dataset, object, _ := strings.Cut(name, ".")
	table, err := s.c.Table(s.t.Context(), catalog.Name{Dataset: dataset, Object: object})
	if warehouse.Is(err, warehouse.NotFound) {
		return contents{}
	} else if err != nil {
		s.fail("%v", err)
	}
	return contents{table, partsOf(s.result("SELECT * FROM "+table.Name.SQL()), *table.Partitioning)}
}

func partsOf(result warehouse.Result, spec partition.Spec) map[string][]string {
	parts := map[string][]string{}
	for _, row := range result.Rows {
		var cells []string
		for i, cell := range row {
			if cell != nil {
				cells = append(cells, result.Columns[i].Name+"="+value.Text(cell))
			}
		}
		slices.Sort(cells)
		id := spec.ID(keyOf(spec, row[result.Columns.Index(spec.Column)]))
		parts[id] = append(parts[id], strings.Join(cells, " "))
	}
	for _, rows := range parts {
		slices.Sort(rows)
	}
	return parts
}

func keyOf(spec partition.Spec, p value.Value) partition.Key {
	switch point := p.(type) {
	case value.Date:
		return spec.KeyOf(int64(point))
	case value.Datetime:
		return spec.KeyOf(int64(point))
	case value.Timestamp:
		return spec.KeyOf(int64(point))
	}
	return spec.KeyIn(p)
}

// columns has their names, types and order.
func (c contents) columns() string {
	if c.table == nil {
		return "no table"
	}
	return schema.StructOf(c.table.Schema...).String()
}

// rows returns those of all partitions.
func (c contents) rows() (rows []string) {
	for _, id := range sortedKeys(c.parts) {
		rows = append(rows, c.parts[id]...)
	}
	return rows
}

// outside returns the rows of the partitions that are not in a set.
func (c contents) outside(set partition.Set) (rows []string) {
	for _, id := range sortedKeys(c.parts) {
		if spec := c.table.Partitioning; !set.Overlaps(spec.Values(spec.ParseID(id))) {
			rows = append(rows, c.parts[id]...)
		}
	}
	return rows
}

func (s *story) expectSame(want, got contents, otherwise string) {
	s.t.Helper()
	if diff := cmp.Diff(want.columns(), got.columns()) + cmp.Diff(want.parts, got.parts); diff != "" {
		s.fail("%s (-want +got):\n%s", otherwise, diff)
	}
}

// literally returns what Dataform's rebuild gives for an action, which is built in the dataset plain for that.
func (s *story) literally(action *graph.Action) contents {
	s.t.Helper()
	twin, table := *action, *action.Table
	twin.Target.Dataset, twin.Table, twin.Dependencies, table.Full.Post = "plain", &table, nil, nil
	for _, post := range action.Table.Full.Post {
		moved := strings.ReplaceAll(post.String(), action.Target.Short(), twin.Target.Short())
		table.Full.Post = append(table.Full.Post, diag.Plain(moved))
	}
	s.rows("DROP TABLE IF EXISTS " + twin.Target.Short())
	plain := workshop{t: s.t, c: s.c, now: s.now}
	if result := plain.run(&twin, commit.Execute, plan.Options{Literal: true}); result.Status != commit.OK {
		s.fail("--literal fails: %s", result.Reason)
	}
	return s.contents(twin.Target.Short())
}
