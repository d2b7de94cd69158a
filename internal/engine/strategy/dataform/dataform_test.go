package dataform

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/golden"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
)

// world starts as an incremental table with the columns day and n, which exists and whose query still fits it.
type world struct {
	action  *graph.Action
	table   *graph.Table
	inc     *graph.Incremental
	state   Observation
	options plan.Options
}

func newWorld() *world {
	inc := &graph.Incremental{Script: graph.Script{Query: diag.Plain("\nSELECT day, n FROM fresh\n")}}
	table := &graph.Table{Full: graph.Script{Query: diag.Plain("\nSELECT day, n FROM everything\n")}, Incremental: inc}
	target := graph.Target{Project: "p", Dataset: "d", Name: "t"}
	return &world{
		action: &graph.Action{Kind: graph.KindIncremental, Target: target, Table: table},
		table:  table, inc: inc,
		state: Observation{Subject: strategy.Subject{
			Dataset: &catalog.Dataset{Location: "EU"},
			Table: &catalog.Table{
				Name: plan.Name(target), Kind: catalog.BaseTable, Schema: columns("day DATE, n INT64"),
				Modified: time.Date(2024, 3, 1, 9, 30, 0, 42_000, time.UTC),
			},
		}},
	}
}

func (w *world) observation() Observation {
	w.state.Action, w.state.Options = w.action, w.options
	return w.state
}

func (w *world) plan() (*plan.Plan, error) { return Plan(w.observation()) }

// turns gives the table a ledger, in which so many turns have been taken by an incremental model.
func (w *world) turns(n int64) {
	l := ledger.For(plan.Name(w.action.Target), "tidemark")
	l.Exists, l.Turn, l.Token = true, n, "k3y"
	w.state.Ledger, w.state.Table.Rows = &l, 10
}

func (w *world) become(kind graph.Kind) { w.action.Kind, w.table.Incremental = kind, nil }

func (w *world) partitionByDay() {
	w.table.PartitionBy = "day"
	w.state.Table.Partitioning = &partition.Spec{Column: "day", Kind: schema.Date, Unit: partition.Day}
}

func (w *world) drift(policy graph.OnSchemaChange, query string) {
	w.inc.OnSchemaChange, w.state.Columns = policy, columns(query)
}

// nest gives the table and the query an array of records.
func (w *world) nest(policy graph.OnSchemaChange, table, query string) {
	w.drift(policy, "day DATE, n INT64")
	w.state.Table.Schema = append(w.state.Table.Schema, record("legs", table))
	w.state.Columns = append(w.state.Columns, record("legs", query))
}

func (w *world) set(assignments ...string) {
	for _, text := range assignments {
		a, err := model.ParseAssignment(text)
		if err != nil {
			panic(err)
		}
		w.options.Set = append(w.options.Set, a)
	}
}

func columns(list string) (s schema.Schema) {
	for column := range strings.SplitSeq(list, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		s = append(s, schema.Field{Name: name, Type: schema.Kind(kind).Type()})
	}
	return s
}

func record(name, fields string) schema.Field {
	return schema.Field{Name: name, Type: schema.ArrayOf(schema.StructOf(columns(fields)...))}
}

func texts(pieces ...string) (list []diag.Text) {
	for _, piece := range pieces {
		list = append(list, diag.Plain(piece))
	}
	return list
}

type story struct {
	name    string
	arrange func(w *world)
}

// tell compares what show says of each story with testdata/<test>.golden.
func tell(t *testing.T, show func(*world) string, stories []story) {
	t.Helper()
	var got strings.Builder
	for _, s := range stories {
		w := newWorld()
		s.arrange(w)
		fmt.Fprintf(&got, "=== %s\n%s\n", s.name, show(w))
	}
	path := filepath.Join("testdata", strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))+".golden")
	golden.Check(t, path, got.String())
}

func showPlan(w *world) string {
	p, err := w.plan()
	if err != nil {
		return diag.Printer{}.Render(err.(*diag.Diagnostic)) //nolint:errorlint // Plan promises this very type
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s, because %s\n", p.Method, p.Reason)
	for _, warning := range p.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", warning.Message)
	}
	for _, step := range p.Steps {
		head := step.Head()
		fmt.Fprintf(&b, "--- %s\n", head.Purpose)
		if !head.SQL.IsBlank() {
			fmt.Fprintln(&b, head.SQL)
		}
		if s, _ := step.(plan.Script); !s.Trial.SQL.IsBlank() && s.Trial.SQL.String() != s.SQL.String() {
			fmt.Fprintf(&b, "    dry run (partial: %t): %q\n", s.Trial.Partial, s.Trial.SQL)
		}
	}
	return b.String()
}

func TestRebuild(t *testing.T) {
	tell(t, showPlan, []story{
		{"first build, with every option", func(w *world) {
			w.state.Table, w.action.Description = nil, "Days"
			w.table.PartitionBy, w.table.ClusterBy = "day", []string{"n", "day"}
			w.table.PartitionExpirationDays, w.table.RequirePartitionFilter = 90, true
			w.table.AdditionalOptions = []graph.Pair{{Key: "friendly_name", Value: `"a--b" -- note`}}
		}},
		{"no dataset yet, and a block around the query", func(w *world) {
			w.state = Observation{}
			w.table.Full.Pre, w.table.Full.Post = texts("IF TRUE THEN BEGIN DECLARE x INT64"), texts("END; END IF")
		}},
		{"table", func(w *world) { w.become(graph.KindTable) }},
		{"view", func(w *world) { w.become(graph.KindView); w.state.Table.Kind = catalog.View }},
		{"materialized view", func(w *world) {
			w.become(graph.KindView)
			w.state.Table, w.table.Materialized, w.table.ClusterBy = nil, true, []string{"n"}
		}},
		{"full refresh", func(w *world) { w.options.FullRefresh = true }},
		{"full refresh of a protected table", func(w *world) { w.options.FullRefresh, w.inc.Protected = true, true }},
		{"a table becomes a view", func(w *world) { w.become(graph.KindView) }},
		{"a table becomes a view, literally", func(w *world) { w.become(graph.KindView); w.options.Literal = true }},
		{"a materialized view becomes an incremental table", func(w *world) {
			w.state.Table.Kind = catalog.MaterializedView
		}},
		{"a snapshot is in the way", func(w *world) { w.state.Table.Kind = catalog.Snapshot }},
		{"new partitioning", func(w *world) { w.become(graph.KindTable); w.table.PartitionBy = "day" }},
		{"new clustering, with a full refresh", func(w *world) {
			w.table.ClusterBy, w.options.FullRefresh = []string{"n"}, true
		}},
		{"a full refresh takes the lease after its declarations", func(w *world) {
			w.turns(4)
			w.options.FullRefresh, w.table.Full.Pre = true, texts("SET @@location = 'EU'; DECLARE a INT64; SET a = 1")
		}},
		{"an incremental table becomes a plain one", func(w *world) { w.turns(4); w.become(graph.KindTable) }},
		{"the same, with a full refresh", func(w *world) {
			w.turns(4)
			w.become(graph.KindTable)
			w.options.FullRefresh = true
		}},
		{"disabled", func(w *world) { w.action.Disabled = true }},
		{"operations", func(w *world) {
			w.action = &graph.Action{
				Operation: &graph.Operation{
					Queries: texts("\nDELETE a WHERE TRUE\n", " -- nothing\n", "CALL p(); CALL q()"),
				},
			}
		}},
		{"assertion", func(w *world) {
			w.action.Table, w.action.Assertion = nil, &graph.Assertion{Query: diag.Plain("SELECT 1 FROM a; -- note")}
		}},
	})
}

func TestIncrement(t *testing.T) {
	tell(t, showPlan, []story{
		{"append", func(w *world) { w.inc.UpdatePartitionFilter = "ignored" }},
		{"incremental_where", func(w *world) { w.inc.Where = diag.Plain(" n > 0 -- only these") }},
		{"merge with a filter", func(w *world) {
			w.inc.UniqueKey, w.inc.UpdatePartitionFilter = []string{"day", "n"}, " day >= since -- cheap"
		}},
		{"merge with predicates", func(w *world) {
			w.inc.UniqueKey = []string{"n"}
			w.inc.Predicates = []string{"DATAFORM_DEST.day > a OR b", "DATAFORM_SOURCE.t.x"}
		}},
		{"a filter that names the old aliases", func(w *world) {
			w.inc.UniqueKey, w.inc.UpdatePartitionFilter = []string{"n"}, "day > a AND T.day <= S.day"
		}},
		{"a filter that does not start with a column", func(w *world) {
			w.inc.UniqueKey, w.inc.UpdatePartitionFilter = []string{"n"}, "DATE(day) > a"
		}},
		{"insert_overwrite", func(w *world) {
			w.partitionByDay()
			w.inc.Strategy = graph.StrategyInsertOverwrite
			w.inc.UniqueKey = []string{"ignored"}
			w.inc.UpdatePartitionFilter = "n > 0"
		}},
		{"a changed layout is not applied", func(w *world) {
			w.partitionByDay()
			w.table.PartitionBy = "DATE_TRUNC(day, MONTH)"
		}},
		{"comments and dashes at the ends of pieces", func(w *world) {
			w.inc.Pre = texts("DECLARE a DEFAULT 'a--b'", "", "SET a = 'x' -- one\n-- two", "SET a = 'y' # three",
				"-- only; a comment", "SET a = ';';")
			w.inc.Query, w.inc.Post = diag.Plain("SELECT day, n FROM fresh; -- last"), texts("SELECT 1 /* ; */")
		}},
		{"--set", func(w *world) {
			w.inc.Pre = texts("DECLARE Since DEFAULT (SELECT MAX(day) FROM t); -- resume\nDECLARE a, `b`, "+
				"c INT64 DEFAULT 1",
				"BEGIN DECLARE late ARRAY<STRING>; SET (a, late) = (1, []); END; SELECT 'DECLARE since DEFAULT 1'")
			w.set("since=DATE '2020-01-01'", "since=DATE '2024-01-01' -- the last wins", "b=2", "late=['x=y']")
		}},
	})
}

func TestSchemaChange(t *testing.T) {
	tell(t, showPlan, []story{
		{"order, letter case and narrower types are no change", func(w *world) {
			w.state.Table.Schema = columns("day DATETIME, n FLOAT64")
			w.drift(graph.SchemaFail, "N NUMERIC, DAY DATE")
		}},
		{"IGNORE, added", func(w *world) { w.drift("", "day DATE, extra BOOL, n INT64") }},
		{"IGNORE, removed", func(w *world) { w.drift("", "day DATE") }},
		{"FAIL, added", func(w *world) { w.drift(graph.SchemaFail, "day DATE, n INT64, a BOOL, b BOOL") }},
		{"FAIL, wider", func(w *world) { w.drift(graph.SchemaFail, "day DATE, n NUMERIC") }},
		{"EXTEND, added and wider, around the user's transaction", func(w *world) {
			w.drift(graph.SchemaExtend, "day DATE, select BOOL, n NUMERIC")
			w.inc.Pre, w.inc.Post = texts("BEGIN TRANSACTION"), texts("COMMIT")
		}},
		{"EXTEND, removed", func(w *world) { w.drift(graph.SchemaExtend, "day DATE") }},
		{"EXTEND, a type that loses digits", func(w *world) {
			w.drift(graph.SchemaExtend, "day DATE, n FLOAT64, extra BOOL")
		}},
		{"EXTEND, a wider clustering column", func(w *world) {
			w.drift(graph.SchemaExtend, "day DATE, n NUMERIC")
			w.table.ClusterBy, w.state.Table.Clustering = []string{"n"}, []string{"n"}
		}},
		{"EXTEND, after a pre-operation that a probe cannot follow", func(w *world) {
			w.drift(graph.SchemaExtend, "day DATE, n INT64")
			w.inc.Pre = texts("CALL d.prepare()")
		}},
		{"SYNCHRONIZE", func(w *world) { w.drift(graph.SchemaSynchronize, "DAY DATE, m INT64") }},
		{"SYNCHRONIZE, literally", func(w *world) {
			w.drift(graph.SchemaSynchronize, "day STRING")
			w.options.Literal = true
		}},
		{"SYNCHRONIZE, a key removed", func(w *world) {
			w.drift(graph.SchemaSynchronize, "day DATE")
			w.inc.UniqueKey = []string{"`N`"}
		}},
		{"SYNCHRONIZE, the partition column removed", func(w *world) {
			w.drift(graph.SchemaSynchronize, "n INT64")
			w.partitionByDay()
		}},
		{"SYNCHRONIZE, every column removed", func(w *world) { w.drift(graph.SchemaSynchronize, "other INT64") }},
		{"fields in another order, at two depths", func(w *world) {
			trip := func(fields ...schema.Field) schema.Schema {
				return schema.Schema{{Name: "trip", Type: schema.StructOf(fields...)}}
			}
			w.state.Table.Schema = trip(record("legs", "origin STRING, goal STRING"),
				record("unnamed", "a INT64, b INT64"))
			w.state.Columns = trip(record("LEGS", "goal STRING, origin STRING"), record("unnamed", " INT64,  INT64"))
		}},
		{"EXTEND, a new field in an array, a wider one in a record, and NULL allowed", func(w *world) {
			w.nest(graph.SchemaExtend, "a INT64, b STRING", "b STRING, new BOOL, a INT64")
			parcel := func(fields string) schema.Field {
				return schema.Field{Name: "parcel", Type: schema.StructOf(columns(fields)...)}
			}
			w.state.Table.Schema = append(w.state.Table.Schema, parcel("weight INT64, price INT64, code STRING"))
			w.state.Columns = append(w.state.Columns, parcel("weight NUMERIC, price BIGNUMERIC, code STRING"))
			w.state.Table.Schema[3].Type.Fields[2].Limits.MaxLength = 3
			w.state.Table.Schema[0].Required = true
			w.state.Table.Schema[1].Required = true
			w.inc.UniqueKey = []string{"day"}
		}},
		{"IGNORE, a new field and a narrower one", func(w *world) { w.nest("", "a NUMERIC", "new BOOL, a INT64") }},
		{"FAIL, a new field", func(w *world) { w.nest(graph.SchemaFail, "a INT64", "a INT64, new BOOL") }},
		{"SYNCHRONIZE, a field removed", func(w *world) {
			w.nest(graph.SchemaSynchronize, "a INT64, b INT64", "a INT64")
		}},
		{"EXTEND, a wider field in an array", func(w *world) { w.nest(graph.SchemaExtend, "a INT64", "a NUMERIC") }},
		{"a new expiry and a required filter", func(w *world) {
			w.partitionByDay()
			w.table.PartitionExpirationDays, w.table.RequirePartitionFilter = 30, true
		}},
		{"an operation sets the expiry of another table, and the filter of this one", func(w *world) {
			w.partitionByDay()
			w.table.PartitionExpirationDays, w.state.Table.RequirePartitionFilter = 60, true
			w.table.Full.Post = texts("ALTER TABLE d.log SET OPTIONS (partition_expiration_days = 1)",
				"ALTER TABLE `p.d.t` SET OPTIONS (require_partition_filter = TRUE)")
		}},
		{"options taken out of the config", func(w *world) {
			w.partitionByDay()
			w.state.Table.PartitionExpiry, w.state.Table.RequirePartitionFilter = time.Hour, true
		}},
		{"an expiry from the dataset, and a filter from additionalOptions, stay", func(w *world) {
			w.partitionByDay()
			w.state.Table.PartitionExpiry = time.Hour
			w.state.Dataset.PartitionExpiry = time.Hour
			w.state.Table.RequirePartitionFilter = true
			w.table.AdditionalOptions = []graph.Pair{{Key: "require_partition_filter", Value: "true"}}
		}},
		{"a renamed field, and one of another type", func(w *world) {
			w.state.Table.Schema = schema.Schema{
				record("legs", "origin STRING, goal STRING"), record("parcel", "weight INT64"),
			}
			w.state.Columns = schema.Schema{
				record("legs", "origin STRING, destination STRING"), record("parcel", "Weight STRING"),
			}
		}},
	})
}

func TestProbe(t *testing.T) {
	show := func(w *world) string {
		wanted, required := wantsColumns(w.observation().Subject)
		if !wanted {
			return "none\n"
		}
		return fmt.Sprintf("required: %t\n%s\n", required, model.Probe(build.Script(w.inc.Pre...), w.inc.Query))
	}
	tell(t, show, []story{
		{"first build", func(w *world) { w.state.Table = nil }},
		{"IGNORE, literally", func(w *world) { w.options.Literal = true }},
		{"IGNORE, when pre-operations may change the columns", func(w *world) {
			w.inc.Pre = texts("ALTER TABLE t ADD COLUMN x INT64")
		}},
		{"nothing is read or written", func(w *world) {
			w.inc.OnSchemaChange = graph.SchemaExtend
			w.inc.Pre = texts(`
				DECLARE since DEFAULT (SELECT MAX(day) FROM t);
				DECLARE a, b DATE DEFAULT (SELECT MIN(day) FROM t);
				DECLARE zone DEFAULT 'UTC';
				SET a = (SELECT MAX(day) FROM big);
				SET @@dataset_id = 'd';
				CREATE TEMP FUNCTION f(x INT64) AS (x + 1);
				CREATE TEMP TABLE IF NOT EXISTS fresh (day DATE, n INT64) AS SELECT CAST(x AS DATE), 1 FROM big;
				CREATE PROCEDURE d.p() BEGIN DECLARE hidden INT64; CREATE TEMP TABLE hidden (x INT64); END;
				BEGIN TRANSACTION;
				DELETE FROM t WHERE day >= since`)
		}},
		{"control flow is flattened, and open blocks are closed", func(w *world) {
			w.inc.Pre = texts(`
				IF (CASE WHEN a THEN b END) AND CASE WHEN c THEN s.end END THEN
				  CREATE TEMP TABLE x AS SELECT 1 AS n;
				ELSEIF b THEN
				  outer_loop: WHILE TRUE DO DELETE t WHERE TRUE; END WHILE outer_loop;
				ELSE
				  CREATE OR REPLACE TEMPORARY TABLE x AS SELECT 2 AS n;
				END IF;
				BEGIN DECLARE gone INT64; EXCEPTION WHEN ERROR THEN CREATE TEMP TABLE never (n INT64); END;
				BEGIN DECLARE seen INT64`)
		}},
	})
}

func TestUnchangedLayoutsAreRecognized(t *testing.T) {
	for expression, spec := range map[string]partition.Spec{
		"`Day`":                     {Column: "day", Kind: schema.Date, Unit: partition.Day},
		"date( at )":                {Column: "at", Kind: schema.Timestamp, Unit: partition.Day},
		"TIMESTAMP_TRUNC(at, day)":  {Column: "at", Kind: schema.Timestamp, Unit: partition.Day},
		"DATETIME_TRUNC(at, MONTH)": {Column: "at", Kind: schema.Datetime, Unit: partition.Month},
		"_PARTITIONDATE":            {Column: partition.IngestionTime, Kind: schema.Timestamp, Unit: partition.Day},
		"RANGE_BUCKET(n, GENERATE_ARRAY(-10, 90, 5))": {Column: "n", Kind: schema.Int64, Start: -10, End: 90, Step: 5},
	} {
		w := newWorld()
		w.become(graph.KindTable)
		w.table.PartitionBy, w.table.ClusterBy = expression, []string{"A, `b`"}
		w.state.Table.Partitioning, w.state.Table.Clustering = &spec, []string{"a", "b"}
		if _, err := w.plan(); err != nil {
			t.Errorf("%s: %v", expression, err)
		}
		spec.Column = "other"
		if _, err := w.plan(); err == nil {
			t.Errorf("%s: a change of column went unnoticed", expression)
		}
	}
}

func TestScriptsMapBackToTheFile(t *testing.T) {
	file := diag.NewFile("t.sqlx", "DECLARE a DEFAULT 1; DECLARE b DEFAULT early -- c\n\n  SELECT late FROM x;\n")
	w := newWorld()
	split := strings.Index(file.Text, "\n")
	w.inc.Pre = []diag.Text{diag.Copied(file.Range(0, split))}
	w.inc.Query = diag.Copied(file.Range(split, len(file.Text)))
	w.inc.UniqueKey = []string{"n"}
	w.set("a=typed + 1")
	p, err := w.plan()
	if err != nil {
		t.Fatal(err)
	}
	sql := p.Steps[0].Head().SQL
	for word, want := range map[string]string{
		"early": "t.sqlx:1:40", "late": "t.sqlx:3:10", "typed": "--set:1:3", "MERGE": "",
	} {
		at := strings.Index(sql.String(), word)
		if got := sql.Locate(at, at+len(word)).String(); got != want {
			t.Errorf("%s is placed at %q, want %q", word, got, want)
		}
	}
}

func TestParseAssignmentRefusesWhatIsNoExpression(t *testing.T) {
	for _, text := range []string{"a", "=1", "a=", "a= -- c", "a=1; DROP TABLE t", "a='open"} {
		if _, err := model.ParseAssignment(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// Whatever the pre-operations hold, planning leaves it to the warehouse to refuse them.
func FuzzPreOperations(f *testing.F) {
	for _, seed := range []string{
		"DECLARE a, b INT64 DEFAULT (SELECT 1 FROM t); SET a = 2", "DECLARE a,", "CREATE OR", "CREATE TEMP TABLE AS",
		"END; END; EXCEPTION",
		"x: BEGIN IF CASE THEN", "DECLARE a DEFAULT -- FROM", "CREATE PROCEDURE BEGIN REPEAT UNTIL", "DECLARE `", "a:;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pre string) {
		w := newWorld()
		w.inc.Pre, w.table.PartitionBy = texts(pre), pre
		w.drift(graph.SchemaExtend, "day DATE, n INT64, extra BOOL")
		w.set("a=1")
		model.Variables(w.action)
		model.Probe(model.PreOperations(w.inc.Pre, w.options.Set), w.inc.Query)
		if _, err := w.plan(); err != nil {
			t.Fatal(err)
		}
	})
}
