package analysis

import (
	"strings"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

func analyze(t *testing.T, script string) *sqltree.Script {
	t.Helper()
	env := Env{Project: "p", Catalog: NewCatalog(func(name catalog.Name) *catalog.Table {
		if name.Object != "known" {
			return nil
		}
		return &catalog.Table{
			Name: name, Kind: catalog.BaseTable, Schema: schema.Schema{{Name: "n", Type: schema.Int64.Type()}},
		}
	})}
	analyzed, err := env.Script(script)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return analyzed
}

func TestFaults(t *testing.T) {
	// One letter for each part: typed, wrong, unknown, or - for no SQL.
	for script, want := range map[string]string{
		"SELECT n FROM d.known; SELECT m FROM d.known; SELECT m FROM d.other":                     "twu",
		"DECLARE a DEFAULT (SELECT MAX(n) FROM d.known); SELECT a + 1; SELECT UPPER(a)":           "ttw",
		"DECLARE a DEFAULT (SELECT m FROM d.other); SELECT a; SELECT b":                           "uuw",
		"CREATE TEMP TABLE x AS SELECT 1 AS a; SELECT a FROM x; SELECT b FROM x":                  "ttw",
		"CREATE TEMP TABLE x AS SELECT * FROM d.other; SELECT b FROM x; SELECT 1 FROM y":          "uuw",
		"CREATE TEMP FUNCTION f(a INT64) AS (a); SELECT f(1); SELECT g(1); SELECT d.g(1)":         "ttwu",
		"CREATE TEMP FUNCTION f(a INT64) AS (d.g(a)); SELECT f(1)":                                "uu",
		"ALTER TABLE d.known ADD COLUMN m DATE; SELECT m FROM d.known":                            "tt",
		"ALTER TABLE d.known ADD PRIMARY KEY (n) NOT ENFORCED; SELECT m FROM d.known":             "tw",
		"ALTER TABLE d.known ADD COLUMN m STRING COLLATE 'und:ci'; SELECT m FROM d.known":         "uu",
		"CREATE SEARCH INDEX i ON d.known (ALL COLUMNS); SELECT n FROM d.known":                   "ut",
		"SELECT WITH AGGREGATION_THRESHOLD COUNT(*) FROM d.known; SELECT _FILE_NAME FROM d.known": "uu",
		"BEGIN DECLARE a INT64; SELECT a; END; SELECT a":                                          "-tw",
		"FOR r IN (SELECT n FROM d.known) DO IF r.n > 1 THEN SELECT r.m; END IF; END FOR":         "ttw",
		"EXECUTE IMMEDIATE 'CREATE TEMP TABLE x (a INT64)'; SELECT a FROM x":                      "tu",
		"SELECT @day; SELECT @@row_count; SELECT @@error.stack_trace; SET a = 1":                  "utuw",
		"SET @@dataset_id = 'd'; BEGIN TRANSACTION; DELETE known WHERE n = 1; COMMIT":             "t-t-",
	} {
		var got strings.Builder
		for _, p := range analyze(t, script).Parts {
			switch {
			case p.Tree != nil:
				got.WriteByte('t')
			case p.Fault == nil:
				got.WriteByte('-')
			case p.Fault.Certain:
				got.WriteByte('w')
			default:
				got.WriteByte('u')
			}
		}
		if got.String() != want {
			t.Errorf("%s: got %s, want %s", script, &got, want)
		}
	}
}

func TestValuesOfVariables(t *testing.T) {
	for steps, want := range map[string]string{
		"SELECT a":            "1",
		"SET a = 2; SELECT a": "2",
		"IF RAND() > 0.5 THEN SET a = 2; END IF; SELECT a":                  "",
		"LOOP SET a = a + 1; END LOOP; SELECT a":                            "",
		"CALL d.change(a); SELECT a":                                        "",
		"BEGIN SET a = 2; EXCEPTION WHEN ERROR THEN SELECT a; END":          "",
		"IF TRUE THEN SET a = 2; ELSE SET a = 3; SELECT a; END IF":          "3",
		"EXECUTE IMMEDIATE 'SELECT 2' INTO a; BEGIN SELECT a + 1 AS b; END": "",
	} {
		parts, got := analyze(t, "DECLARE a DEFAULT 1; "+steps).Parts, ""
		if value := parts[len(parts)-1].Variables["a"].Value; value != nil {
			got = value.SQL.Text
		}
		if got != want {
			t.Errorf("%s: a is %q, want %q", steps, got, want)
		}
	}
}
