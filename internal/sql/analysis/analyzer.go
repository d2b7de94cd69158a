package analysis

import (
	"tidemark/internal/bq/catalog"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
)

// Analyzer types scripts in an environment, which it leaves as it is.
type Analyzer struct{ Env Env }

// Script implements sqltree.Analyzer.
func (a Analyzer) Script(text string) (*sqltree.Script, error) {
	a.Env.Catalog = a.Env.Catalog.Branch()
	return a.Env.Script(text)
}

// View implements sqltree.Analyzer.
func (a Analyzer) View(view *catalog.Table) (*sqltree.Script, error) {
	return Env{Catalog: a.Env.Catalog, Project: view.Name.Project}.Script(view.Query)
}

// Syntax implements sqltree.Analyzer.
func (Analyzer) Syntax(text string) (*sqltree.Syntax, error) { return googlesql.ParseSyntax(text) }
