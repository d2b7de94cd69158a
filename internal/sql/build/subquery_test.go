package build

import (
	"strings"
	"testing"

	"tidemark/internal/diag"
)

func TestARecursiveClauseStaysAtTheTop(t *testing.T) {
	const with = "WITH RECURSIVE a AS (SELECT (1)), b AS (FROM a)"
	for query, want := range map[string]string{
		"SELECT 1;":                         "FROM ( SELECT 1 ) AS t",
		"WITH a AS (SELECT 1) FROM a":       "FROM ( WITH a AS (SELECT 1) FROM a ) AS t",
		with + " SELECT * FROM b LIMIT 1":   with + " FROM ( SELECT * FROM b LIMIT 1 ) AS t",
		"/* why */ (" + with + " (FROM b))": with + " FROM ( /* why */ ( (FROM b)) ) AS t",
		"WITH RECURSIVE a AS (":             "FROM ( WITH RECURSIVE a AS ( ) AS t",
	} {
		if got := strings.Join(strings.Fields(Over("FROM ", diag.Plain(query), " AS t").String()), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
		}
	}
}
