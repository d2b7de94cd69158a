package check

import (
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var mergeFilterDuplicates = Rule{
	Name:     "merge-filter-duplicates",
	Severity: diag.Warning,
	Summary:  "A bound on the target of a MERGE that can hide a match",
	Explain: `A bound in ON, which is where updatePartitionFilter goes, hides the target's older rows. A new row whose
match is hidden counts as not matched, and is inserted a second time.

That cannot happen if the key holds the bounded column and the new rows lie within the bound. So add the
column to uniqueKey, and use one variable for the query's filter and for updatePartitionFilter. For a table
with keyFixesPartition in tidemark.yaml, the partition column counts as part of the key.

A bound in WHEN MATCHED AND … makes no duplicates: it skips the update, and saves nothing. An upper
limit, or a flag such as is_current, is taken to be meant.`,
	run: findHiddenMatches,
}

func findHiddenMatches(p *pass) {
	for _, w := range p.writes() {
		if !w.syntax.Is("MergeStatement") {
			continue
		}
		on := mergeCondition(w.syntax)
		target, source := aliasOf(w.syntax), aliasOf(w.source)
		keys := map[string]string{} // the source's column for each of the target's
		for _, n := range conjuncts(on) {
			if n.Is("BinaryExpression") && (n.Detail == "=" || n.Detail == "IS NOT DISTINCT FROM") {
				a, _ := columnOf(n.At(0))
				b, _ := columnOf(n.At(1))
				if a.qualifier == source {
					a, b = b, a
				}
				if a.qualifier == target && b.qualifier == source {
					keys[a.name] = b.name
				}
			}
		}
		for _, c := range comparisons(on, w.part) {
			subject, ok := columnOf(c.subject)
			if ok && subject.qualifier == target && c.isLower() &&
				(c.operator != "=" || p.partitionsBy(w.part, subject.name)) {
				p.checkMergeBound(w, c, subject, keys[subject.name])
			}
		}
	}
}

// mergeCondition returns the ON of a MERGE.
func mergeCondition(merge *sqltree.Syntax) *sqltree.Syntax {
	return merge.At(slices.Index(merge.Children, merge.Child("MergeWhenClauseList")) - 1)
}

func (s *script) partitionsBy(part *sqltree.Part, column string) bool {
	if table := s.tables.Table(part.Target); table != nil {
		return table.Partitioning != nil && strings.EqualFold(table.Partitioning.Column, column)
	}
	return s.incremental && s.generated(part) && partitionColumn(s.action.Table.PartitionBy) == column
}

func (p *pass) checkMergeBound(w write, c comparison, subject column, sourceColumn string) {
	at := p.locate(c.at.Span())
	if p.generated(w.part) {
		at = keyOf(p.action, "updatePartitionFilter", "incrementalPredicates")
		if p.checker.Tables[p.action.Target].KeyFixesPartition && p.partitionsBy(w.part, subject.name) {
			sourceColumn = subject.name
		}
	}
	if sourceColumn == "" {
		p.reportAt(at, "a row whose match in %s lies outside this bound is inserted again", w.part.Target.Short()).
			Note("why", "the key does not hold %s, so a new row can match one of any age.", subject.name).
			Note("fix", "add %s to the key if it never changes for a row; otherwise drop the bound.", subject.name)
		return
	}
	if p.isLeast(c.value, sourceColumn, w) {
		return
	}
	bound, rows := coverage{limits: []limit{p.limitOn(c, subject, w.part)}}, p.written(w, sourceColumn)
	if _, ok := rows.exceeds(bound, true, p.grains(w.part, subject.name, rows)); ok {
		p.reportAt(at, "the new rows start before this bound, and those are inserted into %s again",
			w.part.Target.Short()).
			Note("fix", "give the query and the bound the same lower limit on %s.", subject.name)
	}
}

// isLeast reports whether a value is the MIN of a column over all the rows of the table that a MERGE uses.
func (s *script) isLeast(value *sqltree.Syntax, column string, w write) bool {
	if v := variable(value, w.part); v != nil && v.Value != nil {
		value = s.syntax(v.Value)
	}
	selection, item := scalar(value)
	from, source := items(selection), w.source.Child("PathExpression")
	return function(item) == "min" && lastName(item.At(0)) == column && len(selection.Children) == 2 &&
		len(from) == 1 && source != nil && slices.Equal(from[0].At(0).Path, source.Path)
}
