package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

// snapshots keeps a table of a target in the state dataset.
func (e *exam) snapshots(ctx context.Context, target, state *site) []Check {
	lasting := passed(Datasets, target.Name.String(), "allows snapshots")
	expiring := passed(Datasets, lasting.Subject, "allows snapshots that expire")
	needed := func(c Check) []Check {
		if !target.Kept {
			c = c.bearable("only a new partitioning or clustering needs one")
		}
		return []Check{c}
	}
	switch {
	case state.place.Dataset == "":
		return []Check{lasting.is(NotTried, "the state dataset cannot be written")}
	case state.location != "" && target.location != "" && !strings.EqualFold(state.location, target.location):
		lasting.Message = fmt.Sprintf("It is in %s, and %s in %s.", target.location, state.Name, state.location)
		return needed(lasting.is(Failed, "the state dataset lies in another location").
			fixedBy("set stateDataset in tidemark.yaml to a dataset in " + target.location))
	}
	base := e.scratch.bench(target.place).reserve(catalog.BaseTable, "base")
	if err := e.w.exec(ctx, "CREATE TABLE "+base.SQL()+" OPTIONS ("+expiry+") AS SELECT 1 AS n"); err != nil {
		return needed(lasting.after(err, writing(createTables, target.Name)))
	}
	kept := e.scratch.bench(state.place)
	create := "CREATE SNAPSHOT TABLE " + kept.reserve(catalog.Snapshot, "snapshot").SQL() + " CLONE " + base.SQL()
	err := e.w.exec(ctx, create+" OPTIONS ("+expiry+")")
	expiring = expiring.after(err, writing(createSnapshots, target.Name))
	if err == nil {
		return []Check{lasting, expiring}
	} else if expiring.Permission != deleteSnapshots {
		return needed(lasting.after(err, writing(createSnapshots, target.Name)))
	}
	_, err = e.w.Run(ctx, warehouse.Job{SQL: create, DryRun: true})
	if lasting = lasting.after(err, writing(createSnapshots, target.Name)); err == nil {
		lasting.Note = "by a dry run, since this account could not drop one"
	}
	expiring.Fix += " and on " + state.Name.String()
	return append(needed(lasting), expiring.bearable(
		"snapshots stay until someone drops them, and a script that deletes outside a transaction gets none"))
}

// exposure compares who reads a target with who would read its snapshots. A run closes the state dataset to the
// others, but to try that would change it. A dataset that a run creates is either open to all or private.
func exposure(target, state *site) []Check {
	if target.missing || state.missing || state.place.Dataset == "" {
		return nil
	}
	c := passed(Datasets, target.Name.String(), "shows its snapshots to no more of the project's groups")
	outsiders := slices.DeleteFunc(slices.Clone(state.openTo), func(group string) bool {
		return slices.Contains(target.openTo, group)
	})
	if len(outsiders) > 0 {
		groups := strings.Join(outsiders, " and ")
		c.Permission, c.Role = updateDatasets, dataOwner
		c = c.is(Warning, "the state dataset is open to "+groups+"; a run takes no snapshot unless it can close that").
			fixedBy(fmt.Sprintf("take %s off the access list of %s, or grant %s on it", groups, state.Name, dataOwner))
	}
	return []Check{c}
}
