package local_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tidemark/internal/warehouse/local"
)

// TestPruningNeverChangesAnAnswer compares random queries on a partitioned table with the same on a plain copy.
// The rows lie around a night on which Newfoundland's clocks went back across midnight.
func TestPruningNeverChangesAnAnswer(t *testing.T) {
	t.Parallel()
	w, random := open(t, local.Options{Path: local.InMemory}), rand.New(rand.NewPCG(20, 24))
	expect(t, w, `CREATE SCHEMA d;
		CREATE TABLE d.plain AS SELECT ts, MOD(o, 3) AS n FROM UNNEST(
			GENERATE_TIMESTAMP_ARRAY('2006-10-26', '2006-11-02', INTERVAL 30 MINUTE) || [NULL, TIMESTAMP '1900-01-01',
				TIMESTAMP '2200-01-01']) ts WITH OFFSET o;
		CREATE TABLE d.hourly PARTITION BY TIMESTAMP_TRUNC(ts, HOUR) AS SELECT * FROM d.plain`, "")
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	day := func() string { return fmt.Sprintf("DATE '2006-10-%d'", 27+random.IntN(5)) }
	instant := func() string {
		return fmt.Sprintf("TIMESTAMP_ADD(TIMESTAMP(%s), INTERVAL %d MINUTE)", day(), 30*random.IntN(48))
	}
	var condition func(depth int) string
	condition = func(depth int) string {
		if depth > 0 && random.IntN(3) > 0 {
			return "(" + condition(depth-1) + pick(" AND ", " OR ") + condition(depth-1) + ")"
		}
		op, zone := pick(" = ", " < ", " <= ", " > ", " >= "), pick("'UTC'", "'Asia/Kolkata'", "'America/St_Johns'")
		return pick(
			"ts"+op+instant(), instant()+op+"ts", "ts IS NULL", "NOT ts"+op+instant(), "n = 1", "flag IS NULL",
			"ts IN ("+instant()+", NULL)", "ts BETWEEN "+instant()+" AND "+instant(), "DATE(ts, "+zone+")"+op+day(),
			"TIMESTAMP_TRUNC(ts, "+pick("HOUR", "DAY", "WEEK")+", "+zone+")"+op+instant(),
			"TIMESTAMP_SUB(ts, INTERVAL 90 MINUTE)"+op+instant(),
			"TIMESTAMP_DIFF("+instant()+", ts, HOUR)"+op+"0", "FORMAT_TIMESTAMP('%F', ts, "+zone+")"+op+"'2006-10-29'")
	}
	const rows = "(SELECT *, TRUE AS flag FROM $table)"
	for range 100 {
		query := pick(
			"SELECT COUNT(*) FROM "+rows+" WHERE $condition",
			"SELECT COUNT(*) FROM UNNEST([0, 1, 7]) k LEFT JOIN "+rows+" ON n = k WHERE $condition",
			"SELECT COUNT(*) FROM UNNEST([0, 1, 7]) k FULL JOIN "+rows+" ON n = k AND $condition",
			"SELECT SUM(r) FROM (SELECT *, RANK() OVER (PARTITION BY n ORDER BY ts) AS r FROM "+rows+
				") WHERE $condition",
			"SELECT SUM(c) FROM (SELECT ts, n, flag, COUNT(*) AS c FROM "+rows+
				" GROUP BY ROLLUP(n, flag, ts)) WHERE $condition",
			"BEGIN TRANSACTION; DELETE $table WHERE $condition; SELECT COUNT(*) FROM $table",
		)
		query = strings.ReplaceAll(query, "$condition", condition(2))
		if strings.Contains(query, "DELETE") {
			query = strings.ReplaceAll(query, "flag IS NULL", "FALSE")
		}
		want := ask(t, w, strings.ReplaceAll(query, "$table", "d.plain"))
		if strings.HasPrefix(want, "error") {
			t.Fatalf("%s: %s", query, want)
		}
		expect(t, w, strings.ReplaceAll(query, "$table", "d.hourly"), want)
	}
}

// TestNoMatchingRowLiesOutsideItsRange does the same where each value has a partition of its own,
// so that a range that is short by one value loses a row.
func TestNoMatchingRowLiesOutsideItsRange(t *testing.T) {
	t.Parallel()
	w, random := open(t, local.Options{Path: local.InMemory}), rand.New(rand.NewPCG(3, 5))
	expect(t, w, `CREATE SCHEMA d;
		CREATE TABLE d.plain AS SELECT n, DATE '2024-01-01' + n AS day, DATETIME(DATE '2024-01-01' + n) AS dt
		FROM UNNEST(GENERATE_ARRAY(-40, 40) || [NULL, -40000, 60000]) n;
		CREATE TABLE d.n PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(-30, 30)) AS SELECT * FROM d.plain;
		CREATE TABLE d.day PARTITION BY day AS SELECT * FROM d.plain;
		CREATE TABLE d.dt PARTITION BY DATE(dt) AS SELECT * FROM d.plain`, "")
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	number := func() string { return fmt.Sprintf("(%d)", random.IntN(70)-35) }
	day := func() string { return "DATE '2024-01-01' + " + number() }
	comparison := func(column string) string {
		op, unit := pick(" = ", " < ", " <= ", " > ", " >= "), pick("DAY", "WEEK", "MONTH", "YEAR")
		switch column {
		case "n":
			return pick("n"+op+number(), number()+op+"n", "n"+op+number()+" / 2", "n IN UNNEST(["+number()+", "+
				number()+"])", "n NOT BETWEEN -3 AND "+number())
		case "day":
			return pick("day"+op+day(), "DATE_TRUNC(day, "+unit+")"+op+day(), pick("DATE_ADD", "DATE_SUB")+
				"(day, INTERVAL 1 "+unit+")"+op+day(),
				"DATE_DIFF(day, "+day()+", "+unit+")"+op+"0", "DATE_DIFF("+day()+", day, "+unit+")"+op+"1",
				"EXTRACT(YEAR FROM day)"+op+"2024")
		}
		return pick("dt"+op+"DATETIME("+day()+")", "DATE(dt)"+op+day(), "DATETIME_DIFF(dt, DATETIME("+day()+"), "+unit+
			")"+op+"0", "dt IS NULL")
	}
	for range 90 {
		column := pick("n", "day", "day", "dt")
		query := "SELECT COUNT(*), SUM(t.n) FROM d.$table t WHERE " + comparison(column) +
			pick("", " AND "+comparison(column), " OR "+comparison(column))
		want := ask(t, w, strings.ReplaceAll(query, "$table", "plain"))
		if strings.HasPrefix(want, "error") {
			t.Fatalf("%s: %s", query, want)
		}
		expect(t, w, strings.ReplaceAll(query, "$table", column), want)
	}
}
