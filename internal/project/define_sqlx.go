package project

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/script"
	"tidemark/internal/project/sqlx"
)

// blockKinds says which kinds of action may have each block of SQL.
var blockKinds = map[sqlx.BlockKind]kinds{
	sqlx.PreOperations: relations, sqlx.PostOperations: relations, sqlx.IncrementalWhere: incrementals,
	sqlx.Input: tests,
}

// defineSQLX adds the action of a SQLX file.
func (c *compiler) defineSQLX(f *sqlxFile) {
	name, at, config := baseName(f.source.Path), f.source.Range(0, 0), f.config
	if b := f.Last(sqlx.Config); b != nil {
		at = b.Head
	}
	var holes goja.Value
	if f.program != nil {
		if thrown := c.js.do(func() {
			functions := script.Items(c.js.Run(f.program))
			holes = functions[1]
			if f.computedConfig {
				config = c.js.ToLiteral(c.js.Call(functions[0]), braces(f.Last(sqlx.Config)))
			}
		}); thrown != nil {
			c.fileProblems(thrown)
			c.defineRejected(name)
			return
		}
	}

	d, known := c.newDraft(graph.KindOperations, at), true
	c.reading(d, func(r *configReader) {
		if kind := config.Field("type"); kind.Kind != literal.Undefined {
			d.Kind, known = r.kind(kind, runnables|declarations|tests)
		}
		if known {
			r.configure(config, name)
		}
	})
	if known && d.Kind != graph.KindTest && inTestsFolder(f.source.Path) {
		known = false
		c.fileProblems(diag.New(at, "%s is for tests, and this has the type %q", TestsFolder, d.Kind).
			Note("fix", "move it to definitions."))
	}
	if !known {
		c.defineRejected(name)
		return
	}
	for i := range f.sections {
		c.attach(d, f.sections[i], c.sectionSnippet(f, i, holes))
	}
	c.add(d)
}

// attach gives a draft one section of its file.
func (c *compiler) attach(d *draft, s section, sql snippet) {
	var kind sqlx.BlockKind
	if s.block != nil {
		kind = s.block.Kind
		if !blockKinds[kind].has(d.Kind) {
			c.report(d, diag.New(s.block.Head, "%s does not apply to the type %q", kind, d.Kind)).
				Note("why", "it is for: %s.", strings.Join(blockKinds[kind].names(), ", "))
			return
		}
	}
	mayRepeat := kind == sqlx.PreOperations || kind == sqlx.PostOperations || d.Kind == graph.KindOperations
	if len(s.statements) > 1 && !mayRepeat {
		end := s.statements[0].Range.End
		start := end + strings.Index(d.Range.File.Text[end:], "---")
		c.report(d,
			diag.New(d.Range.File.Range(start, start+3), "only one statement may stand here, but --- starts another")).
			Note("fix", "for a comment write --. Other statements go in pre_operations or post_operations.")
	}
	switch kind {
	case sqlx.PreOperations:
		d.pre = append(d.pre, sql)
	case sqlx.PostOperations:
		d.post = append(d.post, sql)
	case sqlx.IncrementalWhere:
		d.where = sql
	case sqlx.Input:
		label, _ := targetOf(s.block.Labels)
		d.inputs = append(d.inputs, input{label, sql})
	default:
		d.query = sql
	}
}

// sectionSnippet returns the SQL of a section, with its holes filled by formulas or by the engine.
func (c *compiler) sectionSnippet(f *sqlxFile, index int, function goja.Value) snippet {
	s := f.sections[index]
	holes := s.holes()
	var tracer *sqlx.Tracer
	return func(in *scope) []diag.Text {
		var values []string
		if f.computedSQL {
			c.js.evaluate(in, func(ctx goja.Value) {
				for _, v := range script.Items(c.js.Call(function, ctx, c.js.ToValue(index))) {
					values = append(values, v.String())
				}
				if len(values) != len(holes) {
					c.js.Throw(diag.New(f.jsBlocks[0], "a js block must not return"))
				}
			})
		} else {
			for _, formula := range s.formulas {
				values = append(values, formula(in))
			}
		}
		if len(values) != len(holes) {
			return nil
		}

		if tracer == nil {
			code := slices.Clone(f.jsBlocks)
			for _, hole := range holes {
				code = append(code, hole.Code())
			}
			tracer = sqlx.NewTracer(code...)
		}
		texts := make([]diag.Text, len(s.statements))
		for i, statement := range s.statements {
			texts[i] = statement.Fill(func(n int) diag.Text {
				return in.trace(tracer, values[n], statement.Holes[n].Range)
			})
			values = values[len(statement.Holes):]
		}
		return texts
	}
}
