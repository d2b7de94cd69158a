package archive

import (
	"maps"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

// expiries returns the options by which a table expires, each as NULL. The table may be nil.
func expiries(table *catalog.Table) plan.TableOptions {
	options := plan.TableOptions{}
	if table != nil && !table.Expires.IsZero() {
		options[plan.TableExpiry] = "NULL"
	}
	if table != nil && table.PartitionExpiry != 0 {
		options[plan.PartitionExpiry] = "NULL"
	}
	return options
}

func expiryWarnings(action *graph.Action, expiries plan.TableOptions) diag.List {
	if len(expiries) == 0 {
		return nil
	}
	name := plan.Name(action.Target)
	return diag.List{diag.Warn(action.Range,
		"%s is set to expire, whole or by partitions, so BigQuery will delete archived rows", name).
		Note("fix", "unless that is meant, run %s", expiries.Clear(name))}
}

// liftExpiry takes off the archive an expiry that it got from its dataset. It warns of one that someone has set.
func (u *update) liftExpiry() {
	own, inherited := expiries(u.Table), plan.TableOptions{}
	if own[plan.TableExpiry] != "" && u.Dataset.TableExpiry > 0 &&
		u.Table.Expires.Sub(u.Table.Created) < u.Dataset.TableExpiry+time.Minute {
		inherited[plan.TableExpiry] = "NULL"
	}
	if own[plan.PartitionExpiry] != "" &&
		(u.Table.PartitionExpiry == u.Dataset.PartitionExpiry || u.Table.PartitionExpiry == plan.Ages) {
		inherited[plan.PartitionExpiry] = "NULL"
		clear(u.record.Sources) // the sources may still have what it has lost
	}
	if len(inherited) > 0 {
		// The record goes first, since the next run could no longer tell that rows may be missing.
		step := plan.Transaction(u.Ledger, u.record.String(), diag.Text{}, diag.Text{}, inherited.Clear(u.Name()))
		step.Purpose, step.Notable = "take off the expiry that it had from its dataset", true
		u.Steps = append(u.Steps, step)
	}
	maps.DeleteFunc(own, func(name, _ string) bool { return inherited[name] != "" })
	u.Warnings = append(u.Warnings, expiryWarnings(u.Action, own)...)
}
