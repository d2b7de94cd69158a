package googlesql

import (
	"slices"
	"strings"
	"testing"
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
		"FunctionCall SAFE/f", "PathExpression t/a b", "Join LEFT", "PathExpression d/log_*", "Alias t", "PathExpression u",
		"BetweenExpression NOT", "PathExpression x", "StringLiteral ab", "BinaryExpression -", "PathExpression y",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
