package dataform

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// wideFactor is how many times the size of its key and partition columns a table must be for a look-up to be worth
// its price. At worst, when the matches span the whole table, that adds a quarter to the bytes read of it.
const wideFactor = 4

// boundedMerge is a MERGE that reads a range of its target.
type boundedMerge struct {
	staged     string // the name of the temporary table
	statements []diag.Text
	// trial reads the query where statements read the staged rows, which a dry run does not have.
	trial []diag.Text
}

// reach says where the rows that a MERGE can match lie in its target.
type reach int

const (
	sameValue     reach = iota // at the partition values of the new rows
	samePartition              // in the partitions of the new rows
	anywhere
)

// boundMerge stages the new rows, and bounds the target by the range that their matches must lie in.
func (r *rewriter) boundMerge() (boundedMerge, bool) {
	if r.Method != plan.Merge {
		return boundedMerge{}, false
	}
	if obstacle := r.stagingObstacle(); obstacle != "" {
		r.declineAll(obstacle, plan.BoundMerge)
		return boundedMerge{}, false
	}
	spec := r.Table.Partitioning
	where, reason := anywhere,
		fmt.Sprintf("%s is not in the uniqueKey, so the partitions that hold a match are looked up first", spec.Column)
	switch {
	case slices.ContainsFunc(r.inc.UniqueKey, func(key string) bool {
		return len(sqltext.Code(key)) == 1 && build.Mentions(key, spec.Column)
	}):
		where = sameValue
		reason = fmt.Sprintf("%s is in the uniqueKey, so only the range of the new rows is read", spec.Column)
	case r.Settings.KeyFixesPartition:
		where, reason = samePartition, "keyFixesPartition is set, so only the range of the new rows is read"
	case r.lookupObstacle() != "":
		r.declineAll(fmt.Sprintf("%s is not in the uniqueKey, so a match could be in any partition, and %s",
			spec.Column, r.lookupObstacle()), plan.BoundMerge)
		return boundedMerge{}, false
	}
	r.record(plan.BoundMerge, true, sqltree.Span{}, "%s", reason)

	staged, first, last := diag.Plain(r.newName("new_rows")), r.newName("first"), r.newName("last")
	r.declarations = append(r.declarations, diag.Plain(fmt.Sprintf("DECLARE %s, %s %s", first, last, spec.Kind)))
	column := r.dest + "." + sqltext.QuoteIdent(spec.Column)
	variables, bound := first+", "+last, fmt.Sprintf("%s BETWEEN %s AND %s", column, first, last)
	if where != sameValue { // a NULL in the key matches nothing
		nulls := r.newName("has_nulls")
		r.declarations = append(r.declarations, diag.Plain("DECLARE "+nulls+" BOOL"))
		variables, bound = variables+", "+nulls, fmt.Sprintf("(%s OR %s IS NULL AND %s)", bound, column, nulls)
	}
	from := func(rows diag.Text) []diag.Text {
		return []diag.Text{
			build.Format("SET ("+variables+") = (\n%s\n)", r.rangeQuery(where, rows)),
			r.merge(rows, build.Format("\n  AND %s%s", diag.Plain(bound), r.filter)),
		}
	}
	columns := build.ColumnList(r.stagedColumns(), "%s").String()
	stage := build.Format("CREATE OR REPLACE TEMP TABLE %s AS\n%s",
		staged, build.Over("SELECT "+columns+" FROM ", r.rows, " AS "+staged.String()))
	trial := from(build.Format("(\n%s\n)", r.rows))
	if build.Recursive(r.rows) { // it cannot stand in a MERGE
		trial = []diag.Text{r.rows}
	}
	return boundedMerge{staged.String(), append([]diag.Text{stage}, from(staged)...), trial}, true
}

// stagingObstacle says why the MERGE cannot be split into staging and a bounded MERGE, or returns "".
func (r *rewriter) stagingObstacle() string {
	spec := r.Table.Partitioning
	_, blind := model.FirstSchemaChange(r.pre)
	switch {
	case spec == nil:
		return "the table is not partitioned"
	case spec.Column == partition.IngestionTime:
		return "the table is partitioned by ingestion time, which the new rows do not have"
	case r.Table.Key != "":
		return "the table has an encryption key, which staged rows would not have"
	case blind:
		return "the pre-operations may change the table or the query's columns"
	case r.Columns.Index(spec.Column) < 0:
		return "the query's columns could not be found"
	case r.Columns[r.Columns.Index(spec.Column)].Type.Kind != spec.Kind:
		return fmt.Sprintf("the query's %s is not of the table's type, %s", spec.Column, spec.Kind)
	}
	part := r.mainParts()[0]
	merge, ok := part.Tree.(*sqltree.Merge)
	switch {
	case !ok && r.filter.IsBlank():
		return ""
	case !ok:
		return "the MERGE has a filter, and could not be analyzed: " + part.Fault.Message
	case len(sqltree.Conjuncts(merge.On)) < len(r.inc.UniqueKey) || isCall(merge.On, "$or"):
		return "an OR in updatePartitionFilter lets rows match that do not share a key"
	case props.Views(nil).SharesClock(merge.Using, merge):
		return "its filter reads the clock, and must agree on the time with the query"
	}
	return ""
}

func isCall(e sqltree.Expr, names ...string) bool {
	call, ok := e.(*sqltree.Call)
	return ok && slices.Contains(names, call.Name)
}

// lookupObstacle says why it is not worth looking up the partitions that hold a match, or returns "".
func (r *rewriter) lookupObstacle() string {
	table := r.Table
	needed := func(column string) bool {
		return strings.EqualFold(column, table.Partitioning.Column) ||
			build.Mentions(strings.Join(r.inc.UniqueKey, "\n"), column)
	}
	switch {
	case table.RequirePartitionFilter || build.Mentions(r.filter.String(), table.Partitioning.Column):
		return "a look-up would read the partitions that a filter is meant to spare"
	case table.Rows == 0 || rowBytes(table, needed)*wideFactor > float64(table.Bytes)/float64(table.Rows):
		return "the table is too narrow for a look-up to pay; if a key never changes partition, set keyFixesPartition"
	}
	return ""
}

// rowBytes estimates the size of some columns in an average row.
// Those of no fixed size share alike what the others leave.
func rowBytes(table *catalog.Table, chosen func(column string) bool) float64 {
	var fixed, varying, chosenFixed, chosenVarying float64
	for _, column := range table.Schema {
		width, leaves := float64(column.Type.Kind.Width()), 0.0
		if width == 0 {
			leaves = float64(column.Type.Leaves())
		}
		fixed, varying = fixed+width, varying+leaves
		if chosen(column.Name) {
			chosenFixed, chosenVarying = chosenFixed+width, chosenVarying+leaves
		}
	}
	return chosenFixed + max(float64(table.Bytes)/float64(table.Rows)-fixed, 0)*chosenVarying/max(varying, 1)
}

// stagedColumns lists the query's columns that the MERGE may read. The others could be costly, or unfit for a table.
func (r *rewriter) stagedColumns() []string {
	return slices.DeleteFunc(r.Columns.Names(), func(name string) bool {
		return !build.HasName(r.columns, name) && !build.Mentions(r.filter.String(), name)
	})
}

// rangeQuery finds the least and greatest partition value that a match can have, and whether it can be NULL.
func (r *rewriter) rangeQuery(where reach, rows diag.Text) diag.Text {
	spec := *r.Table.Partitioning
	owner, from := r.source, build.Format("%s AS "+r.source, rows)
	if where == anywhere {
		owner, from = r.dest, build.Format("%s AS "+r.dest+"\nJOIN %s ON %s", r.self(), from, r.keysMatch())
	}
	column := owner + "." + sqltext.QuoteIdent(spec.Column)
	items := []string{"MIN(" + column + ")", "MAX(" + column + ")"}
	if where == samePartition {
		items[0], items[1] = wholePartitions(spec, items[0], items[1])
	}
	if where != sameValue {
		items = append(items, "COUNTIF("+column+" IS NULL) > 0")
	}
	return build.Format("SELECT AS STRUCT %s\nFROM %s", diag.Plain(strings.Join(items, ", ")), from)
}

// wholePartitions widens a closed range to hold all of the partitions at its ends. Neither end can overflow.
func wholePartitions(spec partition.Spec, first, last string) (string, string) {
	lastDay := func(date string) string {
		if spec.Unit == partition.Day {
			return date
		}
		return fmt.Sprintf("LAST_DAY(%s, %s)", date, spec.Unit)
	}
	switch spec.Kind {
	case schema.Int64:
		slack := spec.Step - 1
		return fmt.Sprintf("GREATEST(%s, %d) - %d", first, math.MinInt64+slack, slack),
			fmt.Sprintf("LEAST(%s, %d) + %d", last, math.MaxInt64-slack, slack)
	case schema.Date:
		return fmt.Sprintf("DATE_TRUNC(%s, %s)", first, spec.Unit), lastDay(last)
	case schema.Timestamp: // partitions follow UTC, whatever @@time_zone says
		spec.Kind = schema.Datetime
		first, last = wholePartitions(spec, "DATETIME("+first+", 'UTC')", "DATETIME("+last+", 'UTC')")
		return "TIMESTAMP(" + first + ", 'UTC')", "TIMESTAMP(" + last + ", 'UTC')"
	}
	first = fmt.Sprintf("DATETIME_TRUNC(%s, %s)", first, spec.Unit)
	if spec.Unit == partition.Hour {
		return first, fmt.Sprintf("DATETIME_ADD(DATETIME_TRUNC(%s, HOUR), INTERVAL 3599999999 MICROSECOND)", last)
	}
	return first, fmt.Sprintf("DATETIME(%s, TIME '23:59:59.999999')", lastDay("DATE("+last+")"))
}
