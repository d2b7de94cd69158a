package googlesql

import (
	"slices"
	"strings"

	"tidemark/internal/sql/sqltree"
)

// surroundings is what a step stands inside of. Its methods refuse what Google's parser accepts, and BigQuery does
// not in that place.
type surroundings struct {
	variables, labels []string
	inLoop, inHandler bool
}

// check takes a copy of s, so what the steps declare ends with them.
func (s surroundings) check(steps []sqltree.Step, mayDeclare bool) {
	for _, step := range steps {
		s.checkStep(step)
		if declare, ok := step.(*sqltree.Declare); ok {
			if !mayDeclare {
				const message = "Variable declarations are allowed only at the start of a block or script"
				panic(invalid(declare.Offset, message))
			}
			s.declare(declare.Offset, declare.Names...)
		}
		mayDeclare = mayDeclare && sqltree.IsPreamble(step)
	}
}

func (s *surroundings) declare(offset int, names ...string) {
	for _, name := range names {
		if slices.Contains(s.variables, name) {
			panic(invalid(offset, "Variable '%s' redeclaration", name))
		}
		s.variables = append(slices.Clip(s.variables), name)
	}
}

func (s surroundings) checkStep(step sqltree.Step) {
	switch step := step.(type) {
	case *sqltree.Raise:
		if !step.Message.Given() && !s.inHandler {
			panic(invalid(step.Offset, "Cannot re-raise an existing exception outside of an exception handler"))
		}
	case *sqltree.Jump:
		if step.Label != "" && !slices.Contains(s.labels, step.Label) {
			panic(invalid(step.Offset, "Cannot jump to %s: no enclosing block or loop has that label", step.Label))
		}
		if step.Label == "" && step.Kind != sqltree.Return && !s.inLoop {
			panic(invalid(step.Offset, "%s is only allowed inside a loop body", strings.ToUpper(step.Text)))
		}
	case *sqltree.Block:
		s.labels = append(slices.Clip(s.labels), step.Label)
		s.check(step.Body, true)
		s.inHandler = true
		s.check(step.Handler, false)
		return
	case *sqltree.Loop:
		s.labels, s.inLoop = append(slices.Clip(s.labels), step.Label), true
	case *sqltree.For:
		s.declare(step.Offset, step.Variable)
		s.labels, s.inLoop = append(slices.Clip(s.labels), step.Label), true
	}
	for _, body := range sqltree.Bodies(step) {
		s.check(body, false)
	}
}
