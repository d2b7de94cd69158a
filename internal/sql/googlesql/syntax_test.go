package googlesql

import (
	"slices"
	"strings"
	"testing"

	"tidemark/internal/sql/sqltree"
)

func TestParseSyntax(t *testing.T) {
	tree, err := ParseSyntax("SELECT SAFE.f(t . `a b`) FROM d.log_* t LEFT JOIN u ON x NOT BETWEEN 'a\\x62' AND y - 1")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for n := range tree.All() {
		if n.Path != nil || n.Detail != "" {
			got = append(got, n.Kind+" "+strings.Join(n.Path, "/")+n.Detail)
		}
	}
	want := []string{
		"FunctionCall SAFE/f", "PathExpression t/a b", "Join LEFT", "PathExpression d/log_*", "Alias t",
		"PathExpression u",
		"BetweenExpression NOT", "PathExpression x", "StringLiteral ab", "BinaryExpression -", "PathExpression y",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Package outline finds the steps by tokens alone. Its users look up their SQL in Google's tree, by its place.
func TestStepsStandWhereTheParserHasThem(t *testing.T) {
	const script = `
		DECLARE a, b DEFAULT ((1 + 2));
		SET a = (1) + (2); SET a = ((1, 2)); SET a = ((SELECT 1)); SET a = (((SELECT 1) + 1));
		SET a = ((SELECT 1) UNION ALL (SELECT 2)); SET a = (WITH(x AS 1, x));
		l: WHILE (do) DO @{hint = 1} DELETE t WHERE TRUE; (SELECT 1); END WHILE l;
		CREATE PROCEDURE p() BEGIN SELECT 1; END`
	steps, err := Parse(script)
	tree, treeErr := ParseSyntax(script)
	if err != nil || treeErr != nil || len(steps) != len(tree.Children) {
		t.Fatalf("got %d steps, %v, %v", len(steps), err, treeErr)
	}
	for step := range sqltree.Steps(steps) {
		pieces := []sqltree.Fragment{step.Source()}
		switch step := step.(type) {
		case *sqltree.Declare:
			pieces = append(pieces, step.Default)
		case *sqltree.Set:
			pieces = append(pieces, step.Value)
		case *sqltree.Loop:
			pieces = append(pieces, step.While)
		}
		for _, piece := range pieces {
			if tree.Find(piece.Span()) == nil {
				t.Errorf("the parser has no node for %q", piece.Text)
			}
		}
	}
}
