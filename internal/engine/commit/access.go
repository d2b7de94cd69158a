package commit

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// stateDatasets holds those that a command has looked at. A dataset takes only five changes in ten seconds,
// so its actions create or close one in turn.
type stateDatasets struct {
	mu    sync.Mutex
	known map[catalog.Name]*catalog.Dataset
}

// stateDataset returns one in the location of the action's table, and creates it if need be.
func (t *task) stateDataset(ctx context.Context, name catalog.Name) (_ catalog.Dataset, err error) {
	t.states.mu.Lock()
	defer t.states.mu.Unlock()
	dataset, known := t.states.known[name]
	if !known {
		if dataset, err = t.Warehouse.Dataset(ctx, name); warehouse.Is(err, warehouse.NotFound) {
			if err = t.Warehouse.CreatePrivate(ctx, name, t.Dataset.Location); err == nil {
				dataset, err = t.Warehouse.Dataset(ctx, name)
			}
		}
		if err != nil {
			return catalog.Dataset{}, err
		}
		if t.states.known == nil {
			t.states.known = map[catalog.Name]*catalog.Dataset{}
		}
		t.states.known[name] = dataset
	}
	if !strings.EqualFold(dataset.Location, t.Dataset.Location) {
		err = fmt.Errorf("%s is in %s, and the table in %s: %w",
			dataset.Name, dataset.Location, t.Dataset.Location, ledger.ErrElsewhere)
	}
	return *dataset, err
}

// closeState takes off the state dataset the groups that cannot read the dataset of the action's table.
// One that was created with no access list is open to the project's viewers and editors.
func (t *task) closeState(ctx context.Context, name catalog.Name) error {
	if _, err := t.stateDataset(ctx, name); err != nil {
		return plan.Noted(err, "note", "Snapshots and ledgers are kept in "+name.String()+".")
	}
	t.states.mu.Lock()
	defer t.states.mu.Unlock()
	dataset := t.states.known[name]
	reads := func(group string) bool { return slices.Contains(t.Dataset.OpenTo, group) }
	outsiders := slices.DeleteFunc(slices.Clone(dataset.OpenTo), reads)
	if len(outsiders) == 0 {
		return nil
	}
	groups := strings.Join(outsiders, " and ")
	if err := t.Warehouse.CloseTo(ctx, name, outsiders); err != nil {
		return plan.Noted(
			fmt.Errorf("%s is open to %s, who cannot read %s, and could not be closed: %w",
				name, groups, t.Dataset.Name, err),
			"fix", "have its owner take "+groups+" off its access list, or name another stateDataset.")
	}
	dataset.OpenTo = slices.DeleteFunc(slices.Clone(dataset.OpenTo), func(group string) bool { return !reads(group) })
	t.warn(diag.Warn(t.Action.Range, "%s is now closed to %s, who cannot read %s", name, groups, t.Dataset.Name).
		Note("why", "It holds snapshots of tables."))
	return nil
}

// errProtected asks for a new decision, now that the table's grants are known.
var errProtected = errors.New("the table has grants of its own")

var createsRowPolicy = regexp.MustCompile(`(?im)^\s*CREATE\s+(OR\s+REPLACE\s+)?ROW\s+ACCESS\s+POLICY\b`)

// protect comes before a plan that replaces the table by a copy, which has neither its grants nor its row policies.
// Grants are given again. A policy cannot be without showing all rows for a moment, so only the model may do that.
func (t *task) protect(ctx context.Context, p *plan.Plan) error {
	table := t.result.Before
	if p.Aside.Object == "" || table == nil || !table.Kind.Writable() || t.protection != nil || t.Mode == PlanOnly {
		return nil
	}
	found, err := t.Warehouse.Protection(ctx, table)
	if err != nil {
		return plan.Noted(err, "why", "A table is replaced only once its grants and row access policies are known.")
	}
	restated := slices.ContainsFunc(p.Steps, func(step plan.Step) bool {
		return createsRowPolicy.MatchString(step.Head().SQL.String())
	})
	lost := ""
	switch {
	case found.RowPolicies && !restated:
		lost = "row access policies"
	case slices.ContainsFunc(found.Grants, func(g catalog.Grant) bool { return g.Conditional }):
		lost = "grants that have conditions"
	case len(found.Grants) > 0:
		t.protection = &found
		return errProtected
	default:
		return nil
	}
	return diag.New(t.Action.Range, "%s has %s, which replacing it would remove", table.Name, lost).
		Note("note", "Nothing was written.").
		Note("fix", "keep their definitions, take away its readers' access to the table, and drop them. "+
			"Run this again, and put them back before the access.")
}
