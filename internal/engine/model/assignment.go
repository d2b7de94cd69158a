package model

import (
	"errors"
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/sqltree"
)

// ParseAssignment reads NAME=EXPR.
func ParseAssignment(text string) (plan.Assignment, error) {
	name, expression, _ := strings.Cut(text, "=")
	code := sqltext.Code(expression)
	if strings.TrimSpace(name) == "" || len(code) == 0 {
		return plan.Assignment{}, errors.New(`want NAME=EXPR, such as "since=DATE '2024-01-01'"`)
	}
	if slices.ContainsFunc(code, func(t sqltext.Token) bool { return t.Is(";") || t.Unclosed }) {
		return plan.Assignment{}, errors.New("want one SQL expression after the equals sign, with its quotes closed")
	}
	source := diag.NewFile("--set", text).Range(len(name)+1, len(text))
	return plan.Assignment{Name: strings.TrimSpace(name), Expression: build.Inline(diag.Copied(source))}, nil
}

// Variables lists the variables that an action's pre-operations declare, in either pass.
func Variables(action *graph.Action) []string {
	if action.Table == nil {
		return nil
	}
	pieces := action.Table.Full.Pre
	if inc := action.Table.Incremental; inc != nil {
		pieces = slices.Concat(pieces, inc.Pre)
	}
	var names []string
	for step := range steps(build.Script(pieces...)) {
		if d, ok := step.(*sqltree.Declare); ok {
			names = append(names, d.Names...)
		}
	}
	return names
}

// declaration is DECLARE names [type] [DEFAULT value].
type declaration struct {
	names       []string
	kind, value diag.Text
}

func declarationOf(sql diag.Text, s *sqltree.Declare) declaration {
	return declaration{s.Names, textOf(sql, s.Type), textOf(sql, s.Default)}
}

func (d declaration) sql() diag.Text {
	sql := build.Format("DECLARE %s", build.ColumnList(d.names, "%s"))
	if !d.kind.IsBlank() {
		sql = build.Format("%s %s", sql, d.kind)
	}
	if !d.value.IsBlank() {
		sql = build.Format("%s DEFAULT %s", sql, d.value)
	}
	return sql
}

// assign returns the declaration with the assignments made, or false if none concerns it.
// A variable that shares its DECLARE with others gets one of its own.
func (d declaration) assign(set []plan.Assignment) (diag.Text, bool) {
	var parts []diag.Text
	for _, a := range slices.Backward(set) {
		if i := slices.IndexFunc(d.names, func(name string) bool { return strings.EqualFold(name, a.Name) }); i >= 0 {
			parts = append(parts, declaration{d.names[i : i+1], d.kind, a.Expression}.sql())
			d.names = slices.Concat(d.names[:i], d.names[i+1:])
		}
	}
	if len(parts) == 0 {
		return diag.Text{}, false
	}
	if len(d.names) > 0 {
		parts = append(parts, d.sql())
	}
	return build.Bare(build.Script(parts...)), true
}

// PreOperations joins pre-operations into one script, with the assignments made.
func PreOperations(pieces []diag.Text, set []plan.Assignment) diag.Text {
	sql := build.Script(pieces...)
	if len(set) == 0 {
		return sql
	}
	for _, step := range slices.Backward(slices.Collect(steps(sql))) {
		if s, ok := step.(*sqltree.Declare); ok {
			if assigned, ok := declarationOf(sql, s).assign(set); ok {
				sql = build.Splice(sql, s.Offset, s.Span().End, assigned)
			}
		}
	}
	return sql
}

// Undone warns of each assignment that pre-operations go on to undo.
func Undone(sql diag.Text, set []plan.Assignment) (warnings diag.List) {
	for _, a := range set {
		for step := range steps(sql) {
			if s, ok := step.(*sqltree.Set); ok && build.HasName(s.Names, a.Name) {
				warnings = append(warnings, diag.Warn(locate(sql, s),
					"--set replaces the default of %s, but this statement sets it again", a.Name))
			}
		}
	}
	return warnings
}
