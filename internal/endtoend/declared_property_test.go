package endtoend

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

var declaredHistories = flag.Int("declared-histories", 2, "how many histories TestADeclaredMappingHoldsOrStops plays")

// clicks plays random events around a table of days, whose source is partitioned by the day of arrival.
type clicks struct {
	*story

	action *graph.Action
	days   int
	// The table's settings say that a row arrives at most so many days before and after its day, if declared is set.
	declared      bool
	before, after int
}

// A run under a declared mapping leaves the right rows, or else fails and changes nothing.
// It fails only if a row breaks the mapping.
func TestADeclaredMappingHoldsOrStops(t *testing.T) {
	t.Parallel()
	play(t, *declaredHistories, func(s *story) {
		// Many partitions are tried in groups, and few one by one.
		c := &clicks{story: s, days: pick(s.dice, 6, 10), declared: s.seed%4 != 2, after: s.dice.IntN(3)}
		if s.seed%2 == 1 {
			c.days = 34 + s.dice.IntN(16)
		}
		c.action = windowTable("daily", "p", pick(s.dice,
			"SELECT p, SUM(n) AS n FROM raw.clicks GROUP BY p",
			"SELECT p, n FROM raw.clicks",
			"SELECT p, c.n * d.n AS n FROM raw.clicks AS c JOIN raw.dim AS d USING (k)",
			"SELECT p, n FROM raw.clicks UNION ALL SELECT DATE '2024-01-03', n FROM raw.dim",
		))
		s.note("%s", c.action.Table.Full.Query)
		s.do(fmt.Sprintf(`CREATE SCHEMA raw; CREATE TABLE raw.dim AS SELECT 1 AS k, 2 AS n;
			CREATE TABLE raw.clicks PARTITION BY arrived AS SELECT DATE '2024-01-01' + i AS arrived,
			DATE '2024-01-01' + i AS p, 1 AS k, 1 AS n FROM UNNEST(GENERATE_ARRAY(0, %d)) AS i`, c.days-1))
		pick(s.dice, c.arriveInTime, c.arriveAnyTime, c.arriveAnyTime, c.arriveAnyTime)()
		c.update()
		for range 4 {
			pick(s.dice, c.arriveInTime, c.arriveAnyTime, c.arriveAnyTime, c.redeclare, c.redeclare, c.dropLate)()
			c.update()
		}
	}, "partial updates", "broken mappings")
}

func (c *clicks) add(day, arrived int) {
	c.do(fmt.Sprintf("INSERT raw.clicks VALUES (DATE '2024-01-01' + %d, DATE '2024-01-01' + %d, 1, 100)", arrived, day))
}

func (c *clicks) arriveInTime() {
	day := c.dice.IntN(c.days)
	c.add(day, day-c.before+c.dice.IntN(c.before+c.after+1))
}

// arriveAnyTime favours the distances at which a check by groups of partitions could confuse two of them.
func (c *clicks) arriveAnyTime() {
	late := min(pick(c.dice, c.after+1, 5+c.dice.IntN(3), 32, 32, c.dice.IntN(c.days)), c.days-1)
	day := c.dice.IntN(c.days - late)
	if c.dice.IntN(4) == 0 {
		day, late = day+late, -late
	}
	c.add(day, day+late)
}

func (c *clicks) redeclare() {
	c.declared, c.before, c.after = !c.declared || c.dice.IntN(4) > 0, c.dice.IntN(2), c.dice.IntN(4)
	if c.dice.IntN(3) == 0 {
		c.dropLate()
	}
}

func (c *clicks) breaking() string {
	return fmt.Sprintf("FROM raw.clicks WHERE DATE_DIFF(arrived, p, DAY) NOT BETWEEN %d AND %d", -c.before, c.after)
}

func (c *clicks) dropLate() { c.do("DELETE " + c.breaking()) }

// update runs until it succeeds. If a breaking row has got through, its day is computed again, which would drop it.
func (c *clicks) update() {
	for !c.succeeds() {
		c.count["broken mappings"]++
		pick(c.dice, c.dropLate, func() { c.before, c.after = c.days+4, c.days+4 })()
	}
	if c.declared && c.rows("SELECT 1 "+c.breaking()) != nil {
		c.do("INSERT raw.clicks SELECT p, p, 1, 1 " + c.breaking())
		c.succeeds()
	}
}

func inDays(n int) settings.Distance {
	return settings.Distance{Time: time.Duration(n) * 24 * time.Hour}
}

func (c *clicks) succeeds() bool {
	c.settings.Window = &settings.Window{}
	if c.declared {
		c.note("the mapping is before: %dd, after: %dd", c.before, c.after)
		mapping := settings.Source{Name: "clicks", Column: "arrived", Before: inDays(c.before), After: inDays(c.after)}
		c.settings.Window.Sources = []settings.Source{mapping}
	}
	before := c.contents("mart.daily")
	runner := c.runner(commit.Execute, c.action)
	runner.Options = plan.Options{FullRefresh: c.dice.IntN(10) == 0}
	result := c.perform(runner, c.action).Results[0]
	c.expectNothingAside()
	if result.Status != commit.Failed {
		c.expectSame(c.literally(c.action), c.contents("mart.daily"), "the table is not what --literal gives")
		return true
	}
	if !strings.Contains(result.Reason, "declared mapping does not hold") || c.rows("SELECT 1 "+c.breaking()) == nil {
		c.fail("the run failed, though it should not")
	}
	c.expectSame(before, c.contents("mart.daily"), "a run that failed has changed the table")
	return false
}
