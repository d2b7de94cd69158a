package dataform

import (
	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
)

// planner is a plan in the making.
type planner struct {
	plan.Plan
	Observation

	target   catalog.Name
	fallback catalog.Name // the snapshot that is kept if the script fails; may be zero
}

func (o Observation) decide() (*planner, error) {
	p := &planner{Observation: o, target: o.Name()}
	switch action := o.Action; {
	case action.Disabled:
		p.Method, p.Reason = plan.Disabled, "its config says disabled: true"
	case action.Operation != nil:
		p.operation()
	case action.Assertion != nil:
		p.assertion()
	default:
		return p, p.table()
	}
	return p, nil
}

func (p *planner) operation() {
	p.Method, p.Reason = plan.Operate, "operations run as written, one job for each part"
	for _, query := range p.Action.Operation.Queries {
		if build.HasCode(query) {
			p.add(asWritten("run the operation", query.TrimSpace()))
		}
	}
}

func asWritten(purpose string, sql diag.Text) plan.Script {
	return plan.Script{
		Heading: plan.Heading{Purpose: purpose, SQL: sql}, Trial: plan.Trial{SQL: sql}, Atomic: model.Atomic(sql),
	}
}

func (p *planner) assertion() {
	query := build.Bare(p.Action.Assertion.Query)
	view := plan.Script{Atomic: true, Heading: plan.Heading{
		Purpose: "keep the query as a view, for looking into a failure",
		SQL:     build.Format("CREATE OR REPLACE VIEW %s AS\n%s", p.self(), query),
	}}
	if p.Settled {
		p.Method, p.Reason = plan.Keep, "its table's rows are checked before they are committed"
		p.add(view)
		return
	}
	p.Method, p.Reason = plan.Check, "the assertion fails if its query returns a row"
	view.Trial.SQL = query
	count := plan.Heading{Purpose: "count its rows", SQL: build.Format("SELECT COUNT(*) FROM %s", p.self())}
	p.add(view, plan.Count{Heading: count})
}

func (p *planner) table() error {
	if err := model.CheckReplaceable(p.Action, p.Table); err != nil {
		return err
	}
	write := p.rebuild
	if isIncremental(p.Subject) {
		write = p.increment
	}
	if err := write(); err != nil {
		return err
	}
	p.add(model.Document(p.Action)...)
	return nil
}

// userScript is the pre- and post-operations of one pass, and its query.
type userScript struct{ pre, query, post diag.Text }

// user applies --set to the operations of a pass.
func (p *planner) user(script graph.Script, query diag.Text) userScript {
	pre := model.PreOperations(script.Pre, p.Options.Set)
	p.Warnings = append(p.Warnings, model.Undone(pre, p.Options.Set)...)
	return userScript{pre, query, build.Script(script.Post...)}
}

// step puts statements between the user's operations. If a dry run could not get through them,
// because it has not made what they need, it is given the pre-operations and the query.
func (p *planner) step(purpose string, user userScript, ready bool, statements ...diag.Text) plan.Script {
	step := asWritten(purpose, build.Script(user.pre, build.Script(statements...), user.post))
	if !ready {
		step.Trial = p.queryTrial(user)
	}
	return step
}

func (p *planner) queryTrial(user userScript) plan.Trial {
	if model.Kind(p.Action) == catalog.View {
		user.query = build.NoRows(user.query)
	}
	return plan.Trial{
		SQL:     build.Script(user.pre, user.query, model.Closing(user.pre)),
		Partial: p.Method == plan.Merge || p.Method == plan.Overwrite || build.HasCode(user.post),
	}
}

func (p *planner) add(steps ...plan.Step) { p.Steps = append(p.Steps, steps...) }

// self is the quoted name of the action's table.
func (p *planner) self() diag.Text { return diag.Plain(p.target.SQL()) }

func (p *planner) configured(text string) diag.Text { return model.Configured(p.Action, text) }

func (p *planner) errorf(format string, args ...any) *diag.Diagnostic {
	return diag.New(p.Action.Range, format, args...)
}

func (p *planner) warn(message, fix string) {
	p.Warnings = append(p.Warnings, diag.Warn(p.Action.Range, "%s", message).Note("fix", "%s", fix))
}
