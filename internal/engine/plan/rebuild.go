package plan

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

// rebuild plans a table or view that is made anew from its whole query.
func (p *planner) rebuild() error {
	old, kind := p.state.Table, p.wantedKind()
	p.Method = Replace
	switch {
	case old == nil:
		p.Method, p.Reason = Create, fmt.Sprintf("the %s does not exist yet", noun(kind))
	case noun(old.Kind) != noun(kind):
		p.Reason = fmt.Sprintf("a %s stands where a %s is wanted", noun(old.Kind), noun(kind))
		p.swap(kind)
		return nil
	case old.Kind != catalog.View && !p.options.Literal && p.layoutChange() != "":
		if kind == catalog.BaseTable && !p.options.FullRefresh {
			return p.errorf("%s cannot be replaced: %s", p.target, p.layoutChange()).
				Note("why", "BigQuery changes these only by dropping the table, and readers see the gap.").
				Note("fix", "run this action with --full-refresh. A snapshot is taken first.")
		}
		p.Reason = p.layoutChange()
		p.swap(kind)
		return nil
	case p.action.Kind == graph.KindIncremental:
		p.Reason = "--full-refresh asks for it"
	default:
		p.Reason = fmt.Sprintf("a %s is replaced on every run", noun(kind))
	}
	full := p.action.Table.Full
	p.write("build the "+noun(kind), full, full.Query, p.state.Dataset != nil, p.create(kind, p.target, full.Query))
	return nil
}

// swap plans a rebuild that CREATE OR REPLACE cannot do alone. The new query is tried
// under another name, so that the old table is dropped only once its successor is known to work.
func (p *planner) swap(kind catalog.Kind) {
	old, full := p.state.Table, p.action.Table.Full
	purpose := fmt.Sprintf("build the %s and drop the old %s", noun(kind), noun(old.Kind))
	if p.options.Literal {
		p.write(purpose, full, full.Query, false, drop(old.Kind, p.target), p.create(kind, p.target, full.Query))
		return
	}
	if old.Kind.Writable() {
		p.snapshot()
	}
	trial := TrialName(p.target)
	statements := []diag.Text{drop(kind, trial), p.create(kind, trial, full.Query)}
	if kind == catalog.BaseTable {
		rename := fmt.Sprintf("ALTER TABLE %s RENAME TO %s", trial.SQL(), catalog.Name{Object: p.target.Object}.SQL())
		statements = append(statements, drop(old.Kind, p.target), diag.Plain(rename))
	} else {
		statements = append(statements, drop(kind, trial), drop(old.Kind, p.target), p.create(kind, p.target, full.Query))
	}
	p.write(purpose, full, full.Query, false, statements...)
}

// TrialName is the name under which a table's successor is built, if it cannot be replaced in place.
func TrialName(name catalog.Name) catalog.Name {
	name.Object += "__tidemark_new"
	return name
}

// write adds the step that holds the user's script, with the given statements between its
// pre- and post-operations.
func (p *planner) write(purpose string, user graph.Script, query diag.Text, ready bool, statements ...diag.Text) {
	p.Steps = append(p.Steps, p.step(purpose, p.pre(user.Pre), user.Post, query, ready, statements...))
}

// step joins a script. If a dry run could not get through the statements, because it has not made
// what they need, it is given the pre-operations and the query.
func (p *planner) step(purpose string, pre diag.Text, post []diag.Text, query diag.Text, ready bool, statements ...diag.Text) Step {
	sql := script(slices.Concat([]diag.Text{pre}, statements, post)...)
	step := Step{Purpose: purpose, SQL: sql, Trial: sql}
	if !ready {
		if p.wantedKind() == catalog.View {
			query = noRows(query)
		}
		step.Trial = script(pre, query, closing(pre))
		step.PartialTrial = p.Method == Merge || p.Method == Overwrite || slices.ContainsFunc(post, hasCode)
	}
	return step
}

func (p *planner) wantedKind() catalog.Kind {
	switch {
	case p.action.Kind != graph.KindView:
		return catalog.BaseTable
	case p.action.Table.Materialized:
		return catalog.MaterializedView
	}
	return catalog.View
}

// create writes the statement that builds the action's table or view under the given name.
func (p *planner) create(kind catalog.Kind, name catalog.Name, query diag.Text) diag.Text {
	return p.define("CREATE OR REPLACE "+strings.ToUpper(noun(kind))+" "+name.SQL(), query)
}

// define completes the head of a CREATE statement with the action's layout, its options and a query.
func (p *planner) define(head string, query diag.Text) diag.Text {
	t := p.action.Table
	var b diag.Builder
	b.Plain(head)
	var options []string
	if t.PartitionBy != "" {
		b.Append(format("\nPARTITION BY %s", p.configured(t.PartitionBy)))
		if t.PartitionExpirationDays > 0 {
			options = append(options, fmt.Sprintf("partition_expiration_days = %d", t.PartitionExpirationDays))
		}
		if t.RequirePartitionFilter {
			options = append(options, "require_partition_filter = TRUE")
		}
	}
	if len(t.ClusterBy) > 0 {
		b.Append(format("\nCLUSTER BY %s", p.configured(strings.Join(t.ClusterBy, ", "))))
	}
	for _, option := range t.AdditionalOptions {
		options = append(options, option.Key+" = "+inline(diag.Plain(option.Value)).String())
	}
	if len(options) > 0 {
		b.Append(format("\nOPTIONS (%s)", p.configured(strings.Join(options, ", "))))
	}
	b.Append(format("\nAS\n%s", bare(query)))
	return b.Text()
}

func drop(kind catalog.Kind, name catalog.Name) diag.Text {
	return diag.Plain("DROP " + strings.ToUpper(noun(kind)) + " IF EXISTS " + name.SQL())
}

// noun names a kind as DDL does.
func noun(kind catalog.Kind) string {
	if kind.Writable() {
		return "table"
	}
	return strings.ToLower(string(kind))
}
