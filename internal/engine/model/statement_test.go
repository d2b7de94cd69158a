package model_test

import (
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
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
		if got := model.Atomic(diag.Plain(sql)); got != want {
			t.Errorf("Atomic(%q) = %t", sql, got)
		}
	}
}
