package rowpattern

import (
	"fmt"
	"testing"

	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

func TestFindAll(t *testing.T) {
	variable := func(name string) sqltree.Pattern {
		return sqltree.Pattern{Kind: sqltree.PatternVariable, Variable: name}
	}
	of := func(kind sqltree.PatternKind, parts ...sqltree.Pattern) sqltree.Pattern {
		return sqltree.Pattern{Kind: kind, Parts: parts}
	}
	atLeast := func(n int64, p sqltree.Pattern, reluctant bool) sqltree.Pattern {
		return sqltree.Pattern{
			Kind: sqltree.Repetition, Parts: []sqltree.Pattern{p}, Min: &sqltree.Literal{Value: value.Int(n)},
			Reluctant: reluctant,
		}
	}
	a, b := variable("a"), variable("B")
	const rows = "aaba"
	for _, c := range []struct {
		pattern          sqltree.Pattern
		longest, overlap bool
		want             string // each match's start and variables
	}{
		{pattern: of(sqltree.Sequence, atLeast(1, a, false), b), want: "[{0 [0 0 1]}]"},
		{pattern: of(sqltree.Sequence, atLeast(1, a, false), b), overlap: true, want: "[{0 [0 0 1]} {1 [0 1]}]"},
		{pattern: atLeast(1, a, true), want: "[{0 [0]} {1 [0]} {3 [0]}]"},
		{pattern: atLeast(0, a, false), want: "[{0 [0 0]} {2 []} {3 [0]}]"},
		{
			pattern: of(sqltree.Alternatives, a, of(sqltree.Sequence, a, b)), longest: true,
			want: "[{0 [0]} {1 [0 1]} {3 [0]}]",
		},
		{pattern: of(sqltree.Sequence, a, of(sqltree.EndAnchor)), want: "[{3 [0]}]"},
	} {
		program, err := Compile(c.pattern, []string{"a", "b"}, func(e sqltree.Expr) int64 {
			return int64(e.(*sqltree.Literal).Value.(value.Int))
		})
		if err != nil {
			t.Fatal(err)
		}
		matches := program.FindAll(len(rows), func(row, variable int) bool { return rows[row] == "ab"[variable] },
			c.longest, c.overlap)
		if got := fmt.Sprint(matches); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
