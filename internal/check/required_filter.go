package check

import (
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var requiredFilter = Rule{
	Name:     "required-filter",
	Severity: diag.Error,
	Summary:  "A read without the partition filter that its table requires",
	Explain: `BigQuery refuses to read a table with require_partition_filter unless a condition on the partition
column alone could prune. That holds through views, for the target of a MERGE, for a watermark such as
SELECT MAX(day), and for the assertions that a config generates.

Add a bound. To read the whole table on purpose, write:

    WHERE day IS NULL OR day IS NOT NULL

A generated assertion cannot be given a filter: write it as an assertion of its own.`,
	run: findRequiredFilters,
}

func findRequiredFilters(p *pass) {
	for _, r := range p.reads {
		create, ok := r.part.Tree.(*sqltree.CreateTable)
		t := r.scan.Table
		if t.RequirePartitionFilter && t.Partitioning != nil && !r.Filtered && (!ok || create.Kind != catalog.View) {
			p.refuseRead(r.part, r.place, t.Name, t.Partitioning.Column).Note("why", "%s.", r.Reason)
		}
	}
	// Without types, it is still plain that a statement which never tests the column has no filter on it.
	for _, part := range p.Parts {
		if part.Fault == nil || len(p.checker.guarded) == 0 || p.syntax(part).Is("CreateViewStatement") {
			continue
		}
		for _, path := range tablePaths(p.syntax(part)) {
			name, _ := part.TableName(path.Path)
			if column := partitionColumn(p.checker.guarded[name]); column != "" && !mayTest(p.syntax(part), column) {
				p.refuseRead(part, path.Span(), name, column)
			}
		}
	}
}

// mayTest reports whether a statement names a column in a condition, or renames it so that a condition could.
func mayTest(statement *sqltree.Syntax, column string) bool {
	for n := range statement.All() {
		if n.Is("WhereClause", "OnClause", "Having", "SelectColumn", "MergeStatement", "UpdateStatement",
			"DeleteStatement") &&
			(!n.Is("SelectColumn") || n.Child("Alias") != nil && !strings.HasPrefix(function(n.At(0)), "max")) &&
			mentions(n, column) {
			return true
		}
	}
	return false
}

func (p *pass) refuseRead(part *sqltree.Part, at sqltree.Span, table catalog.Name, column string) *Finding {
	f := p.report(at, "BigQuery will refuse to read %s without a filter on %s", table.Short(), column)
	switch {
	case p.action != nil && p.action.Assertion != nil && p.action.Assertion.Parent != nil:
		f.Range = p.action.Range
		f.Note("fix", "write this assertion as an action of its own, with a filter.")
	case p.generated(part) && p.text.Locate(at.Start, at.End).IsZero():
		f.Range = keyOf(p.action, "updatePartitionFilter", "uniqueKey")
		f.Note("fix", "bound %s in updatePartitionFilter.", column)
	default:
		f.Note("fix", "compare %s with a constant or a variable.", column)
	}
	return f
}
