package sqltree

import "tidemark/internal/bq/catalog"

// Scan produces rows.
type Scan interface {
	Node
	Columns() []*Column
}

// Rows is embedded in every scan.
type Rows struct {
	Source
	Output []*Column
}

// Columns returns what the scan passes on.
func (r Rows) Columns() []*Column { return r.Output }

// The pseudocolumns, besides partition.IngestionTime.
const (
	TableSuffix   = "_TABLE_SUFFIX"
	PartitionDate = "_PARTITIONDATE"
)

// SingleRow is the input of a SELECT with no FROM.
type SingleRow struct{ Rows }

// TableScan reads a table. Each output column is named after the column or pseudocolumn it reads.
type TableScan struct {
	Rows
	Table *catalog.Table
	AsOf  Expr // FOR SYSTEM_TIME AS OF, if given
}

// Filter keeps the rows for which the condition is true.
type Filter struct {
	Rows
	Input     Scan
	Condition Expr
}

// Project computes columns.
type Project struct {
	Rows
	Input    Scan
	Computed []Computed
	// View is set where the input is the inlined query of a view.
	View *catalog.Table
}

// JoinKind is spelled as in SQL.
type JoinKind string

// The kinds of join.
const (
	InnerJoin JoinKind = "INNER"
	LeftJoin  JoinKind = "LEFT"
	RightJoin JoinKind = "RIGHT"
	FullJoin  JoinKind = "FULL"
)

// Join pairs the rows of two scans.
type Join struct {
	Rows
	Kind        JoinKind
	Left, Right Scan
	On          Expr // nil in a cross join
}

// Unnest joins each row of its input with the elements of an array.
type Unnest struct {
	Rows
	Input   Scan // nil when UNNEST comes first in FROM
	Array   Expr
	Element *Column
	Offset  *Column // optional
	On      Expr    // optional
	Outer   bool
}

// SortKey is an item of ORDER BY.
type SortKey struct {
	Column     *Column
	Descending bool
	NullsFirst bool
}

// NullHandling is IGNORE NULLS or RESPECT NULLS, or neither.
type NullHandling uint8

// The ways to treat NULL arguments.
const (
	DefaultNulls NullHandling = iota
	IgnoreNulls
	RespectNulls
)

// AggregateCall defines a column by an aggregate or window function.
type AggregateCall struct {
	Source
	Column   *Column
	Name     string
	Args     []Expr
	Safe     bool
	Distinct bool
	Nulls    NullHandling
	Where    Expr // optional, like all that follows
	OrderBy  []SortKey
	Limit    Expr
	// Having keeps the rows where it is greatest, or under HavingMin least.
	Having    Expr
	HavingMin bool
}

// Aggregate groups rows.
type Aggregate struct {
	Rows
	Input Scan
	Keys  []Computed
	Calls []*AggregateCall
	// Sets lists the grouping sets, with ROLLUP and CUBE spelled out. It is nil for a plain GROUP BY.
	Sets      [][]*Column
	Groupings []Grouping
}

// Grouping defines a column by GROUPING(key).
type Grouping struct{ Column, Key *Column }

// Window computes window functions.
type Window struct {
	Rows
	Input Scan
	Calls []*WindowCall
}

// WindowCall is a function with its OVER clause.
type WindowCall struct {
	AggregateCall
	PartitionBy []*Column
	Order       []SortKey
	Frame       *Frame // nil for functions that take none
}

// Frame is the ROWS or RANGE part of a window.
type Frame struct {
	ByValue    bool // RANGE
	Start, End Bound
}

// BoundKind is spelled as in SQL.
type BoundKind string

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = "UNBOUNDED PRECEDING"
	Preceding          BoundKind = "PRECEDING"
	CurrentRow         BoundKind = "CURRENT ROW"
	Following          BoundKind = "FOLLOWING"
	UnboundedFollowing BoundKind = "UNBOUNDED FOLLOWING"
)

// Bound is one end of a frame.
type Bound struct {
	Kind   BoundKind
	Offset Expr // of Preceding and Following
}

// SetOperator is spelled as in SQL.
type SetOperator string

// The set operators.
const (
	UnionAll          SetOperator = "UNION ALL"
	UnionDistinct     SetOperator = "UNION DISTINCT"
	IntersectDistinct SetOperator = "INTERSECT DISTINCT"
	ExceptDistinct    SetOperator = "EXCEPT DISTINCT"
)

// Branch is a scan with some of its columns, to be matched with others by position.
type Branch struct {
	Scan    Scan
	Columns []*Column
}

// SetOperation combines branches. BY NAME has been turned into positions.
type SetOperation struct {
	Rows
	Operator SetOperator
	Branches []Branch
}

// Sort orders rows.
type Sort struct {
	Rows
	Input Scan
	Keys  []SortKey
}

// Limit keeps some rows.
type Limit struct {
	Rows
	Input       Scan
	Count, Skip Expr // Skip is optional
}

// Sample keeps about the given percentage of the rows.
type Sample struct {
	Rows
	Input   Scan
	Percent Expr
}

// CTE is a named query of a WITH clause. Its ID is unique within the statement.
type CTE struct {
	ID    int
	Name  string
	Query Scan
}

// With defines CTEs for its input.
type With struct {
	Rows
	CTEs  []*CTE
	Input Scan
}

// CTERef reads a CTE. Its columns match those of the CTE's query by position.
type CTERef struct {
	Rows
	CTE *CTE
}

// Recursive is the query of a recursive CTE: Step runs on the rows of the last round until it yields none.
type Recursive struct {
	Rows
	Base, Step Branch
}

// RecursiveRef reads the last round of the nearest Recursive, by position.
type RecursiveRef struct{ Rows }

// MatchRecognize finds runs of rows that fit a pattern, and yields a row for each.
type MatchRecognize struct {
	Rows
	// Input includes the window functions that the definitions use.
	Input       Scan
	PartitionBy []*Column
	Order       []SortKey
	Definitions []Definition
	Pattern     Pattern
	Longest     bool // prefer the longest match to the first by the pattern's order
	Overlap     bool // AFTER MATCH SKIP TO NEXT ROW
	Measures    []Measure
	// The measures can read these columns.
	MatchNumber, RowNumber, Classifier *Column
}

// Definition says which rows a pattern variable matches.
type Definition struct {
	Name      string
	Condition Expr
}

// Measure aggregates the rows of a match: those of one variable, or all if Variable is empty.
type Measure struct {
	Variable string
	Call     *AggregateCall
}

// PatternKind classifies a part of a row pattern.
type PatternKind uint8

// The kinds of pattern. A Sequence of no parts is the empty pattern.
const (
	Sequence PatternKind = iota
	Alternatives
	Repetition
	PatternVariable
	StartAnchor
	EndAnchor
)

// Pattern is a regular expression over rows.
type Pattern struct {
	Kind      PatternKind
	Parts     []Pattern
	Variable  string
	Min, Max  Expr // of a Repetition; Max is optional
	Reluctant bool
}
