package check

import (
	"errors"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
)

// script is the SQL of one job, analyzed.
type script struct {
	sqltree.Script
	checker *checker
	tables  *analysis.Catalog
	text    diag.Text
	home    diag.Range // stands for the text that has no place in a file

	action      *graph.Action // nil for a plain file
	incremental bool          // the text is that of an incremental run
	twin        *script       // the other of an incremental model's two texts
	jobs        []*script     // those of the same run of the action, this one included

	unparsed     *sqltree.Fault
	reads        []read
	transactions transactions
	parsed       *sqltree.Syntax // made on demand
}

func (c *checker) analyze(s script, tables *analysis.Catalog) *script {
	s.checker, s.tables = c, tables
	analyzed, err := c.env(tables).Script(s.text.String())
	if fault, failed := errors.AsType[*sqltree.Fault](err); failed {
		s.unparsed = fault
		s.count(fault, fault.Offset)
		return &s
	}
	s.Script, s.transactions = *analyzed, followTransactions(analyzed.Steps)
	for _, part := range s.Parts {
		if part.SQL.Given() {
			s.count(part.Fault, part.SQL.Offset)
			s.reads = append(s.reads, s.readsOf(part)...)
		}
	}
	return &s
}

func (s *script) count(fault *sqltree.Fault, start int) {
	report := &s.checker.report
	report.Statements++
	if fault != nil && !fault.Certain {
		report.Unchecked = append(report.Unchecked, Unchecked{
			s.locate(s.token(max(fault.Offset, start))), fault.Message,
		})
	}
}

// locate returns the place in the user's files of a span of the script.
func (s *script) locate(at sqltree.Span) diag.Range {
	if r := s.text.Locate(at.Start, at.End); !r.IsZero() {
		return r
	}
	return s.home
}

// token returns the span of the token that starts at an offset.
func (s *script) token(offset int) sqltree.Span {
	offset = min(offset, s.text.Len())
	for t := range sqltext.Tokens(s.text.String()[offset:]) {
		return sqltree.Span{Start: offset, End: offset + len(t.Text)}
	}
	return sqltree.Span{Start: offset, End: offset}
}

// generated reports whether the planner wrote a part, around whatever of the user's it holds.
func (s *script) generated(part *sqltree.Part) bool { return s.planned(part.Step) }

func (s *script) planned(step sqltree.Step) bool {
	start := step.Span().Start
	return s.text.Locate(start, start+1).IsZero()
}

// syntax returns the parse tree of a part. It returns nil for a part with no SQL.
func (s *script) syntax(part *sqltree.Part) *sqltree.Syntax {
	if !part.SQL.Given() {
		return nil
	}
	if s.parsed == nil {
		s.parsed, _ = googlesql.ParseSyntax(s.text.String()) // the script has parsed before
	}
	return s.parsed.Find(part.SQL.Span())
}

// effect returns what a part's statement does. An expression only reads.
func effect(part *sqltree.Part) sqltree.Effect {
	if sql, ok := part.Step.(*sqltree.SQL); ok {
		return sql.Effect
	}
	return sqltree.Reads
}

func isDML(part *sqltree.Part) bool {
	return effect(part) == sqltree.Appends || effect(part) == sqltree.Mutates
}

func isPermanent(name catalog.Name) bool { return name.Dataset != "" }

// starts reports whether a part is a statement that starts with one of the keywords.
func starts(part *sqltree.Part, keywords ...string) bool {
	sql, ok := part.Step.(*sqltree.SQL)
	return ok && slices.Contains(keywords, sql.Verb)
}

// write is a statement that adds rows to a permanent table.
type write struct {
	part   *sqltree.Part
	syntax *sqltree.Syntax // an InsertStatement or a MergeStatement
	source *sqltree.Syntax // its query, or the table that it merges; nil for VALUES
}

func (s *script) writes() []write {
	var writes []write
	for _, part := range s.Parts {
		if !isPermanent(part.Target) || !starts(part, "INSERT", "MERGE") {
			continue
		}
		n := s.syntax(part)
		source := n.Child("Query", "TableSubquery", "TablePathExpression")
		if n.Is("InsertStatement") && s.generated(part) { // the planner's SELECT only puts the columns in order
			source = source.Child("Select").Child("FromClause").At(0)
		}
		if n.Is("InsertStatement") || n.Child("MergeWhenClauseList").Has("InsertValuesRow") {
			writes = append(writes, write{part, n, source})
		}
	}
	return writes
}

// temporaries returns the queries of the temporary tables that are made before a part, by lower-case name.
func (s *script) temporaries(before *sqltree.Part) queries {
	found := queries{}
	for _, part := range s.Parts[:slices.Index(s.Parts, before)] {
		name := strings.ToLower(part.Target.Object)
		switch {
		case name == "" || isPermanent(part.Target):
		case starts(part, "CREATE"):
			found[name] = s.syntax(part).Child("Query")
		default: // changed since
			delete(found, name)
		}
	}
	return found
}

// sources returns the query of a write, and those of the temporary tables that it draws on.
func (s *script) sources(w write) []*sqltree.Syntax {
	found, temporaries := []*sqltree.Syntax{w.source}, s.temporaries(w.part)
	for i := 0; i < len(found); i++ {
		for n := range found[i].All() {
			if name := tableKey(n); temporaries[name] != nil {
				found = append(found, temporaries[name])
				delete(temporaries, name)
			}
		}
	}
	return found
}

// names reports whether a FROM item names a table.
func names(item *sqltree.Syntax, table catalog.Name, part *sqltree.Part) bool {
	path := item.Child("PathExpression")
	if !item.Is("TablePathExpression") || path == nil {
		return false
	}
	name, err := part.TableName(path.Path)
	return err == nil && name == table
}

// expand returns the nodes of an expression, and those of the values of the variables that it reads.
// complete is false if one of those values is not known.
func (s *script) expand(e *sqltree.Syntax, part *sqltree.Part) (nodes []*sqltree.Syntax, complete bool) {
	seen, complete := map[*sqltree.Part]bool{}, true
	var add func(*sqltree.Syntax, *sqltree.Part)
	add = func(e *sqltree.Syntax, part *sqltree.Part) {
		for n := range e.All() {
			nodes = append(nodes, n)
			switch v := variable(n, part); {
			case v == nil || seen[v.Value]:
			case v.Value == nil:
				complete = false
			default:
				seen[v.Value] = true
				add(s.syntax(v.Value), v.Value)
			}
		}
	}
	add(e, part)
	return nodes, complete
}

// mayRead reports whether an expression, or a variable in it, may draw on a table.
func (s *script) mayRead(e *sqltree.Syntax, table catalog.Name, part *sqltree.Part) bool {
	nodes, complete := s.expand(e, part)
	return !complete || slices.ContainsFunc(nodes, func(n *sqltree.Syntax) bool { return names(n, table, part) })
}
