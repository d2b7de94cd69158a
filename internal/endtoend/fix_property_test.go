package endtoend

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/check"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
)

var fixedScripts = flag.Int("fixed-scripts", 24, "how many random scripts TestFixKeepsMeaning tries")

const fixTables = `
CREATE SCHEMA raw; CREATE SCHEMA mart;
CREATE TABLE raw.events (day DATE, id INT64, n INT64) PARTITION BY day;
INSERT raw.events SELECT DATE '2024-01-01' + DIV(i, 2), MOD(i, 2), i FROM UNNEST(GENERATE_ARRAY(0, 11)) AS i;
CREATE TABLE raw.fresh AS SELECT day, id, n + 100 AS n FROM raw.events WHERE n IN (3, 4, 9);
INSERT raw.fresh VALUES (NULL, 0, 1);
CREATE TABLE raw.nothing (n INT64); CREATE TABLE raw.done (day DATE); CREATE TABLE raw.log (tag INT64, n INT64);
CREATE TABLE raw.kept LIKE raw.events; CREATE TABLE mart.subject LIKE raw.events`

// fixStart undoes what a script has done. No table that has a watermark starts empty.
const fixStart = `
TRUNCATE TABLE raw.log; TRUNCATE TABLE raw.done; TRUNCATE TABLE raw.kept; TRUNCATE TABLE mart.subject;
INSERT raw.done VALUES ('2024-01-02');
INSERT raw.kept SELECT * FROM raw.events WHERE n < 6; INSERT mart.subject SELECT * FROM raw.events WHERE n < 4`

const fixOutcome = `
SELECT FORMAT('log %t', t) FROM raw.log t UNION ALL SELECT FORMAT('done %t', t) FROM raw.done t UNION ALL
SELECT FORMAT('kept %t', t) FROM raw.kept t UNION ALL SELECT FORMAT('subject %t', t) FROM mart.subject t`

// scriptWriter writes scripts that end, and that note in raw.log what each of their statements sees.
type scriptWriter struct {
	*rand.Rand
	tags int
}

func (g *scriptWriter) oneOf(choices ...string) string { return pick(g.Rand, choices...) }

// failing is a filter whose subquery divides by zero.
const failing = "FROM raw.events WHERE day > (SELECT DATE '2024-01-01' + DIV(1, COUNT(*)) FROM raw.nothing)"

func (g *scriptWriter) pending() string {
	return "FROM raw.events WHERE day > " + g.oneOf(
		"(SELECT MAX(day) FROM raw.done)",
		"(SELECT MAX(day) FROM raw.done)",
		"(SELECT day FROM raw.done ORDER BY day DESC LIMIT 1) AND n != 7",
		"COALESCE((SELECT MAX(day) FROM raw.done), (SELECT MAX(day) FROM raw.fresh))",
		"(SELECT MIN(day) FROM raw.kept AS k WHERE k.id = events.id)",
		"(SELECT MAX(day) - turns FROM raw.done)",
	)
}

func (g *scriptWriter) log(value string) string {
	g.tags++
	return fmt.Sprintf("INSERT raw.log (tag, n) SELECT %d, %s;", g.tags, value)
}

func (g *scriptWriter) count() string {
	return g.oneOf("COUNT(*) ", "SUM(n) ", "@@row_count + COUNT(*) ")
}

func (g *scriptWriter) merge() string {
	source := g.oneOf("raw.fresh", "(SELECT * FROM raw.fresh WHERE day >= '2024-01-03')",
		"(SELECT day + 1 AS day, id, n FROM raw.fresh WHERE day > '2024-01-02')", "(SELECT * "+g.pending()+")")
	on := g.oneOf("t.day = s.day AND t.id = s.id", "s.n = t.n AND s.day = t.day", "t.n = s.n - 100",
		"t.n = s.n AND t.day >= (SELECT MAX(day) FROM raw.done)", "t.day = s.day AND t.id = s.id OR t.n = s.n - 200")
	return fmt.Sprintf("MERGE raw.kept t USING %s s ON %s\nWHEN MATCHED THEN UPDATE SET n = t.n + %s%s;", source, on,
		g.oneOf("1000", "1000", "IFNULL(@@row_count, 7)"),
		g.oneOf("", "\nWHEN NOT MATCHED THEN INSERT ROW", "\nWHEN NOT MATCHED BY SOURCE THEN UPDATE SET id = 5"))
}

const advance = "INSERT raw.done SELECT MAX(day) + 1 FROM raw.done;"

// turn moves a loop on, and ends one whose condition no longer changes.
const turn = advance + "\nSET turns = turns + 1; ASSERT turns < 20;"

func (g *scriptWriter) statement(depth int) string {
	body := func() string { return g.statements(depth + 1) }
	kinds := []func() string{
		func() string { return advance + "\n" + g.log(g.count()+g.pending()) },
		func() string { return g.log(g.count() + g.pending()) },
		func() string { return g.log("IF(turns < 0, (SELECT COUNT(*) " + failing + "), 0)") },
		func() string { return "SET seen = (SELECT " + g.count() + g.pending() + ");\n" + g.log("seen") },
		func() string { return "CREATE TABLE IF NOT EXISTS raw.log AS SELECT 1 AS tag, n " + failing + ";" },
		g.merge, g.merge,
		func() string {
			return "DELETE raw.kept WHERE day >= '2024-01-03'" + g.oneOf("", "", " AND id < @@row_count") + ";\n" +
				g.oneOf("", "", "SET seen = @@row_count;\n", "BEGIN SELECT 1 / 0; EXCEPTION WHEN ERROR THEN END;\n") +
				"INSERT raw.kept (day, id, n) SELECT day, id, n " + g.pending() + " AND day >= '2024-01-03';\n" +
				g.log(g.oneOf("@@row_count", "seen"))
		},
		func() string {
			return "WHILE EXISTS (SELECT 1 " + g.pending() + " AND turns < 5) DO\n" + turn + "\nEND WHILE;"
		},
		func() string {
			return "REPEAT\n" + turn + "\nUNTIL NOT EXISTS (SELECT 1 " + g.pending() + " AND turns < 5) END REPEAT;"
		},
		func() string {
			return "FOR r IN (SELECT n " + g.pending() + " ORDER BY n LIMIT 2) DO\n" + body() + "\nEND FOR;"
		},
		func() string {
			return "IF turns >= 0 THEN\n" + body() + "\nELSEIF EXISTS (SELECT 1 " + failing + ") THEN SELECT 1; END IF;"
		},
		func() string {
			return "CASE WHEN TRUE THEN\n" + body() +
				"\nWHEN EXISTS (SELECT 1 " + failing + ") THEN SELECT 1; END CASE;"
		},
		func() string {
			return "BEGIN\n" + body() + "\n" + g.log("COUNT(*) "+failing) +
				"\nEXCEPTION WHEN ERROR THEN\n" + body() + "\nEND;"
		},
		func() string {
			return "BEGIN TRANSACTION;\n" + advance + "\n" + g.log(g.count()+g.pending()) +
				g.oneOf("\nCOMMIT;", "\nROLLBACK;")
		},
	}
	const flat = 8 // the kinds that hold no others
	if depth > 0 || g.IntN(3) == 0 {
		kinds = kinds[:flat]
	}
	return pick(g.Rand, kinds...)()
}

func (g *scriptWriter) statements(depth int) string {
	list := make([]string, 1+g.IntN(3-depth))
	for i := range list {
		list[i] = g.statement(depth)
	}
	return strings.Join(list, "\n")
}

// action returns a file of SQLX: an operation, or an incremental model with statements around its query.
func (g *scriptWriter) action() string {
	const variables = "DECLARE turns, seen INT64 DEFAULT 0;\n"
	if g.IntN(3) > 0 {
		return "config { type: \"operations\" }\n" + variables + g.statements(0) + "\n"
	}
	incremental := func(sql string) string { return "${when(incremental(), `" + sql + "`)}" }
	before, after := "", ""
	filter := "FROM raw.events " + incremental("WHERE day > (SELECT MAX(day) FROM ${self()})")
	if g.IntN(3) > 0 { // else it writes only its own table
		before, after = g.oneOf("", advance, g.statement(0)), g.oneOf("", g.log("@@row_count"), advance)
		filter = g.oneOf(filter, g.pending(), "FROM raw.events "+incremental("WHERE day >= '2024-01-02'"))
	}
	return fmt.Sprintf("config { type: \"incremental\", %sbigquery: { partitionBy: \"day\" } }\n"+
		"pre_operations {\n%s%s\n%s\n}\nSELECT day, id, %s AS n %s\npost_operations { %s }\n",
		g.oneOf("", "uniqueKey: [\"day\", \"id\"], "),
		variables, before, g.oneOf("", incremental("DELETE ${self()} WHERE day > '2024-01-01'")),
		g.oneOf("n", "n", "n + ${when(incremental(), 'IFNULL(@@row_count, 50)', '0')}"), filter, after)
}

// fixBench is a project of one action, whose text is given anew each time.
type fixBench struct {
	workshop
	dir string
}

const fixSubject = "definitions/subject.sqlx"

func (b fixBench) compile(text string) *project.Project {
	b.t.Helper()
	p, err := project.Load(b.t.Context(), b.dir, project.Options{Overlay: map[string]string{fixSubject: text}})
	if err != nil {
		b.t.Fatal(err)
	}
	return p
}

func (b fixBench) fix(text string) []check.Change {
	b.t.Helper()
	options := check.Options{Project: "demo", Lookup: func(name catalog.Name) *catalog.Table {
		table, _ := b.c.Table(b.t.Context(), name) // one that is missing shows as a script that is never fixed
		return table
	}}
	recheck := func(texts map[string]string) (*check.Report, error) {
		p := b.compile(texts[fixSubject])
		if p.Diagnostics.HasErrors() {
			return check.Uncompiled(p.Diagnostics), nil
		}
		return check.Project(b.t.Context(), p.Graph, options)
	}
	report, err := recheck(map[string]string{fixSubject: text})
	if err != nil || report.Errors() > 0 {
		b.t.Fatalf("the check gave %v, %v\n%s", report, err, text)
	}
	changes, _, err := check.Fix(report, recheck)
	if err != nil {
		b.t.Fatal(err)
	}
	return changes
}

// outcome runs an action as Dataform would. A failed one leaves no rows to compare, since a transaction is meant to
// change those.
func (b fixBench) outcome(text string) []string {
	b.t.Helper()
	b.rows(fixStart)
	action := b.compile(text).Graph.Lookup(graph.Target{Project: "demo", Dataset: "mart", Name: "subject"})
	if b.run(action, commit.Execute, plan.Options{Literal: true}).Status != commit.OK {
		return []string{"failed"}
	}
	return b.rows(fixOutcome)
}

func TestFixKeepsMeaning(t *testing.T) {
	b := fixBench{newWorkshop(t, fixTables), t.TempDir()}
	const settings = "defaultProject: demo\ndefaultDataset: mart\ndefaultLocation: US\n"
	files := txtar.Parse([]byte("-- workflow_settings.yaml --\n" + settings + "-- " + fixSubject + " --\n"))
	if err := txtar.Write(files, b.dir); err != nil {
		t.Fatal(err)
	}
	mended, compared := map[string]int{}, 0
	for seed := range *fixedScripts {
		g := scriptWriter{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		for _, change := range b.fix(g.action()) {
			want := b.outcome(change.Before)
			if diff := cmp.Diff(want, b.outcome(change.After)); diff != "" {
				t.Errorf("seed %d (-before +after):\n%s\n%s\nwas fixed to\n%s", seed, diff, change.Before, change.After)
			}
			if !slices.Equal(want, []string{"failed"}) {
				compared++
				for _, rule := range change.Rules {
					mended[rule]++
				}
			}
		}
	}
	for _, rule := range check.Rules() {
		if rule.Fixes && mended[rule.Name] == 0 {
			t.Errorf("no script that succeeds had a fix of %s", rule.Name)
		}
	}
	t.Log(compared, "fixed scripts succeeded, with these fixes:", mended)
}
