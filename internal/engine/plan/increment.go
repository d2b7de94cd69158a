package plan

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/sqltree"
)

// increment plans the adding of new rows to an existing table.
func (p *planner) increment() error {
	inc := p.action.Table.Incremental
	if p.options.FullRefresh {
		p.warn(fmt.Sprintf("%s is protected, so --full-refresh does not rebuild it", p.target), "to rebuild it, take out protected: true.")
	}
	if change := p.layoutChange(); change != "" {
		p.warn(fmt.Sprintf("the config of %s is not in effect: %s", p.target, change),
			"an incremental run keeps the table's layout; --full-refresh rebuilds it, unless it is protected.")
	}
	fit, err := p.followSchema()
	if err != nil {
		return err
	}

	var purpose string
	switch {
	case inc.Strategy == graph.StrategyInsertOverwrite:
		p.Method, p.Reason = Overwrite, "the table exists, and its incrementalStrategy is insert_overwrite"
		purpose = "replace the partitions that have new rows"
	case len(inc.UniqueKey) > 0:
		p.Method, p.Reason = Merge, "the table exists, and has the uniqueKey "+strings.Join(inc.UniqueKey, ", ")
		purpose = "update the rows that match, and insert the others"
	default:
		p.Method, p.Reason = Append, "the table exists, and has no uniqueKey"
		purpose = "insert the new rows"
	}
	w := newWriter(p, fit)
	if p.Method != Append {
		if w.filter, err = w.configuredFilter(); err != nil {
			return err
		}
	}
	if len(w.reordered) > 0 {
		purpose += ", with the fields of " + strings.Join(w.reordered, " and ") + " matched by name"
	}
	ready := len(p.Steps) == 0
	p.write(purpose, inc.Script, w.rows, ready, w.statements()...)
	if !p.options.Literal && p.state.Analyzer != nil {
		w.rewrite(&p.Steps[len(p.Steps)-1], ready)
	}
	return nil
}

// newRows is the query of an incremental run.
func newRows(inc *graph.Incremental) diag.Text {
	if !hasCode(inc.Where) {
		return bare(inc.Query)
	}
	return format("SELECT * FROM (\n%s\n) AS subquery\nWHERE %s", bare(inc.Query), bare(inc.Where))
}

// writer writes the DML of an incremental run. Values go to columns by name.
type writer struct {
	*planner

	inc          *graph.Incremental
	rows, filter diag.Text
	reordered    []string // the columns whose STRUCT values are rebuilt in rows
	columns      []string
	dest, source string // the aliases in a MERGE
}

func newWriter(p *planner, fit *Fit) writer {
	inc := p.action.Table.Incremental
	w := writer{planner: p, inc: inc, rows: newRows(inc), columns: fit.Columns(), dest: "DATAFORM_DEST", source: "DATAFORM_SOURCE"}
	if !p.options.Literal {
		w.rows, w.reordered = fit.rows(w.rows)
	}
	// Up to Dataform 3.0.61 the aliases were T and S, and filters written then may name them.
	filters := sqltext.Code(inc.UpdatePartitionFilter + "\n" + strings.Join(inc.Predicates, "\n"))
	if qualifies(filters, "T", "S") && !qualifies(filters, w.dest, w.source) {
		w.dest, w.source = "T", "S"
	}
	return w
}

// qualifies reports whether one of the aliases starts a dotted name in code.
func qualifies(code []sqltext.Token, aliases ...string) bool {
	for i := 1; i < len(code); i++ {
		starts := code[i].Is(".") && (i == 1 || !code[i-2].Is("."))
		if starts && containsFold(aliases, identifier(code[i-1])) {
			return true
		}
	}
	return false
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (w writer) statements() []diag.Text {
	switch w.Method {
	case Overwrite:
		return w.overwrite()
	case Merge:
		return []diag.Text{w.merge(format("(\n%s\n)", w.rows), w.filter)}
	}
	list := columnList(w.columns, "%s")
	return []diag.Text{format("INSERT INTO %s (%s)\nSELECT %s FROM (\n%s\n) AS insertions", w.self(), list, list, w.rows)}
}

func (w writer) merge(using, filter diag.Text) diag.Text {
	return format("MERGE %s AS %s\nUSING %s AS %s\nON %s%s\nWHEN MATCHED THEN\n  UPDATE SET %s\n%s",
		w.self(), diag.Plain(w.dest), using, diag.Plain(w.source), w.keysMatch(), filter,
		columnList(w.columns, "%s = "+w.source+".%s"), w.insertClause())
}

func (w writer) keysMatch() diag.Text {
	keys := make([]string, len(w.inc.UniqueKey))
	for i, key := range w.inc.UniqueKey { // SQL, not names: a key may be a nested field
		keys[i] = w.dest + "." + key + " = " + w.source + "." + key
	}
	return w.configured(strings.Join(keys, " AND "))
}

func (w writer) overwrite() []diag.Text {
	staged, key := diag.Plain("tidemark_new_rows"), inline(w.configured(w.action.Table.PartitionBy))
	return []diag.Text{
		format("CREATE OR REPLACE TEMP TABLE %s AS\n%s", staged, w.rows),
		format("BEGIN\nDECLARE tidemark_partitions DEFAULT (ARRAY(SELECT DISTINCT %s FROM %s WHERE %s IS NOT NULL))",
			key, staged, key),
		format("MERGE %s AS %s\nUSING %s AS %s\nON FALSE\n"+
			"WHEN NOT MATCHED BY SOURCE AND %s IN UNNEST(tidemark_partitions)%s THEN\n  DELETE\n%s",
			w.self(), diag.Plain(w.dest), staged, diag.Plain(w.source), key, w.filter, w.insertClause()),
		diag.Plain("END"),
		format("DROP TABLE IF EXISTS %s", staged),
	}
}

func (w writer) insertClause() diag.Text {
	return format("WHEN NOT MATCHED THEN\n  INSERT (%s) VALUES (%s)",
		columnList(w.columns, "%s"), columnList(w.columns, w.source+".%s"))
}

// configuredFilter returns the conditions that limit which of the table's rows a MERGE looks at, each after an AND.
func (w writer) configuredFilter() (diag.Text, error) {
	var b diag.Builder
	if text := w.inc.UpdatePartitionFilter; hasCode(diag.Plain(text)) {
		// Dataform pastes the filter after the alias and a dot, with no parentheses. Its meaning is kept.
		if first := sqltext.Code(text)[0]; w.state.Table.Schema.Index(identifier(first)) < 0 && !isPseudocolumn(first) {
			return diag.Text{}, w.errorf("updatePartitionFilter must start with a column of %s, not with %q", w.target, first.Text).
				Note("why", "Dataform writes %q in front of it.", w.dest+".").
				Note("fix", "start with the bare column, or use incrementalPredicates and write %s before each column.", w.dest+".")
		}
		b.Append(format("\n  AND "+w.dest+".%s", inline(w.configured(text))))
	}
	for _, predicate := range w.inc.Predicates {
		if condition := inline(w.configured(predicate)); !condition.IsBlank() {
			b.Append(format("\n  AND (%s)", condition))
		}
	}
	return b.Text(), nil
}

func isPseudocolumn(t sqltext.Token) bool {
	return t.Is(partition.IngestionTime) || t.Is(sqltree.PartitionDate)
}
