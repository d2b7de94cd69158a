package check

import (
	"fmt"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
)

var unboundedRead = Rule{
	Name:     "unbounded-read",
	Severity: diag.Warning,
	Summary:  "A read of every partition or shard",
	Explain: `BigQuery skips partitions only if the partition column, bare or inside one of a few functions, is
compared with a value that is known before the statement starts. A subquery is not such a value; a
script variable is, even one that a subquery filled:

    DECLARE since DEFAULT (SELECT MAX(day) FROM mart.daily);
    SELECT … FROM raw.events WHERE day >= since

A filter that cannot prune is reported anywhere. A read with no filter is reported in incremental runs,
in DML and in the queries of plain .sql files, but not in a full build, which means to read everything.
A bare MAX or MIN, as in a watermark, is accepted.

--fix moves the subquery into a variable where a run would: if it is deterministic, stands alone, yields
one row and is evaluated under no condition. It leaves loops, branches, blocks and their conditions, and
a statement that reads @@row_count.`,
	Fixes: true,
	run:   findUnboundedReads,
}

func findUnboundedReads(p *pass) {
	for _, r := range p.reads {
		if r.Verdict != prune.Unbounded || r.isMergeTarget() {
			continue
		}
		// What lies inside a view has the span of the view's name, and is reported with the view.
		filter := p.failedFilter(r)
		repeated := p.incremental || isDML(r.part) || p.action == nil && effect(r.part) == sqltree.Reads
		if filter == nil && (!repeated || r.watermark || p.makes(r.scan.Table.Name)) {
			continue
		}
		what := "partition"
		if r.scan.Table.Kind == catalog.Wildcard {
			what = "shard"
		}
		f := p.report(r.place, "this reads every %s of %s", what, r.scan.Table.Name.Short())
		f.Note("why", "%s (%s).", r.Reason, r.Evidence)
		f.Fix = p.hoist(r)
		if filter == nil {
			f.Note("fix", "compare %s with a constant or a variable, in the SELECT that reads the table.",
				boundedBy(r.scan.Table))
			continue
		}
		f.Range = p.locate(r.At)
		f.Message = fmt.Sprintf("this filter reads every %s of %s", what, r.scan.Table.Name.Short())
		if filter.Has("Query") {
			f.Note("fix", "declare a variable for the subquery, and compare with that.")
		} else {
			f.Note("fix", "compare the bare column %s with a constant or a variable.", boundedBy(r.scan.Table))
		}
	}
}

func boundedBy(table *catalog.Table) string {
	if table.Kind == catalog.Wildcard {
		return sqltree.TableSuffix
	}
	return table.Partitioning.Column
}

// failedFilter returns the condition that was meant to bound a read and does not, or nil. A join,
// a negation and a choice of weekdays are not meant to.
func (s *script) failedFilter(r read) *sqltree.Syntax {
	if r.At == (sqltree.Span{}) || r.At == r.place || r.Joined {
		return nil
	}
	filter := s.syntax(r.part).Find(r.At)
	if filter.Is("InExpression") && filter.Detail == "" && filter.Has("Query") {
		return filter
	}
	if slices.ContainsFunc(comparisons(filter, r.part), func(c comparison) bool {
		return !mentions(c.subject, "dayofweek")
	}) {
		return filter
	}
	return nil
}

// makes reports whether the script creates a table, and so reads only what it has just written.
func (s *script) makes(table catalog.Name) bool {
	return slices.ContainsFunc(s.Parts, func(part *sqltree.Part) bool {
		sql, ok := part.Step.(*sqltree.SQL)
		return ok && part.Target == table &&
			(sql.Verb == "TRUNCATE" || sql.Verb == "CREATE" && sql.Mode != sqltree.IfNotExists)
	})
}

// noteWatermarks records the scans that only feed MAX or MIN over all their rows.
func (c *checker) noteWatermarks(tree sqltree.Node) {
	for n := range sqltree.All(tree) {
		aggregate, ok := n.(*sqltree.Aggregate)
		if !ok || len(aggregate.Keys) > 0 ||
			slices.ContainsFunc(aggregate.Calls, func(call *sqltree.AggregateCall) bool {
				return call.Name != "max" && call.Name != "min"
			}) {
			continue
		}
		input := aggregate.Input
		if filter, ok := input.(*sqltree.Filter); ok {
			input = filter.Input
		}
		if scan, ok := input.(*sqltree.TableScan); ok {
			c.watermarks[scan] = true
		}
	}
}
