package project

import (
	"fmt"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/script"
	"tidemark/internal/project/source"
	"tidemark/internal/project/sqlx"
)

// sqlxFile is a SQLX file that is ready to evaluate. Most have a config of plain literals and
// holes such as ${ref("a")}, which need no engine. For the rest there is a program.
type sqlxFile struct {
	*sqlx.File
	source   *diag.File
	sections []section // the main SQL, then each block of SQL
	jsBlocks []diag.Range

	config         literal.Value
	computedConfig bool
	computedSQL    bool
	program        *script.Program // returns [config(), holes(ctx, section)]
}

// section is the main SQL of a file, or one of its blocks.
type section struct {
	block      *sqlx.Block // nil for the main SQL
	statements []sqlx.Template
	formulas   []script.Formula // one for each hole, unless the file's SQL is computed
}

func parseSQLX(content *diag.File) (*sqlxFile, diag.List) {
	scanned, problems := sqlx.Parse(content)
	if problems.HasErrors() {
		return nil, problems
	}
	f := &sqlxFile{File: scanned, source: content, sections: []section{{statements: scanned.Main}}}
	for i := range f.Blocks {
		b := &f.Blocks[i]
		switch last := f.Last(b.Kind); {
		case b.Kind == sqlx.JS:
			f.jsBlocks = append(f.jsBlocks, b.Body)
		case b.Kind != sqlx.Input && b != last:
			problems = append(problems, diag.Warn(b.Head, "this %s block has no effect", b.Kind).
				Also(last.Head, "only the last one counts"))
		case b.Kind != sqlx.Config:
			f.sections = append(f.sections, section{block: b, statements: b.Statements})
		}
	}

	f.config = literal.Value{Kind: literal.Object, Range: content.Range(0, 0)}
	if b := f.Last(sqlx.Config); b != nil {
		var isConstant bool
		f.config, isConstant = script.Constant(source.Text(braces(b)))
		f.computedConfig = !isConstant
	}
	f.computedSQL = len(f.jsBlocks) > 0 || !f.parseFormulas()
	if f.computedConfig || f.computedSQL {
		var err error
		if f.program, err = script.Compile(content.Path, f.javaScript()); err != nil {
			return nil, append(problems, diag.From(err))
		}
	}
	return f, problems
}

// braces returns a block's body with the braces around it.
func braces(b *sqlx.Block) diag.Range { return b.Body.File.Range(b.Body.Start-1, b.Body.End+1) }

func (f *sqlxFile) parseFormulas() bool {
	for i := range f.sections {
		s := &f.sections[i]
		for _, statement := range s.statements {
			for _, hole := range statement.Holes {
				formula := script.ParseFormula(holeCode(hole))
				if formula == nil {
					return false
				}
				s.formulas = append(s.formulas, formula)
			}
		}
	}
	return true
}

// holeCode returns the JavaScript of a hole. Within "…" Dataform doubles its
// backslashes; where that breaks the code, it is taken as written.
func holeCode(h sqlx.Hole) diag.Text {
	code := source.Text(h.Code())
	if text := code.String(); h.InDoubleQuotes && strings.Contains(text, `\`) && !strings.Contains(text, "`") {
		if doubled := diag.Generated(strings.ReplaceAll(text, `\`, `\\`), h.Code()); script.IsExpression(doubled) {
			return doubled
		}
	}
	return code
}

// javaScript returns the program of the file. The SQL itself stays out of it:
// the engine only works out the holes, so the rest keeps its positions.
func (f *sqlxFile) javaScript() diag.Text {
	var b diag.Builder
	b.Plain("return [() => (")
	if f.computedConfig {
		source.Append(&b, braces(f.Last(sqlx.Config)))
	} else {
		b.Plain("null")
	}
	b.Plain("), (ctx, __section) => {")
	if f.computedSQL {
		b.Plain("const {self, ref, resolve, name, when, incremental, schema, database} = ctx;")
		for _, js := range f.jsBlocks {
			source.Append(&b, js)
			b.Plain("\n")
		}
		b.Plain(";switch (__section) {")
		for i, s := range f.sections {
			b.Plain(fmt.Sprintf("case %d: return [", i))
			for _, hole := range s.holes() {
				b.Generate("`${", hole.Range)
				b.Append(holeCode(hole))
				b.Generate("}`,", hole.Range)
			}
			b.Plain("];")
		}
		b.Plain("}")
	}
	b.Plain("}]")
	return b.Text()
}

func (s section) holes() []sqlx.Hole {
	var holes []sqlx.Hole
	for _, statement := range s.statements {
		holes = append(holes, statement.Holes...)
	}
	return holes
}
