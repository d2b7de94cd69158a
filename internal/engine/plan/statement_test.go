package plan_test

import (
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

func TestAtomic(t *testing.T) {
	for sql, want := range map[string]bool{
		"":                                true,
		"INSERT t SELECT ';'":             true,
		"CREATE OR REPLACE TABLE t AS q;": true,
		"DECLARE a INT64; CREATE TEMP TABLE x AS q; MERGE t USING x":           true,
		"BEGIN TRANSACTION; DELETE t WHERE a; INSERT t q; COMMIT TRANSACTION;": true,
		"BEGIN DECLARE a INT64; INSERT t q; END;":                              true,
		"DELETE t WHERE a; INSERT t q":                                         false,
		"INSERT t q; ASSERT FALSE":                                             false,
		"BEGIN; INSERT t q; COMMIT; SELECT 1 / 0":                              false,
		"BEGIN; ROLLBACK; INSERT t q; INSERT t q":                              false,
		"IF a THEN BEGIN TRANSACTION; END IF; INSERT t q; INSERT t q":          false,
		"CALL p()":              false,
		"EXECUTE IMMEDIATE 'x'": false,
		"FOR r IN (SELECT 1) DO INSERT t q; END FOR":                                  false,
		"BEGIN INSERT t q; EXCEPTION WHEN ERROR THEN INSERT log q; RAISE; END; SET a": false,
	} {
		if got := (plan.Step{SQL: diag.Plain(sql)}).Atomic(); got != want {
			t.Errorf("Atomic(%q) = %t", sql, got)
		}
	}
}

// Whatever the pre-operations hold, planning leaves it to the warehouse to refuse them.
func FuzzPreOperations(f *testing.F) {
	for _, seed := range []string{
		"DECLARE a, b INT64 DEFAULT (SELECT 1 FROM t); SET a = 2", "DECLARE a,", "CREATE OR", "CREATE TEMP TABLE AS", "END; END; EXCEPTION",
		"x: BEGIN IF CASE THEN", "DECLARE a DEFAULT -- FROM", "CREATE PROCEDURE BEGIN REPEAT UNTIL", "DECLARE `", "a:;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pre string) {
		w := newWorld()
		w.inc.Pre, w.table.PartitionBy = texts(pre), pre
		w.drift(graph.SchemaExtend, "day DATE, n INT64, extra BOOL")
		w.set("a=1")
		plan.Variables(w.action)
		if _, ok := plan.ProbeFor(w.action, w.state.Table, w.options); !ok {
			t.Error("no probe")
		}
		p, err := plan.For(w.action, w.state, w.options)
		if err != nil {
			t.Fatal(err)
		}
		p.Steps[len(p.Steps)-1].Atomic()
	})
}
