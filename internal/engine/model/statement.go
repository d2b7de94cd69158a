package model

import (
	"iter"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/outline"
	"tidemark/internal/sql/sqltree"
)

// steps yields all the steps of a script. It accepts any text, and leaves judging it to the warehouse.
func steps(sql diag.Text) iter.Seq[sqltree.Step] {
	return sqltree.Steps(outline.Parse(sql.String()).Steps)
}

// textOf returns a fragment of a script with its source map.
func textOf(sql diag.Text, f sqltree.Fragment) diag.Text { return sql.Slice(f.Offset, f.Span().End) }

func locate(sql diag.Text, step sqltree.Step) diag.Range {
	return sql.Locate(step.Span().Start, step.Span().End)
}

// Atomic reports whether a failure of a user's script is sure to have changed nothing, which makes
// it safe to try again: it commits at most once, in its last statement.
func Atomic(sql diag.Text) bool { return new(progress).commitsLast(outline.Parse(sql.String()).Steps) }

// progress is how far a script has come with its changes.
type progress struct {
	begun     *sqltree.Transaction // the one that is sure to be open
	committed bool
}

func (p *progress) commitsLast(steps []sqltree.Step) bool {
	for _, step := range steps {
		if p.committed || sqltree.IsOpaque(step) {
			return false
		}
		switch step := step.(type) {
		case *sqltree.Loop, *sqltree.For:
			return false
		case *sqltree.SQL:
			p.committed = p.begun == nil && step.Effect != sqltree.Reads && !step.CreatesTemporary()
		case *sqltree.Transaction:
			p.begun, p.committed = nil, step.Action == sqltree.Commit
			if step.Action == sqltree.Begin {
				p.begun = step
			}
		}
		for _, body := range sqltree.Bodies(step) {
			before := p.begun
			if !p.commitsLast(body) {
				return false
			}
			if p.begun != before { // in a branch that may not be taken
				p.begun = nil
			}
		}
	}
	return true
}

// AtomicAround is Atomic for a script that has one atomic write between two parts.
func AtomicAround(before, after diag.Text) bool {
	return Atomic(build.Script(before, diag.Plain("INSERT"), after))
}

// Closing returns the statements that end what a script leaves open.
func Closing(sql diag.Text) diag.Text {
	return build.Script(diag.Plain(strings.Join(outline.Parse(sql.String()).Closing(), ";\n")))
}

// MayDelete reports whether a script has a statement that can take rows out of a table, or hides one that can.
func MayDelete(sql diag.Text) bool {
	return slices.ContainsFunc(slices.Collect(steps(sql)), func(step sqltree.Step) bool {
		statement, ok := step.(*sqltree.SQL)
		return ok && statement.Effect == sqltree.Mutates || sqltree.IsOpaque(step)
	})
}
