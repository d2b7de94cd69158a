package jsvm

import (
	"strings"
	"testing"
)

// many repeats a piece of code more often than the limit allows levels.
func many(code string) string { return strings.Repeat(code, MaxDepth+1) }

func TestDeepCodeIsRefused(t *testing.T) {
	half := strings.Repeat("+1", MaxDepth/2)
	for name, code := range map[string]string{
		"operators":        "1" + many(" + 1"),
		"over lines":       "a" + many(" +\n a"),
		"divisions":        "1" + many(" / 2"),
		"open brackets":    many("("),
		"calls":            "f" + many("(1, 2)"),
		"members":          "a" + many("\n.b"),
		"keywords":         many("typeof\n") + "a",
		"else if":          many("if (a) b(); else ") + "c()",
		"arrows":           many("a => ") + "1",
		"templates":        many("`${"),
		"in a template":    "`a${b}${1" + many("+1") + "}`",
		"after a regexp":   "/['`]/.test(1" + many("+1") + ")",
		"chains in chains": "((1" + half + ")" + half + ")" + half,
		"groups":           "x = /" + many("(") + many(")") + "/",
	} {
		if checkDepth(code) == nil {
			t.Errorf("%s: not refused", name)
		}
	}
}

func TestLongCodeIsAccepted(t *testing.T) {
	for name, code := range map[string]string{
		"statements":    many("a = b.c(1);"),
		"no semicolons": many("declare({name: 'a'}) // why\n"),
		"functions":     many("function f() { return 1 }\n"),
		"a list":        "[" + many("{a: -1},") + "]",
		"a string":      "'" + many(`(\'+`) + "'",
		"a comment":     "/*" + many("(") + "*/",
		"a template":    "`" + many("(${a + 1}\\`") + "`",
		"a regexp":      "x = /" + many(`\(`) + "/",
	} {
		if err := checkDepth(code); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzCheckDepth(f *testing.F) {
	f.Add("if (a) `x${/[/]/}` // c\n else 'b\\")
	f.Fuzz(func(t *testing.T, code string) {
		if err := checkDepth(many(" ") + code); err != nil && len(code) < MaxDepth {
			t.Errorf("short code is refused: %v", err)
		}
	})
}
