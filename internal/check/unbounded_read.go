package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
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

--fix moves the subquery into a variable, if it is deterministic, stands alone and yields one row.`,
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
		if filter == nil {
			f.Note("fix", "compare %s with a constant or a variable, in the SELECT that reads the table.", boundedBy(r.scan.Table))
			continue
		}
		f.Range, f.Message = p.locate(r.At), fmt.Sprintf("this filter reads every %s of %s", what, r.scan.Table.Name.Short())
		if filter.Has("Query") {
			f.Note("fix", "declare a variable for the subquery, and compare with that.")
			f.Fix = p.hoist(r, filter)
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
	if slices.ContainsFunc(comparisons(filter, r.part), func(c comparison) bool { return !mentions(c.subject, "dayofweek") }) {
		return filter
	}
	return nil
}

// makes reports whether the script creates a table, and so reads only what it has just written.
func (s *script) makes(table catalog.Name) bool {
	return slices.ContainsFunc(s.Parts, func(part *sqltree.Part) bool {
		return part.Target == table && (starts(part, "TRUNCATE") || starts(part, "CREATE") && !s.ifMissing(part))
	})
}

func (s *script) ifMissing(part *sqltree.Part) bool {
	code := sqltext.Code(part.SQL.Text)
	return slices.ContainsFunc(code[:min(len(code), 6)], func(t sqltext.Token) bool { return t.Is("EXISTS") })
}

// noteWatermarks records the scans that only feed MAX or MIN over all their rows.
func (c *checker) noteWatermarks(tree sqltree.Node) {
	for n := range sqltree.All(tree) {
		aggregate, ok := n.(*sqltree.Aggregate)
		if !ok || len(aggregate.Keys) > 0 ||
			slices.ContainsFunc(aggregate.Calls, func(call *sqltree.AggregateCall) bool { return call.Name != "max" && call.Name != "min" }) {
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

// hoist moves the one subquery of a filter into a variable.
func (s *script) hoist(r read, filter *sqltree.Syntax) []Edit {
	var found []*sqltree.Subquery
	for n := range sqltree.All(r.part.Tree) {
		if sub, ok := n.(*sqltree.Subquery); ok && r.At.Holds(sub.At) && (len(found) == 0 || !found[0].At.Holds(sub.At)) {
			found = append(found, sub)
		}
	}
	if len(found) != 1 || !isHoistable(found[0]) || !isTopLevel(s.syntax(r.part), filter) {
		return nil
	}
	if create, ok := r.part.Tree.(*sqltree.CreateTable); ok && create.Kind.IsView() {
		return nil
	}
	return s.declare(r.part, s.unusedName(strings.TrimLeft(strings.ToLower(boundedBy(r.scan.Table)), "_")+"_bound"), found[0])
}

// isTopLevel reports whether a condition is a conjunct of a WHERE or ON, so that nothing guards its evaluation.
func isTopLevel(statement, condition *sqltree.Syntax) bool {
	for n := range statement.All() {
		if n.Is("WhereClause", "OnClause", "AndExpr") && slices.Contains(n.Children, condition) ||
			n == statement && slices.Contains(n.Children, condition) {
			return true
		}
	}
	return false
}

// isHoistable reports whether a subquery has one row, and the same value wherever in the statement it is evaluated.
func isHoistable(sub *sqltree.Subquery) bool {
	if sub.Kind != sqltree.ScalarSubquery || sqltree.Volatile(sub) || !yieldsOneRow(sub.Query) {
		return false
	}
	own, ctes := map[*sqltree.Column]bool{}, map[*sqltree.CTE]bool{}
	for n := range sqltree.All(sub) {
		if scan, ok := n.(sqltree.Scan); ok {
			for _, column := range scan.Columns() {
				own[column] = true
			}
		}
		if with, ok := n.(*sqltree.With); ok {
			for _, cte := range with.CTEs {
				ctes[cte] = true
			}
		}
	}
	for n := range sqltree.All(sub) {
		ref, isColumn := n.(*sqltree.ColumnRef)
		use, isCTE := n.(*sqltree.CTERef)
		if isColumn && !own[ref.Column] || isCTE && !ctes[use.CTE] {
			return false
		}
	}
	return true
}

func yieldsOneRow(scan sqltree.Scan) bool {
	switch n := scan.(type) {
	case *sqltree.Project:
		return yieldsOneRow(n.Input)
	case *sqltree.With:
		return yieldsOneRow(n.Input)
	case *sqltree.Aggregate:
		return len(n.Keys) == 0
	}
	return false
}

// unusedName returns a name that is not a word of the script, nor a column of anything in it.
func (s *script) unusedName(wish string) string {
	taken := map[string]bool{}
	for _, t := range sqltext.Code(s.text.String()) {
		taken[strings.ToLower(strings.Trim(t.Text, "`"))] = true
	}
	for _, part := range s.Parts {
		if part.Tree == nil {
			continue
		}
		for n := range sqltree.All(part.Tree) {
			if scan, ok := n.(*sqltree.TableScan); ok {
				for _, field := range scan.Table.Schema {
					taken[strings.ToLower(field.Name)] = true
				}
			}
		}
	}
	name := wish
	for i := 2; taken[name]; i++ {
		name = wish + "_" + strconv.Itoa(i)
	}
	return name
}
