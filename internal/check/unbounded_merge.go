package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
)

var unboundedMerge = Rule{
	Name:     "unbounded-merge",
	Severity: diag.Warning,
	Summary:  "A MERGE that reads every partition of its target",
	Explain: `A MERGE joins the new rows with its target, and a filter on the new rows does not limit the target.
Nor does t.day = s.day: the target's partition column must be compared with a constant or a variable.

- With an INSERT clause, the bound must stand in ON. One in WHEN MATCHED AND … does not prune, since an
  insert needs proof that no partition holds the key. Dataform puts updatePartitionFilter in ON.
- WHEN NOT MATCHED BY SOURCE needs a bound of its own. Together with an INSERT clause it reads
  everything, unless ON is FALSE.

A bound in ON hides older matches; see merge-filter-duplicates. So --fix adds an updatePartitionFilter
only if uniqueKey holds the partition column and the query is seen to bound that column.`,
	Fixes: true,
	run:   findUnboundedMerges,
}

func findUnboundedMerges(p *pass) {
	for _, r := range p.reads {
		if r.isMergeTarget() && r.Verdict == prune.Unbounded && !p.makes(r.scan.Table.Name) {
			p.reportMerge(r.part, r.scan.Table.Partitioning.Column, fmt.Sprintf("%s (%s)", r.Reason, r.Evidence))
		}
	}
	if main, config := p.main(), p.config(); config != nil && main != nil && main.Tree == nil && merges(config) && !hasFilter(config) {
		if column := partitionColumn(p.action.Table.PartitionBy); column != "" {
			p.reportMerge(main, column, "no filter on the partition column reaches the table (documented)")
		}
	}
}

func merges(config *graph.Incremental) bool {
	return len(config.UniqueKey) > 0 && config.Strategy != graph.StrategyInsertOverwrite
}

func hasFilter(config *graph.Incremental) bool {
	return len(config.Predicates) > 0 || len(sqltext.Code(config.UpdatePartitionFilter)) > 0
}

func hasKey(config *graph.Incremental, column string) bool {
	return slices.ContainsFunc(config.UniqueKey, func(key string) bool { return strings.EqualFold(strings.Trim(key, "` "), column) })
}

func (p *pass) reportMerge(part *sqltree.Part, column, reason string) {
	f := p.report(p.token(part.SQL.Offset), "the MERGE reads every partition of %s", part.Target.Short())
	f.Note("why", "%s.", reason)
	config := p.config()
	if config == nil || !p.generated(part) {
		f.Note("fix", "bound the target's %s in ON, by a constant or a variable, and in each WHEN NOT MATCHED BY SOURCE.", column)
		return
	}
	f.Range = keyOf(p.action, "updatePartitionFilter", "incrementalPredicates", "uniqueKey", "partitionBy")
	switch {
	case !merges(config):
		f.Note("fix", "partition by an expression that BigQuery can prune through, such as DATE(%s).", column)
	case hasFilter(config):
		f.Note("fix", "have the filter compare the bare column %s with a constant or a variable.", column)
	case hasKey(config, column):
		f.Note("fix", "give updatePartitionFilter the lower bound that the query has on %s.", column)
		f.Fix = p.boundMerge(part, column)
	default:
		f.Note("fix", "if a key's %s never changes, add it to uniqueKey and bound it in updatePartitionFilter.", column)
	}
}

// boundMerge repeats the query's lower limit on the partition column as a filter on the target. The column
// is part of the key, so a row outside the limit could not have matched.
func (s *script) boundMerge(part *sqltree.Part, column string) []Edit {
	merge, typed := part.Tree.(*sqltree.Merge)
	if !typed {
		return nil
	}
	table := merge.Target.Table
	for _, l := range s.written(write{part: part, source: s.syntax(part).Child("TableSubquery")}, column).limits {
		value, ok := s.text.Verbatim(l.value.Offset, l.value.Span().End)
		if !ok || value.Text() != l.value.Text || !l.isLower() || l.moved || l.value.Has("Query") || sqltree.Volatile(merge) ||
			strings.ContainsAny(l.value.Text, "#\n") || strings.Contains(l.value.Text, "--") ||
			slices.ContainsFunc(table.Schema, func(f schema.Field) bool { return mentions(l.value, strings.ToLower(f.Name)) }) {
			continue
		}
		bound, kind := l.value.Text, table.Partitioning.Kind
		switch {
		case l.dated && kind != schema.Date:
			bound = fmt.Sprintf("%s(%s)", kind, bound)
		case l.precise && !l.dated && l.value.Is("StringLiteral") && l.point.anchor == "":
			bound = l.point.at.Format("'" + time.DateOnly + "'")
		case l.precise && !l.dated:
			bound = "DATE(" + bound + ")"
		}
		return s.configure("partitionBy", "updatePartitionFilter", sqltext.Ident(column)+" >= "+bound)
	}
	return nil
}
