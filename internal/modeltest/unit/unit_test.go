package unit

import "testing"

func TestIsOrdered(t *testing.T) {
	for query, want := range map[string]bool{
		"SELECT 1 FROM t order /* c */ by 1":                              true,
		"((SELECT 1 FROM t ORDER BY 1));":                                 true,
		"(SELECT 1) UNION ALL (SELECT 2) ORDER BY 1":                      true,
		"SELECT 'ORDER BY' -- ORDER BY":                                   false,
		"SELECT * FROM (SELECT 1 FROM t ORDER BY 1)":                      false,
		"(SELECT 1 FROM t ORDER BY 1) UNION ALL (SELECT 2)":               false,
		"SELECT RANK() OVER (ORDER BY a) FROM t GROUP BY a":               false,
		"WITH a AS (SELECT 1 AS n ORDER BY n) SELECT ARRAY_AGG(n) FROM a": false,
		"BY": false,
	} {
		if got := isOrdered(query); got != want {
			t.Errorf("isOrdered(%q) = %t", query, got)
		}
	}
}
