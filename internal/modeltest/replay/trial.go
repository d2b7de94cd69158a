package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/datadiff"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/tableio"
)

// finding is what a history comes to.
type finding struct {
	datadiff.Drift

	failed       string // why the model failed, where its full refresh does not
	startedEmpty bool   // the first run left no rows
}

func (f finding) any() bool { return f.failed != "" || f.Found() }

func (f finding) String() string {
	if f.failed != "" {
		return "the run fails"
	}
	return f.Drift.String()
}

// unfair says why a history with invented rows proves nothing.
type unfair string

func (u unfair) Error() string { return string(u) }

// delivery is rows for one table.
type delivery struct {
	table catalog.Name
	like  *catalog.Table
	// ingested, if set, is the time by which the rows are partitioned.
	ingested time.Time
	rows     warehouse.Result
}

func deliveries(facts []fact) (list []*delivery) {
	for _, f := range facts {
		d := &delivery{table: f.source.Name, like: f.source.Table, rows: warehouse.Result{Columns: f.source.Schema}}
		if f.source.Kind == catalog.Wildcard {
			d.table.Object = f.source.prefix() + f.suffix
		} else if f.source.arrival == partition.IngestionTime {
			d.ingested = f.at
		}
		same := func(other *delivery) bool { return other.table == d.table && other.ingested.Equal(d.ingested) }
		if i := slices.IndexFunc(list, same); i >= 0 {
			d = list[i]
		} else {
			list = append(list, d)
		}
		d.rows.Rows = append(d.rows.Rows, f.row)
	}
	return list
}

// removal is the statement that takes a fact out of its source.
func removal(f *fact) string {
	conditions := []string{tableio.Everything(f.source.Table)}
	for i, column := range f.source.Schema {
		if t := column.Type; t.Elem == nil && t.Kind != schema.Struct && t.Kind != schema.JSON && f.row[i] != nil {
			conditions = append(conditions, sqltext.Ident(column.Name)+" = "+value.Literal(f.row[i], t))
		}
	}
	where := strings.TrimPrefix(strings.Join(conditions, " AND "), "TRUE AND ")
	return "DELETE " + f.source.Name.SQL() + " WHERE " + where
}

// trial is one history in its sandbox.
type trial struct {
	*replay

	box  *sandbox.Box
	made map[catalog.Name]bool
}

func (p *replay) inSandbox(do func(*trial) error) error {
	return p.sandboxes.With(p.ctx, func(box *sandbox.Box) error {
		t := &trial{p, box, map[catalog.Name]bool{}}
		for _, s := range p.sources {
			if s.Kind != catalog.Wildcard {
				if err := t.create(s.Name, s.Table); err != nil {
					return err
				}
			}
		}
		for _, d := range p.firstShards() {
			if err := t.create(d.table, d.like); err != nil {
				return err
			}
		}
		return do(t)
	})
}

// firstShards returns the oldest shard of each wildcard, with no rows. It is there from the start, since a
// wildcard that matches nothing is an error, and the rows of one such as events_intraday_*
// arrive only on the last day.
func (p *replay) firstShards() (list []*delivery) {
	for _, s := range p.sources {
		i := slices.IndexFunc(p.facts, func(f fact) bool { return f.source == s })
		if i >= 0 && s.Kind == catalog.Wildcard {
			d := deliveries(p.facts[i : i+1])[0]
			d.rows.Rows = nil
			list = append(list, d)
		}
	}
	return list
}

func (t *trial) create(name catalog.Name, like *catalog.Table) error {
	if t.made[name] {
		return nil
	}
	t.made[name] = true
	return tableio.Create(t.ctx, t.box, name, like)
}

// play delivers a round's rows and runs. It returns the model's own result; any other failure is an error.
func (t *trial) play(r round) (*commit.Result, error) {
	if r.revised != nil {
		if _, err := tableio.Exec(t.ctx, t.box, removal(r.revised)); err != nil {
			return nil, err
		}
	}
	for _, d := range deliveries(r.facts) {
		t.box.SetClock(r.clock)
		if !d.ingested.IsZero() {
			t.box.SetClock(d.ingested)
		}
		if err := t.create(d.table, d.like); err != nil {
			return nil, err
		}
		if err := tableio.Append(t.ctx, t.box, d.table, d.rows); err != nil {
			return nil, fmt.Errorf("cannot load the rows of %s: %w", d.table, err)
		}
	}
	t.box.SetClock(r.clock)
	chain, err := t.compiled()
	if err != nil {
		return nil, err
	}
	report, err := t.box.Try(t.ctx, sandbox.Run{Unasserted: true}, chain...)
	if err != nil {
		return nil, err
	}
	for _, result := range report.Results {
		if result.Failure != nil && (result.Unsupported || result.Action.Target != t.model.Target) {
			return nil, result.Err()
		}
	}
	return report.Results[len(chain)-1], nil
}

// compiled returns the chain as it compiles at the sandbox's time. It leaves out documentation, which changes no row.
func (t *trial) compiled() ([]*graph.Action, error) {
	p, err := t.box.Project(t.ctx)
	if err != nil {
		return nil, err
	}
	chain := make([]*graph.Action, len(t.chain))
	for i, a := range t.chain {
		now := p.Graph.Lookup(a.Target)
		if now == nil {
			return nil, diag.New(a.Range, "%s cannot be replayed, because its name depends on the clock",
				a.Target.Short())
		}
		bare := *now
		bare.Description, bare.Columns, chain[i] = "", nil, &bare
	}
	return chain, nil
}

func (t *trial) rows() (warehouse.Result, error) {
	rows, err := tableio.Read(t.ctx, t.box, t.sandboxes.NameOf(t.model))
	return t.steady(rows), err
}

func (t *trial) steady(rows warehouse.Result) warehouse.Result {
	return datadiff.Keep(rows, func(name string) bool { return !slices.Contains(t.volatile, name) })
}

func (t *trial) refreshed() (warehouse.Result, error) {
	chain, err := t.compiled()
	if err != nil {
		return warehouse.Result{}, err
	}
	rows, err := t.box.Refreshed(t.ctx, chain[len(chain)-1])
	return t.steady(rows), err
}

// try plays a history, and compares the model's table with its full refresh over the same inputs.
func (p *replay) try(h history) (found finding, err error) {
	last := h[len(h)-1]
	var got, want warehouse.Result
	err = p.inSandbox(func(t *trial) (err error) {
		for i, r := range h {
			result, err := t.play(r)
			if err != nil {
				return err
			}
			if written, _ := result.Written(); i == 0 {
				found.startedEmpty = written.Inserted == 0
			}
			if result.Failure != nil {
				found.failed = result.Failure.Error()
				break
			}
		}
		if found.failed == "" {
			if got, err = t.rows(); err != nil {
				return err
			}
		}
		want, err = t.refreshed()
		return err
	})
	_, inProject := errors.AsType[*diag.Diagnostic](err)
	switch {
	case last.invented && inProject && !errors.Is(err, errors.ErrUnsupported):
		return found, unfair("the project refuses the invented row: " + diag.From(err).Message)
	case err != nil:
		return found, err
	case last.invented && p.repeatsKey(want):
		return found, unfair("with the invented row, even a full refresh repeats a key")
	// Any model keeps what a source has taken back. Only a key that is there twice is the fault of the MERGE.
	case found.failed == "" && (last.revised == nil || p.repeatsKey(got)):
		found.Drift = datadiff.Between(got, want)
	}
	return found, nil
}

func (p *replay) repeatsKey(rows warehouse.Result) bool {
	inc := p.model.Table.Incremental
	if inc == nil || len(inc.UniqueKey) == 0 {
		return false
	}
	return datadiff.Repeats(datadiff.Keep(rows, func(name string) bool {
		return slices.ContainsFunc(inc.UniqueKey, func(key string) bool {
			column, _, _ := strings.Cut(key, ".")
			return strings.EqualFold(strings.Trim(column, "`"), name)
		})
	}))
}
