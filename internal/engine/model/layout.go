package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/project/graph"
)

// Definition writes a table's columns, partitioning and clustering as CREATE TABLE takes them.
func Definition(t *catalog.Table) string {
	return "(\n  " + strings.Join(t.Schema.Definitions(true), ",\n  ") + "\n)" + Layout(t)
}

// Layout writes a table's PARTITION BY and CLUSTER BY, each on a new line.
func Layout(t *catalog.Table) (sql string) {
	if t.Partitioning != nil {
		sql = "\nPARTITION BY " + t.Partitioning.String()
	}
	if len(t.Clustering) > 0 {
		sql += "\nCLUSTER BY " + sqltext.IdentList(t.Clustering)
	}
	return sql
}

// LayoutChange says how the configured partitioning or clustering differs from the existing
// table's. It returns "" if they agree, or if that is for the warehouse to judge.
func LayoutChange(old *catalog.Table, want *graph.Table) string {
	if spec, ok := parsePartitioning(want.PartitionBy); ok && !samePartitioning(spec, old.Partitioning) {
		was := "none"
		if old.Partitioning != nil {
			was = old.Partitioning.String()
		}
		return fmt.Sprintf("its partitioning changes from %s to %s", was, cmp.Or(want.PartitionBy, "none"))
	}
	// One entry of clusterBy may name several columns.
	clustering := operands(strings.Join(want.ClusterBy, ","))
	if !slices.EqualFunc(clustering, old.Clustering, strings.EqualFold) {
		return fmt.Sprintf("its clustering changes from %s to %s",
			cmp.Or(strings.Join(old.Clustering, ", "), "none"), cmp.Or(strings.Join(clustering, ", "), "none"))
	}
	return ""
}

// PartitionedAs reports whether a table is known to have the partitions that a config asks for.
func PartitionedAs(table *catalog.Table, want *graph.Table) bool {
	spec, ok := parsePartitioning(want.PartitionBy)
	return ok && spec != nil && samePartitioning(spec, table.Partitioning)
}

func samePartitioning(want, old *partition.Spec) bool {
	if want == nil || old == nil {
		return want == old
	}
	spec := *want
	spec.Kind = old.Kind // the expression does not always show it
	return spec.Equal(*old)
}

// parsePartitioning reads the forms of PARTITION BY that BigQuery documents. No text means no partitioning.
func parsePartitioning(expression string) (*partition.Spec, bool) {
	words := operands(expression)
	if len(words) == 0 {
		return nil, true
	}
	spec := &partition.Spec{Unit: partition.Day}
	switch function := strings.ToUpper(words[0]); {
	case len(words) == 1:
		spec.Column = words[0]
	case len(words) == 2 && function == "DATE":
		spec.Column = words[1]
	case len(words) == 3 && strings.HasSuffix(function, "_TRUNC"):
		spec.Column, spec.Unit = words[1], partition.Unit(strings.ToUpper(words[2]))
	case len(words) == 6 && function == "RANGE_BUCKET":
		spec.Column, spec.Unit = words[1], ""
		for i, bound := range []*int64{&spec.Start, &spec.End, &spec.Step} {
			var err error
			if *bound, err = strconv.ParseInt(words[3+i], 10, 64); err != nil {
				return nil, false
			}
		}
	default:
		return nil, false
	}
	if strings.EqualFold(spec.Column, "_PARTITIONDATE") {
		spec.Column = partition.IngestionTime
	}
	return spec, true
}

// operands lists the names and numbers of an expression, without its parentheses and commas.
func operands(expression string) []string {
	var words []string
	sign := ""
	for _, t := range sqltext.Code(expression) {
		switch {
		case t.Is("("), t.Is(")"), t.Is(","):
		case t.Is("-"):
			sign = "-"
		default:
			words, sign = append(words, sign+cmp.Or(t.Name(), t.Text)), ""
		}
	}
	return words
}
