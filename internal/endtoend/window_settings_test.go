package endtoend

import (
	"strings"
	"testing"
	"time"

	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/settings"
)

const settingsTables = `CREATE SCHEMA raw;
CREATE TABLE raw.log PARTITION BY d AS SELECT DATE '2024-03-01' + i AS d, DATE '2024-03-01' + i AS due, 1 AS k
  FROM UNNEST([0, 1, 2, 3]) AS i;
CREATE TABLE raw.dim AS SELECT 1 AS k;
CREATE TABLE FUNCTION raw.logged() AS SELECT * FROM raw.log`

// stage is a change of the warehouse, and then a run with some settings.
type stage struct {
	change, query string
	window        settings.Window
}

// Each story ends in a run that gives the wanted rows, or else fails with the wanted message.
func TestSettingsNeverCostARow(t *testing.T) {
	t.Parallel()
	const (
		byDue  = "SELECT due AS d, COUNT(*) AS n FROM raw.log GROUP BY 1"
		joined = "SELECT due AS d, COUNT(*) AS n FROM raw.log JOIN raw.dim USING (k) GROUP BY 1"
		daily  = "SELECT d, COUNT(*) AS n FROM raw.log JOIN raw.dim USING (k) GROUP BY 1"
		stray  = "INSERT raw.log VALUES ('2024-03-20', '2024-03-01', 2)"
		newRow = "INSERT raw.log VALUES ('2024-03-01', '2024-03-01', 1)"
		expire = "DELETE raw.log WHERE d < '2024-03-04'; INSERT raw.dim VALUES (9)"
		broken = "declared mapping does not hold"
		shards = "SELECT PARSE_DATE('%Y%m%d', _TABLE_SUFFIX) AS d FROM "
		ga     = "SELECT d, COUNT(*) AS n FROM (" + shards + "`raw.ga_*` WHERE _TABLE_SUFFIX < '3' UNION ALL " +
			shards + "`raw.ga_intraday_*`) GROUP BY 1"
		calendar = "SELECT d, COUNT(k) AS n FROM UNNEST([DATE '2024-03-01', '2024-03-20']) AS d " +
			"LEFT JOIN (SELECT due, k FROM raw.log) ON d = due GROUP BY 1"
	)
	var plain settings.Window
	declared := settings.Window{Sources: []settings.Source{{Name: "log", Column: "d"}}}
	keep, forward := settings.Window{KeepHistory: true}, settings.Window{Forward: true}
	lookback := settings.Window{KeepHistory: true, Sources: []settings.Source{{Name: "log", Lookback: time.Hour}}}
	inFunction, moved := strings.Replace(byDue, "raw.log", "raw.logged()", 1),
		strings.Replace(daily, "raw.log", "raw.next", 1)
	for name, c := range map[string]struct {
		stages []stage
		want   string
	}{
		"a mapping declared later":  {[]stage{{stray, byDue, plain}, {newRow, byDue, declared}}, broken},
		"a stray behind a calendar": {[]stage{{stray, calendar, declared}}, broken},
		"a stray that a dimension hid": {
			[]stage{
				{stray, joined, declared}, {"INSERT raw.dim VALUES (2)", joined, declared}, {newRow, joined, declared},
			}, broken,
		},
		"a mapping that cannot be checked": {
			[]stage{{stray, inFunction, declared}, {newRow, inFunction, declared}}, "3 1 1 1",
		},
		"another source, under forward": {[]stage{
			{"SELECT 1", daily, forward},
			{"CREATE TABLE raw.next COPY raw.log; INSERT raw.next (d, k) VALUES ('2024-03-05', 1)", moved, forward},
		}, "1 1 1 1 1"},
		"a shorter source, under keep": {[]stage{
			{"SELECT 1", daily, keep}, {
				"CREATE TABLE raw.next COPY raw.log; DELETE raw.next WHERE d < '2024-03-04'", moved, keep,
			},
		}, "1 1 1 1"},
		"expiry behind a lookback": {[]stage{{"SELECT 1", daily, lookback}, {expire, daily, lookback}}, "1 1 1 1"},
		"intraday shards": {[]stage{
			{
				"CREATE TABLE raw.ga_20240301 AS SELECT 1 AS k; CREATE TABLE raw.ga_intraday_20240302 COPY raw.dim", ga,
				keep,
			},
			{`CREATE TABLE raw.ga_20240302 AS SELECT k FROM raw.log;
				ALTER TABLE raw.ga_intraday_20240302 RENAME TO ga_intraday_20240303`, ga, keep},
		}, "1 4 1"},
	} {
		w := newWorkshop(t, settingsTables)
		var result *commit.Result
		for _, s := range c.stages {
			w.rows(s.change)
			w.settings.Window = &s.window
			result = w.run(windowTable("t", "d", s.query), commit.Execute, plan.Options{})
		}
		got := result.Reason
		if result.Status != commit.Failed {
			got = w.rows("SELECT STRING_AGG(CAST(n AS STRING), ' ' ORDER BY d) FROM mart.t")[0]
		}
		if got != "["+c.want+"]" && (c.want != broken || !strings.Contains(got, broken)) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
