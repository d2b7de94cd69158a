package googlesql

import (
	"slices"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

func (u *unit) matchRecognize(n *gs.ResolvedMatchRecognizeScan, rows sqltree.Rows) sqltree.Scan {
	input := u.scan(must(n.InputScan()))
	if calls := u.windowCalls(must(n.AnalyticFunctionGroupList())); len(calls) > 0 {
		output := slices.Concat(input.Columns(),
			mapped(calls, func(c *sqltree.WindowCall) *sqltree.Column { return c.Column }))
		input = &sqltree.Window{Rows: sqltree.Rows{Source: rows.Source, Output: output}, Input: input, Calls: calls}
	}
	match := &sqltree.MatchRecognize{
		Rows: rows, Input: input, PartitionBy: u.partitionBy(must(n.PartitionBy())),
		Order:   u.windowOrder(must(n.OrderBy())),
		Pattern: u.pattern(must(n.Pattern())),
		Overlap: must(n.AfterMatchSkipMode()) == gs.ResolvedMatchRecognizeScanEnums_AfterMatchSkipModeNextRow,
		Definitions: mapped(must(n.PatternVariableDefinitionList()),
			func(d *gs.ResolvedMatchRecognizeVariableDefinition) sqltree.Definition {
				return sqltree.Definition{Name: must(d.Name()), Condition: u.expr(must(d.Predicate()))}
			}),
		MatchNumber: u.column(must(n.MatchNumberColumn())), RowNumber: u.column(must(n.MatchRowNumberColumn())),
		Classifier: u.column(must(n.ClassifierColumn())),
	}
	for _, option := range u.options(must(n.OptionList())) { // use_longest_match is the only one
		constant, ok := option.Value.(*sqltree.Literal)
		if !ok || constant.Value == nil {
			panic(unsupported(rows.At.Start, "an option of MATCH_RECOGNIZE that is not TRUE or FALSE"))
		}
		match.Longest = constant.Value == value.Bool(true)
	}
	for _, group := range must(n.MeasureGroupList()) {
		variable := ""
		if ref := must(group.PatternVariableRef()); ref != nil {
			variable = must(ref.Name())
		}
		for _, call := range mapped(must(group.AggregateList()), u.aggregateCall) {
			match.Measures = append(match.Measures, sqltree.Measure{Variable: variable, Call: call})
		}
	}
	return match
}

func (u *unit) pattern(node gs.ResolvedMatchRecognizePatternExprNode) sqltree.Pattern {
	switch n := node.(type) {
	case *gs.ResolvedMatchRecognizePatternVariableRef:
		return sqltree.Pattern{Kind: sqltree.PatternVariable, Variable: must(n.Name())}
	case *gs.ResolvedMatchRecognizePatternAnchor:
		if must(n.Mode()) == gs.ResolvedMatchRecognizePatternAnchorEnums_ModeStart {
			return sqltree.Pattern{Kind: sqltree.StartAnchor}
		}
		return sqltree.Pattern{Kind: sqltree.EndAnchor}
	case *gs.ResolvedMatchRecognizePatternOperation:
		kind := sqltree.Alternatives
		if must(n.OpType()) == gs.ResolvedMatchRecognizePatternOperationEnums_MatchRecognizePatternOperationTypeConcat {
			kind = sqltree.Sequence
		}
		return sqltree.Pattern{Kind: kind, Parts: mapped(must(n.OperandList()), u.pattern)}
	case *gs.ResolvedMatchRecognizePatternQuantification:
		return sqltree.Pattern{
			Kind: sqltree.Repetition, Parts: []sqltree.Pattern{u.pattern(must(n.Operand()))},
			Min: u.expr(must(n.LowerBound())), Max: u.expr(must(n.UpperBound())), Reluctant: must(n.IsReluctant()),
		}
	}
	return sqltree.Pattern{Kind: sqltree.Sequence}
}
