package sqlx

import (
	"fmt"
	"strings"
	"testing"

	"tidemark/internal/diag"
)

// outline shows a file on one line: holes in ⟦⟧, statements apart by ¦, blocks after the main SQL.
func outline(text string) string {
	f, problems := Parse(diag.NewFile("f", text))
	if problems.HasErrors() {
		return problems.Errors().Error()
	}
	join := func(statements []Template) string {
		var parts []string
		for _, t := range statements {
			parts = append(parts,
				t.Fill(func(i int) diag.Text { return diag.Plain("⟦" + t.Holes[i].Code().Text() + "⟧") }).String())
		}
		return strings.Join(parts, "¦")
	}
	var out strings.Builder
	out.WriteString(join(f.Main))
	for _, b := range f.Blocks {
		body := b.Body.Text()
		if b.Statements != nil {
			body = join(b.Statements)
		}
		fmt.Fprintf(&out, "<%s%s>%s", b.Kind, strings.Join(b.Labels, "."), body)
	}
	return out.String()
}

var scanCases = []struct{ name, text, want string }{
	{"blocks anywhere", "a config {x} b js {y} c", "a  b  c<config>x<js>y"},
	{"opener needs one space", "config{x} js  {y}", "config{x} js  {y}"},
	{"opener needs no boundary", "objs {y}", "ob<js>y"},
	{"inert openers", "'js {' /* js { */ -- js {", "'js {' /* js { */ -- js {"},
	{"input labels", "input \"a-1\",\n \"b\" {x} input \"a.b\" {y}", ` input "a.b" {y}<inputa-1.b>x`},
	{"SQL block ends at the first brace", "pre_operations {{ '}' -- }\n} }", " }<pre_operations>{ '}' -- }\n"},
	{
		"holes in strings", `'${a}' "${b}" '''${c}''' """${d}""" ` + "`${e}`",
		`'⟦a⟧' "⟦b⟧" '''⟦c⟧''' """⟦d⟧""" ` + "`⟦e⟧`",
	},
	{"holes in comments", "-- ${a}\n/* ${b} */ # ${c}", "-- ${a}\n/* ${b} */ # ⟦c⟧"},
	{"backslashes in SQL", `r'\d\\' \${a} 'it\'s -- ${b}'`, `r'\d\\' \⟦a⟧ 'it\'s -- ⟦b⟧'`},
	{
		"backslashes in comments", "-- \\d \\x41 \\u{1F41D} \\users \\1 \\\nnext\n/* \\\\ */",
		"-- d A 🐝 \\users \\1 next\n/* \\ */",
	},
	{
		"braces in JavaScript", "${ {a: '}\\n'}.a + `}${\"}\"}\\`` /* } */ + /[}/]/.source // }\n}!",
		"⟦ {a: '}\\n'}.a + `}${\"}\"}\\`` /* } */ + /[}/]/.source // }\n⟧!",
	},
	{"division", "${a / 2} ${(b) / 2} ${c++ / 2} ${d / 2}", "⟦a / 2⟧ ⟦(b) / 2⟧ ⟦c++ / 2⟧ ⟦d / 2⟧"},
	{"separators", "a --- \nb\n---\n---", "a¦\nb\n¦\n¦"},
	{"not separators", "----\n--- a\n-- b ---\n'\n---\n'", "----\n--- a\n-- b ---\n'\n---\n'"},
	{"line endings", diag.BOM + "a\r\n---\r\nb\rc", "a\n¦\nb\nc"},
	{"unclosed string and comment", "/* ${a} 'b js {}", "/* ⟦a⟧ 'b js {}"},
	{"unclosed hole", "a\n ${ {b}", "f:2:2: this ${ is never closed"},
	{"unclosed block", "js { {}", "f:1:1: this js block is never closed"},
	{"unclosed template", "js { `a }", "f:1:6: this template literal is never closed"},
	{"too deep", strings.Repeat("${`", 500), "f:1:603: template literals nest more than 200 deep"},
}

func TestParse(t *testing.T) {
	for _, c := range scanCases {
		if got := outline(c.text); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

// FuzzParse checks that any input is scanned, that text said to be verbatim is
// so, and that neither a byte order mark nor CRLF changes the result.
func FuzzParse(f *testing.F) {
	for _, c := range scanCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := diag.NewFile("f", text)
		parsed, problems := Parse(file)
		if err := (diag.Printer{}).Print(&strings.Builder{}, problems...); err != nil {
			t.Fatal(err)
		}
		for _, template := range parsed.Main {
			if len(template.Pieces) != len(template.Holes)+1 {
				t.Fatalf("%d pieces around %d holes", len(template.Pieces), len(template.Holes))
			}
			for _, piece := range template.Pieces {
				at, ok := piece.Verbatim(0, piece.Len())
				if ok && !strings.ContainsAny(at.Text(), "\\\r\uFFFD") && at.Text() != piece.String() {
					t.Fatalf("%q is said to be a copy of %q", piece, at.Text())
				}
			}
		}
		whole := file.Range(0, len(text))
		if traced := NewTracer(whole).Trace(text, whole); traced.String() != text {
			t.Fatalf("tracing changed the text to %q", traced)
		}
		if !strings.ContainsAny(text, "\r"+diag.BOM) {
			lf, crlf := outline(text), outline(diag.BOM+strings.ReplaceAll(text, "\n", "\r\n"))
			if strings.ReplaceAll(lf, "\r", "") != strings.ReplaceAll(crlf, "\r", "") {
				t.Fatalf("with LF %q, with CRLF %q", lf, crlf)
			}
		}
	})
}
