package plan

import (
	"fmt"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
)

const snapshotDays = 30

// SnapshotName names the copy of a table after its last change, so that taking it again makes no second one.
func SnapshotName(table *catalog.Table, stateDataset string) catalog.Name {
	changed := table.Modified.UTC()
	object := fmt.Sprintf("%s__%s__%s_%06d",
		table.Name.Dataset, table.Name.Object, changed.Format("20060102_150405"), changed.Nanosecond()/1000)
	return catalog.Name{Project: table.Name.Project, Dataset: stateDataset, Object: object}
}

// Snapshot returns a step that keeps a copy of a table under a name. Made by SQL, it has the table's encryption key.
// To give it an expiry takes the right to delete snapshots, which a data editor lacks.
func Snapshot(table *catalog.Table, name catalog.Name) Script {
	create := fmt.Sprintf("CREATE SNAPSHOT TABLE IF NOT EXISTS %s CLONE %s", name.SQL(), table.Name.SQL())
	expiry := fmt.Sprintf("\nOPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL %d DAY))",
		snapshotDays)
	keep := "keep the table as it is now in " + name.String()
	lasting := Script{
		Heading: Notable(keep+", until someone with roles/bigquery.dataOwner drops that", diag.Plain(create)),
		Atomic:  true, Dataset: name.Parent(),
		Advice: "a snapshot comes before this change. Let this account create tables and snapshots in " +
			name.Parent().String() + ", or name a stateDataset in the table's location. run --literal takes none.",
	}
	expiring := lasting
	expiring.Heading = Notable(fmt.Sprintf("%s, for %d days", keep, snapshotDays), diag.Plain(create+expiry))
	expiring.IfDenied = &lasting
	return expiring
}
