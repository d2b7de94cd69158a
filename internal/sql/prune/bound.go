package prune

import (
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// Verdict says whether BigQuery is sure to skip partitions.
type Verdict string

// The verdicts.
const (
	Bounded   Verdict = "bounded"
	Unknown   Verdict = "unknown"
	Unbounded Verdict = "unbounded"
)

// Evidence says how we know what BigQuery does.
type Evidence string

// The kinds of evidence, from strong to weak.
const (
	Documented Evidence = "documented"
	Reported   Evidence = "reported"
	Assumed    Evidence = "assumed"
)

var evidenceByStrength = []Evidence{Documented, Reported, Assumed}

func weaker(a, b Evidence) Evidence {
	return evidenceByStrength[max(slices.Index(evidenceByStrength, a), slices.Index(evidenceByStrength, b))]
}

// Env gives the values of constants.
type Env struct {
	// Evaluate computes an expression that reads no column, and reports whether it could.
	Evaluate func(sqltree.Expr) (value.Value, bool)
	Zone     *time.Location // @@time_zone
}

// Bound is what a read's conditions say of its partition column.
type Bound struct {
	// Values holds that column's value for every row that passes.
	Values partition.Set
	// Exact is set if, besides, every row with such a value passes.
	Exact bool
	// Filtered is set if the conditions satisfy require_partition_filter, which they can without being bounded.
	Filtered bool

	Verdict  Verdict
	Evidence Evidence
	Reason   string
	At       sqltree.Span // of the condition that decided; zero if there is none
	Joined   bool         // that condition compares the column with another
}

// Bound judges the conditions by the table's partitioning. Of an unpartitioned table, all or nothing is read.
func (r Read) Bound(env Env) Bound {
	b := bounder{Env: env, columns: map[*sqltree.Column]operand{}}
	if spec := r.Scan.Table.Partitioning; spec != nil {
		b.kind = spec.Kind
		for _, column := range r.Scan.Output {
			switch bare := bareColumn(spec.Kind); {
			case strings.EqualFold(column.Name, spec.Column):
				b.columns[column] = bare
			case column.Name == sqltree.PartitionDate:
				b.columns[column] = bare.then(props.Conversion(spec.Kind, schema.Date, time.UTC), true)
			}
		}
	}
	bound := b.condition(allOf(r.Conditions))
	if r.merge != nil && bound.Verdict == Unbounded {
		b.explainMerge(r.merge, &bound)
	}
	return bound
}

// explainMerge says why the target of a MERGE is read in full though the statement has a bound on it.
func (b bounder) explainMerge(n *sqltree.Merge, bound *Bound) {
	bounds := func(e sqltree.Expr) bool { return e != nil && b.condition(e).Verdict == Bounded }
	has := func(match sqltree.Match) bool {
		return slices.ContainsFunc(n.Clauses, func(c sqltree.MergeClause) bool { return c.Match == match })
	}
	switch {
	case !bounds(n.On) && !slices.ContainsFunc(n.Clauses, func(c sqltree.MergeClause) bool {
		return bounds(c.Condition)
	}):
	case has(sqltree.NotMatchedByTarget) && has(sqltree.NotMatchedBySource) && !isLiteral(n.On, value.Bool(false)):
		bound.Evidence = Documented
		bound.Reason = "an INSERT clause together with WHEN NOT MATCHED BY SOURCE takes a full outer join"
	case has(sqltree.NotMatchedBySource):
		bound.Evidence, bound.Reason = Documented,
			"a clause has no bound, and WHEN NOT MATCHED BY SOURCE takes none from ON"
	case has(sqltree.NotMatchedByTarget):
		bound.Evidence = Assumed
		bound.Reason = "the bound is not in ON, and an insert needs proof that no partition holds the key"
	}
}

func unbounded(evidence Evidence, reason string, at sqltree.Span) Bound {
	return Bound{Values: partition.All(), Verdict: Unbounded, Evidence: evidence, Reason: reason, At: at}
}

func unfiltered() Bound {
	return unbounded(Documented, "no filter on the partition column reaches the table", sqltree.Span{})
}

// rank orders bounds by how much they tell.
func (b Bound) rank() int {
	switch {
	case b.Verdict == Bounded:
		return 3
	case b.Verdict == Unknown:
		return 2
	case b.At != sqltree.Span{}:
		return 1
	}
	return 0
}

func (b Bound) and(other Bound) Bound {
	result := b
	if other.rank() > b.rank() {
		result = other
	}
	result.Values = b.Values.Intersect(other.Values)
	result.Exact = b.Exact && other.Exact
	result.Filtered = b.Filtered || other.Filtered
	return result
}

func (b Bound) or(other Bound) Bound {
	result, better := b, other
	if other.rank() < b.rank() {
		result, better = other, b
	}
	switch {
	case result.Verdict == Bounded:
		result.Evidence = weaker(b.Evidence, other.Evidence)
	case result.rank() == 0 && better.rank() > 0 && !better.Values.Empty():
		result.Reason = "the filter is joined by OR with a condition that does not bound the partition column"
		result.At = better.At
	}
	result.Values = b.Values.Union(other.Values)
	result.Exact = b.Exact && other.Exact
	result.Filtered = b.Filtered && other.Filtered
	return result
}
