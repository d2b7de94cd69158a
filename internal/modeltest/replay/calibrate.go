package replay

import (
	"strings"
	"time"

	"tidemark/internal/datadiff"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

// calibrate builds the model from all rows at once. That shows that there is something to
// compare, and which columns, such as a time of loading, no two builds agree on.
func (p *replay) calibrate() error {
	all := p.runsAfter(p.days[len(p.days)-1])[0]
	return p.inSandbox(func(t *trial) error {
		result, err := t.play(all)
		if err != nil {
			return err
		}
		if result.Failure != nil {
			return result.Err()
		}
		if p.whole, err = t.rows(); err != nil {
			return err
		}
		if len(p.whole.Rows) == 0 {
			return diag.New(p.model.Range, "%s makes no rows from these sources, so a replay would show nothing",
				p.model.Target.Short()).
				Note("fix", "put rows that it keeps in the local warehouse, with `tidemark sample` or `tidemark load`.")
		}
		// A day later, a model with a rolling window has other rows, and every column would seem volatile.
		for _, later := range []time.Duration{day + time.Hour + time.Second, time.Second} {
			t.box.SetClock(all.clock.Add(later))
			again, err := t.refreshed()
			if err != nil {
				return err
			}
			if len(again.Rows) == len(p.whole.Rows) {
				return p.findVolatile(again)
			}
		}
		return p.unrepeatable()
	})
}

func (p *replay) findVolatile(again warehouse.Result) error {
	for _, column := range p.whole.Columns.Names() {
		alone := func(name string) bool { return name == column }
		if datadiff.Between(datadiff.Keep(p.whole, alone), datadiff.Keep(again, alone)).Found() {
			p.volatile = append(p.volatile, column)
		}
	}
	if len(p.volatile) == len(p.whole.Columns) {
		return p.unrepeatable()
	}
	if len(p.volatile) > 0 {
		p.note("not compared, since each full refresh gives other values: %s", strings.Join(p.volatile, ", "))
	}
	return nil
}

func (p *replay) unrepeatable() error {
	return diag.New(p.model.Range, "two full refreshes of %s give different rows, so there is nothing to compare with",
		p.model.Target.Short())
}
