package plan

import (
	"errors"
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

// Assignment replaces the default of a variable that pre-operations declare.
type Assignment struct {
	Name       string
	Expression diag.Text
}

// ParseAssignment reads NAME=EXPR.
func ParseAssignment(text string) (Assignment, error) {
	name, expression, _ := strings.Cut(text, "=")
	code := sqltext.Code(expression)
	if strings.TrimSpace(name) == "" || len(code) == 0 {
		return Assignment{}, errors.New(`want NAME=EXPR, such as "since=DATE '2024-01-01'"`)
	}
	if slices.ContainsFunc(code, func(t sqltext.Token) bool { return t.Is(";") || t.Unclosed }) {
		return Assignment{}, errors.New("want one SQL expression after the equals sign, with its quotes closed")
	}
	source := diag.NewFile("--set", text).Range(len(name)+1, len(text))
	return Assignment{Name: strings.TrimSpace(name), Expression: inline(diag.Copied(source))}, nil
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
	for _, piece := range pieces {
		for _, s := range statements(piece) {
			if d, ok := parseDeclaration(piece, s); ok {
				names = append(names, d.names...)
			}
		}
	}
	return names
}

// declaration is DECLARE names [type] [DEFAULT value].
type declaration struct {
	names       []string
	kind, value diag.Text
}

func parseDeclaration(sql diag.Text, s statement) (d declaration, ok bool) {
	if !s.is("DECLARE") {
		return d, false
	}
	i := 1
	for ; ; i += 2 {
		if identifier(s.at(i)) == "" {
			return d, false
		}
		d.names = append(d.names, identifier(s.at(i)))
		if !s.at(i + 1).Is(",") {
			break
		}
	}
	typeEnd := s.end()
	if at := s.find("DEFAULT"); at > i {
		typeEnd = s.tokens[at].Offset
		d.value = sql.Slice(s.tokens[at].End(), s.end()).TrimSpace()
	}
	d.kind = inline(sql.Slice(s.tokens[i].End(), typeEnd))
	return d, true
}

func (d declaration) sql() diag.Text {
	sql := format("DECLARE %s", columnList(d.names, "%s"))
	if !d.kind.IsBlank() {
		sql = format("%s %s", sql, d.kind)
	}
	if !d.value.IsBlank() {
		sql = format("%s DEFAULT %s", sql, d.value)
	}
	return sql
}

// assign returns the declaration with the assignments made, or false if none concerns it.
// A variable that shares its DECLARE with others gets one of its own.
func (d declaration) assign(set []Assignment) (diag.Text, bool) {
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
	return bare(script(parts...)), true
}

// preOperations joins pre-operations into one script, with the assignments made.
func preOperations(pieces []diag.Text, set []Assignment) diag.Text {
	sql := script(pieces...)
	if len(set) == 0 {
		return sql
	}
	for _, s := range slices.Backward(statements(sql)) {
		if d, ok := parseDeclaration(sql, s); ok {
			if assigned, ok := d.assign(set); ok {
				sql = splice(sql, s.start(), s.end(), assigned)
			}
		}
	}
	return sql
}

// pre is preOperations, with a warning for each assignment that the script goes on to undo.
func (p *planner) pre(pieces []diag.Text) diag.Text {
	sql := preOperations(pieces, p.options.Set)
	for _, a := range p.options.Set {
		for _, s := range statements(sql) {
			if s.is("SET") && slices.ContainsFunc(s.tokens[:max(s.find("="), 0)], func(t sqltext.Token) bool {
				return strings.EqualFold(identifier(t), a.Name)
			}) {
				p.Warnings = append(p.Warnings, diag.Warn(sql.Locate(s.start(), s.end()),
					"--set replaces the default of %s, but this statement sets it again", a.Name))
			}
		}
	}
	return sql
}
