package endtoend

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/repair"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

const twoDays = `CREATE SCHEMA raw; CREATE SCHEMA mart;
	CREATE TABLE raw.log PARTITION BY d AS SELECT DATE '2024-01-01' + n AS d, n FROM UNNEST([1, 2]) AS n;`

var martT = catalog.Name{Project: "demo", Dataset: "mart", Object: "t"}

func dailyTable(query string) *graph.Action {
	return &graph.Action{
		Kind: graph.KindTable, Target: graph.Target{Project: "demo", Dataset: "mart", Name: "t"},
		Table: &graph.Table{Full: graph.Script{Query: diag.Plain(query)}, PartitionBy: "d"},
	}
}

func (w workshop) describe(name catalog.Name) *catalog.Table {
	w.t.Helper()
	table, err := w.c.Table(w.t.Context(), name)
	if err != nil {
		w.t.Fatal(err)
	}
	return table
}

func (w workshop) builds(action *graph.Action) *commit.Result {
	w.t.Helper()
	result := w.run(action, commit.Execute, plan.Options{})
	if result.Cause != nil {
		w.t.Fatal(result.Cause)
	}
	return result
}

func (w workshop) snapshots() []*catalog.Table {
	w.t.Helper()
	snapshots, err := repair.Snapshots(w.t.Context(), w.c, catalog.Name{Project: "demo", Dataset: "tidemark"})
	if err != nil {
		w.t.Fatal(err)
	}
	return snapshots
}

// replacements are the ways in which mart.t is replaced by a copy, once it has been built and has a snapshot.
var replacements = map[string]func(workshop) error{
	"a window built aside": func(w workshop) error {
		return w.windowed().run(dailyTable("FROM raw.log"), commit.Execute, plan.Options{FullRefresh: true}).Cause
	},
	"another layout": func(w workshop) error {
		action := dailyTable("FROM raw.log")
		action.Table.ClusterBy = []string{"n"}
		return w.run(action, commit.Execute, plan.Options{FullRefresh: true}).Cause
	},
	"realign": func(w workshop) error {
		table := w.describe(martT)
		aligned := slices.Clone(table.Schema)
		slices.Reverse(aligned)
		realign := repair.Realignment{Table: table, Aligned: aligned}
		return w.runner(commit.Execute).Apply(w.t.Context(), dailyTable(""), realign).Cause
	},
	"restore": func(w workshop) error {
		restore := repair.Restoration{Snapshot: w.snapshots()[0]}
		return w.runner(commit.Execute).Apply(w.t.Context(), restore.Action(), restore).Cause
	},
}

const keyedTable = twoDays + `CREATE SCHEMA tidemark;
	CREATE TABLE mart.t PARTITION BY d OPTIONS (kms_key_name = 'k') AS FROM raw.log;
	CREATE SNAPSHOT TABLE tidemark.old CLONE mart.t;`

// guarded is a warehouse with access lists. It takes GRANT statements out of a script, and notes them.
type guarded struct {
	warehouse.Warehouse

	protection catalog.Protection
	openTo     map[string][]string // by dataset
	closing    error
	granted    []string
}

func (g *guarded) Protection(context.Context, *catalog.Table) (catalog.Protection, error) {
	return g.protection, nil
}

func (g *guarded) Dataset(ctx context.Context, name catalog.Name) (*catalog.Dataset, error) {
	dataset, err := g.Warehouse.Dataset(ctx, name)
	if err == nil {
		dataset.OpenTo = g.openTo[name.Dataset]
	}
	return dataset, err
}

func (g *guarded) CloseTo(_ context.Context, name catalog.Name, groups []string) error {
	g.granted = append(g.granted, fmt.Sprint("close ", name.Dataset, " to ", groups))
	return g.closing
}

var grant = regexp.MustCompile(`(?m)^(GRANT|CREATE ROW) .*;$`)

func (g *guarded) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	g.granted = append(g.granted, grant.FindAllString(job.SQL, -1)...)
	job.SQL = grant.ReplaceAllString(job.SQL, "")
	return g.Warehouse.Run(ctx, job)
}

func TestAReplacedTableKeepsItsKeyAndGrantsOrStays(t *testing.T) {
	t.Parallel()
	for name, replace := range replacements {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, keyedTable)
			before, front := w.describe(martT), &guarded{Warehouse: w.c}
			front.protection.RowPolicies = []string{"p"}
			err := replace(w.on(front))
			if err == nil || !strings.Contains(err.Error(), "row access policies") ||
				w.describe(martT).ETag != before.ETag {
				t.Errorf("with a row policy: %v", err)
			}
			front.protection = catalog.Protection{Grants: []catalog.Grant{{Role: "roles/r", Members: []string{"m"}}}}
			if err := replace(w.on(front)); err != nil {
				t.Fatal(err)
			}
			const want = "GRANT `roles/r` ON TABLE `demo.mart.t` TO \"m\";"
			if len(front.granted) != 2 || front.granted[1] != want {
				t.Errorf("granted: %q", front.granted)
			}
			for _, table := range append(w.snapshots(), w.describe(martT)) {
				if table.Key != "k" {
					t.Errorf("%s has the key %q", table.Name, table.Key)
				}
			}
		})
	}
}

func TestAWindowThatFallsBackKeepsItsKeyAndPoliciesOrStays(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, keyedTable+"CREATE SCHEMA _in; CREATE TABLE _in.log COPY raw.log").windowed()
	front := &guarded{Warehouse: w.c, protection: catalog.Protection{RowPolicies: []string{"p"}}}
	for post, stays := range map[string]bool{
		"SELECT 1 /* CREATE ROW ACCESS POLICY p ON mart.t FILTER USING (TRUE) */": true,
		"CREATE ROW ACCESS POLICY other ON mart.t FILTER USING (TRUE)":            true,
		"CREATE ROW ACCESS POLICY p ON mart.other FILTER USING (TRUE)":            true,
		"CREATE ROW ACCESS POLICY p ON `demo.mart.t` FILTER USING (TRUE)":         false,
	} {
		action := dailyTable("FROM _in.log")
		action.Table.Full.Post = []diag.Text{diag.Plain(post)}
		before := w.describe(martT)
		err := w.on(front).run(action, commit.Execute, plan.Options{}).Cause
		after := w.describe(martT)
		if (err != nil) != stays || (after.ETag == before.ETag) != stays || after.Key != "k" {
			t.Errorf("%s: %v, with the key %q", post, err, after.Key)
		}
	}
}

func TestRepairsTakeNoExpiryFromTheDataset(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"realign", "restore"} {
		w := newWorkshop(t, keyedTable+
			"ALTER SCHEMA mart SET OPTIONS (default_partition_expiration_days = 1, default_table_expiration_days = 1)")
		if err := replacements[name](w); err != nil {
			t.Fatal(err)
		}
		if table := w.describe(martT); table.PartitionExpiry != 0 || !table.Expires.IsZero() {
			t.Errorf("after %s it expires: %v, %v", name, table.PartitionExpiry, table.Expires)
		}
		w.expect("SELECT n FROM mart.t", "[1]", "[2]")
	}
}

func TestNoSnapshotGoesWhereOutsidersRead(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, keyedTable)
	front := &guarded{
		Warehouse: w.c, closing: warehouse.Errorf(warehouse.AccessDenied, "not its owner"),
		openTo: map[string][]string{"tidemark": {"projectReaders", "projectWriters"}, "mart": {"projectWriters"}},
	}
	realign := replacements["realign"]
	if err := realign(w.on(front)); err == nil || !strings.Contains(err.Error(), "is open to projectReaders,") ||
		len(w.snapshots()) != 1 {
		t.Errorf("if it cannot be closed: %v", err)
	}
	front.closing, front.granted = nil, nil
	if err := realign(w.on(front)); err != nil ||
		!slices.Equal(front.granted, []string{"close tidemark to [projectReaders]"}) {
		t.Errorf("%q, %v", front.granted, err)
	}
}

// An account may be able to read rows and yet not list them, or the reverse.
func TestWhatCannotBeFollowedIsRebuiltUnlessHistoryIsKept(t *testing.T) {
	t.Parallel()
	denied := warehouse.Errorf(warehouse.AccessDenied, "denied")
	for name, c := range map[string]struct {
		job    string // what the jobs that do not run contain
		answer error
	}{
		"PARTITIONS is denied": {"INFORMATION_SCHEMA.PARTITIONS", denied},
		"PARTITIONS is empty":  {"INFORMATION_SCHEMA.PARTITIONS", nil},
		"an authorized view":   {"raw.log", denied},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, twoDays+"CREATE VIEW raw.shown AS SELECT * FROM raw.log").windowed()
			action := dailyTable("SELECT * FROM raw.shown")
			limited := w.through(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
				if strings.Contains(job.SQL, c.job) {
					return warehouse.Stats{}, c.answer
				}
				return w.c.Run(ctx, job)
			})
			w.builds(action)
			w.rows("INSERT raw.log VALUES ('2024-01-02', 3)")
			w.settings.Window.KeepHistory = true
			if limited.run(action, commit.Execute, plan.Options{}).Cause == nil {
				t.Error("a table that keeps its history was rebuilt")
			}
			w.expect("SELECT n FROM mart.t", "[1]", "[2]")
			w.settings.Window.KeepHistory = false
			if result := limited.builds(action); len(result.Warnings) != 1 {
				t.Errorf("warnings: %v", result.Warnings)
			}
			w.expect("SELECT n FROM mart.t", "[1]", "[2]", "[3]")
		})
	}
}

func TestStagedRowsHaveTheTablesKeyOrAreNotStaged(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, keyedTable)
	action := merging("FROM raw.log")
	if sql := scriptOf(w.builds(action)); strings.Contains(sql, "TEMP TABLE") {
		t.Errorf("a merge:\n%s", sql)
	}
	action.Table.Incremental.Strategy = graph.StrategyInsertOverwrite
	if sql := scriptOf(w.builds(action)); !strings.Contains(sql, "tidemark_new_rows\nOPTIONS (kms_key_name = \"k\")") {
		t.Errorf("an overwrite:\n%s", sql)
	}
}

func TestSnapshotsAreFoundInAHiddenDataset(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, twoDays+`CREATE SCHEMA _state; CREATE TABLE _state.ledger (n INT64);
		CREATE SNAPSHOT TABLE _state.old CLONE raw.log`)
	found, err := repair.Snapshots(t.Context(), w.c, catalog.Name{Project: "demo", Dataset: "_state"})
	if err != nil || len(found) != 1 {
		t.Errorf("found %v, %v", found, err)
	}
}
