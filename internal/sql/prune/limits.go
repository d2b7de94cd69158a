package prune

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// Limit is a subquery that a partition column is compared with. BigQuery skips partitions by the value of a
// variable, and never by that of a subquery.
type Limit struct {
	Subquery *sqltree.Subquery
	Scan     *sqltree.TableScan
	Obstacle string // why it must stay where it is, or ""
}

// Limits judges the subqueries in the conditions of a part's reads. Each is listed once, before any that holds it.
func Limits(part *sqltree.Part, reads []Read, views props.Views) (limits []Limit) {
	for _, read := range reads {
		for _, conjunct := range read.Conditions {
			first := len(limits)
			hoisted := replaceSubqueries(conjunct, read.Scan, false, func(s *sqltree.Subquery) sqltree.Expr {
				l := Limit{s, read.Scan, views.HoistObstacle(s, part)}
				if limits = append(limits, l); l.Obstacle != "" {
					return s
				}
				return &sqltree.Variable{Typed: s.Typed}
			})
			if len(limits) > first && !(Read{Scan: read.Scan, Conditions: []sqltree.Expr{hoisted}}).prunes() {
				const inVain = "is in a condition that would skip no partition even with a variable"
				for i := first; i < len(limits); i++ {
					limits[i].Obstacle = cmp.Or(limits[i].Obstacle, inVain)
				}
			}
		}
	}
	slices.SortStableFunc(limits, func(a, b Limit) int { // one that bounds any read is worth a variable
		x, y := a.Subquery.At, b.Subquery.At
		return cmp.Or(x.End-y.End, y.Start-x.Start, cmp.Compare(a.Obstacle, b.Obstacle))
	})
	return slices.CompactFunc(limits, func(a, b Limit) bool { return a.Subquery.At == b.Subquery.At })
}

func (r Read) prunes() bool {
	_, onSuffix := r.ConditionsOn(sqltree.TableSuffix)
	return r.Scan.Table.Kind == catalog.Wildcard && len(onSuffix) > 0 ||
		r.Bound(Env{Zone: time.UTC, Evaluate: literalValue}).Verdict == Bounded
}

func literalValue(e sqltree.Expr) (value.Value, bool) {
	if literal, ok := e.(*sqltree.Literal); ok {
		return literal.Value, true
	}
	return nil, false
}

// replaceSubqueries rebuilds a condition, replacing the subqueries in its comparisons of the scan's partition
// column. compared is set inside such a comparison.
func replaceSubqueries(
	e sqltree.Expr, scan *sqltree.TableScan, compared bool, replace func(*sqltree.Subquery) sqltree.Expr,
) sqltree.Expr {
	if call, ok := e.(*sqltree.Call); !compared && (!ok || call.Name != "$and" && call.Name != "$or") {
		if compared = anyColumn(e, func(c *sqltree.Column) bool { return prunesBy(scan, c) }); !compared {
			return e
		}
	}
	if s, ok := e.(*sqltree.Subquery); ok {
		return replace(s)
	}
	return sqltree.MapOperands(e, func(operand sqltree.Expr) sqltree.Expr {
		return replaceSubqueries(operand, scan, compared, replace)
	})
}

func prunesBy(scan *sqltree.TableScan, column *sqltree.Column) bool {
	name, spec := column.Name, scan.Table.Partitioning
	return slices.Contains(scan.Output, column) && (name == sqltree.TableSuffix || name == sqltree.PartitionDate ||
		spec != nil && strings.EqualFold(name, spec.Column))
}
