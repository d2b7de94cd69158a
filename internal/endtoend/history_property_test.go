package endtoend

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy/window"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

var keptHistories = flag.Int("kept-histories", 3, "how many histories TestBuiltDaysStay plays")

// chronicle plays random events around mart.daily, a table under history: keep or onModelChange: forward.
// It knows from the events alone which days must stay, and which must follow the query.
type chronicle struct {
	*story
	*queries

	source *feed
	query  string // with FACTOR for that number
	factor int
	given  settings.Window
	cut    int // the hour before which retention has taken the source's rows
	newest int // the hour of its latest rows

	// These are sets of days, by the ids of their partitions.
	outlived map[string]bool // they were built from rows that have since expired
	older    map[string]bool // they were built by an earlier model, or adopted, and their sources stand
	// reach is the last day that can depend on the oldest rows which the source has had at any time.
	reach string
	// touched reports whether an event since the last run may have reached a day.
	touched func(day string) bool
}

// Under history: keep, the days whose sources have expired stay, those that are not frozen equal the query, and no
// day shrinks unless a message names a snapshot that has its rows. Under forward, only a source's change reaches a day.
func TestBuiltDaysStay(t *testing.T) {
	t.Parallel()
	play(t, *keptHistories, func(s *story) {
		c := newChronicle(s)
		c.update()
		for range 7 {
			events := []func(){
				c.expire, c.expire, c.expire, c.arrive, c.correct, c.correct, c.editModel, c.editModel,
				c.partitionAnew, c.goBack, c.changeSettings, c.rebuild,
			}
			pick(c.Rand, events...)()
			c.update()
		}
	}, "partial updates", "days that outlived their source", "days of an older model")
}

func newChronicle(s *story) *chronicle {
	c := &chronicle{story: s, queries: newQueries(s.seed), factor: 1, newest: spanHours}
	c.outlived, c.older, c.touched = map[string]bool{}, map[string]bool{}, everyDay
	c.given = settings.Window{KeepHistory: s.seed%3 != 2, Forward: s.seed%3 != 0, Batch: someBatch(c.Rand)}
	c.source = &feed{origin: pick(c.Rand, append(slices.Clone(origins), origins[1], origins[1])...), name: "s0"}
	table, day := "raw.s0", "DATE("+c.source.read+")"
	switch {
	case c.source.sharded():
		table = "`raw.s0_*`"
	case c.source.kind == "INT64":
		day = "DATE_FROM_UNIX_DATE(p)"
	case c.source.kind == "TIMESTAMP":
		day = pick(c.Rand, day, fmt.Sprintf("DATE(%s, %s)", c.source.read, c.zone()))
	}
	c.query = strings.Replace(pick(c.Rand,
		"SELECT p, k, n * FACTOR AS n FROM (A)",
		"SELECT p, SUM(n + 1) * FACTOR AS n FROM (A) GROUP BY p",
		"SELECT DISTINCT p, FACTOR * COUNT(*) OVER (ORDER BY UNIX_DATE(p) RANGE 2 PRECEDING) AS n FROM (A)",
	), "(A)", fmt.Sprintf("(SELECT %s AS p, k, n FROM %s)", day, table), 1)
	var hours []int
	for hour := 0; hour < spanHours; hour += 5 + c.IntN(8) {
		hours = append(hours, hour)
	}
	if !c.source.sharded() {
		hours = append(hours, pick(c.Rand, 0, 0, nullHour, ancientHour, -firstSecond/3600))
	}
	c.do("CREATE SCHEMA raw; " + c.source.create() + "; " + c.source.insert(c.Rand, hours))
	c.note("%s, with %+v", c.query, c.given)
	return c
}

// regular reports whether a partition is neither that of NULL nor of a stray row.
func regular(day string) bool { return dayOf(-48) <= day && day <= dayOf(3*spanHours) }

func everyDay(string) bool { return true }

const dayID = "20060102"

func dayOf(hour int) string {
	return time.Unix(firstSecond+3600*int64(hour), 0).UTC().Format(dayID)
}

func (c *chronicle) action() *graph.Action {
	return windowTable("daily", "p", strings.ReplaceAll(c.query, "FACTOR", fmt.Sprint(c.factor)))
}

func (c *chronicle) set(on workshop) workshop {
	on.settings.Window = new(c.given)
	return on
}

func (c *chronicle) runOn(on workshop, options plan.Options) *commit.Result {
	action := c.action()
	runner := c.set(on).runner(commit.Execute, action)
	runner.Options = options
	return c.perform(runner, action).Results[0]
}

// computed returns the query's rows by day.
func (c *chronicle) computed() map[string][]string {
	return partsOf(c.result(c.action().Table.Full.Query.String()), *c.contents("mart.daily").table.Partitioning)
}

// changeSource makes a change that lies between two hours, and returns the days for which the query's rows differ.
func (c *chronicle) changeSource(first, last int, change func()) (days []string) {
	before := c.computed()
	change()
	after := c.computed()
	for _, day := range sortedKeys(before, after) {
		if !slices.Equal(before[day], after[day]) {
			days = append(days, day)
			delete(c.older, day)
		}
	}
	margin := 5 * 24 // a time zone, a window frame, and a partition of two days
	if strings.Contains(c.source.partitionBy, "MONTH") || c.source.kind == "INT64" {
		margin = 99 * 24
	}
	earlier := c.touched
	c.touched = func(day string) bool {
		return earlier(day) || !regular(day) || dayOf(first-margin) <= day && day <= dayOf(last+margin)
	}
	return days
}

// expire takes the oldest rows by a DELETE, which may spare a stray one of long ago, or by the source's own option.
func (c *chronicle) expire() {
	c.cut = min(c.cut+6+c.IntN(40), spanHours-72)
	script := c.source.retention(c.cut)
	switch f := c.source; {
	case f.sharded():
	case c.IntN(3) == 0:
		script += fmt.Sprintf(" AND %s >= %s", f.read, f.at(0))
	case c.IntN(3) == 0 && !strings.Contains(f.partitionBy, "MONTH"):
		script = f.expiry(fmt.Sprint(float64(c.hours.Load()-int64(c.cut)) / 24))
	}
	built := c.contents("mart.daily").parts
	for _, day := range c.changeSource(0, c.cut, func() { c.do(script) }) {
		if c.given.KeepHistory && built[day] != nil && regular(day) {
			c.outlived[day] = true
		}
	}
	if c.IntN(2) == 0 {
		c.arrive()
	}
}

func (c *chronicle) arrive() {
	first := c.newest
	c.newest += 1 + c.IntN(24)
	c.changeSource(first, c.newest, func() { c.do(c.source.insert(c.Rand, []int{first, c.newest})) })
}

// correct adds a late row, which may be older than any that is left, or deletes some rows on purpose.
func (c *chronicle) correct() {
	f, hour := c.source, c.IntN(spanHours-24)
	script := f.insert(c.Rand, []int{hour})
	if hour > c.cut+72 && c.IntN(3) > 0 {
		script = fmt.Sprintf("DELETE raw.s0 WHERE %s BETWEEN %s AND %s", f.read, f.at(hour), f.at(hour+12))
		if f.sharded() {
			script = "DROP TABLE IF EXISTS " + f.shard(hour)
		}
	}
	c.changeSource(hour, hour+12, func() { c.do(script) })
}

func (c *chronicle) partitionAnew() {
	c.do(c.repartition(c.source))
	c.touched = everyDay
}

func (c *chronicle) editModel() {
	c.factor++
	c.note("FACTOR is %d", c.factor)
	if c.given.Forward {
		c.takeAsBuilt()
	} else {
		c.touched, c.older = everyDay, map[string]bool{}
	}
}

func (c *chronicle) takeAsBuilt() {
	for _, day := range sortedKeys(c.contents("mart.daily").parts, c.computed()) {
		c.older[day] = true
	}
}

func (c *chronicle) changeSettings() {
	if c.IntN(2) == 0 {
		if c.given.Forward = !c.given.Forward; !c.given.Forward {
			c.touched, c.older = everyDay, map[string]bool{}
		}
	} else if c.given.KeepHistory = !c.given.KeepHistory; !c.given.KeepHistory {
		c.touched, c.outlived = everyDay, map[string]bool{}
	}
	c.note("the settings are %+v", c.given)
}

// expectRefusal runs, and wants the table left alone with a message.
func (c *chronicle) expectRefusal(options plan.Options, message string) {
	before := c.contents("mart.daily")
	if said := messages(c.runOn(c.workshop, options)); !strings.Contains(strings.Join(said, "\n"), message) {
		c.fail("the run did not stop and say %q", message)
	}
	c.expectSame(before, c.contents("mart.daily"), "a run that was refused has changed the table")
}

func (c *chronicle) rebuild() {
	if c.given.KeepHistory {
		c.expectRefusal(pick(c.Rand, plan.Options{FullRefresh: true}, plan.Options{Literal: true}), "history: keep")
		return
	}
	before := c.contents("mart.daily")
	result := c.runOn(c.workshop, plan.Options{FullRefresh: true})
	c.expectSame(c.literally(c.action()), c.contents("mart.daily"), "a full refresh is not what --literal gives")
	if c.given.Forward {
		c.expectCopy(before, sortedKeys(before.parts), messages(result))
	}
	clear(c.older)
}

// goBack restores a snapshot, or loses the ledger. Runs must then stop until the table is adopted.
func (c *chronicle) goBack() {
	if !c.restore("daily") {
		c.do("DROP TABLE tidemark.ledger__mart__daily")
	}
	clear(c.outlived)
	clear(c.older)
	if !c.given.KeepHistory && !c.given.Forward {
		c.touched = everyDay
		return
	}
	c.expectRefusal(plan.Options{}, "adopt")
	adoption := window.Adoption{Built: func(partition.Spec) (partition.Set, error) { return partition.All(), nil }}
	action := c.action()
	runner := c.set(c.workshop).runner(commit.Execute, action)
	if result := runner.Apply(c.t.Context(), action, adoption); result.Cause != nil {
		c.fail("adopt failed: %v", result.Cause)
	}
	c.note("adopted")
	c.takeAsBuilt()
}

// update runs, perhaps after a run that fails or beside another, and judges each day.
func (c *chronicle) update() {
	before := c.contents("mart.daily")
	var said []string
	runOn := func(on workshop) *commit.Result {
		result := c.runOn(on, plan.Options{})
		said = append(said, messages(result)...)
		return result
	}
	on := c.workshop
	switch c.IntN(6) {
	case 0:
		runOn(c.faulty())
	case 1:
		on = c.interrupted(func() { runOn(c.workshop) })
	}
	if runOn(on).Status == commit.Failed {
		c.fail("the run failed")
	}
	c.expectNothingAside()
	c.judge(before, said)
	c.touched = func(string) bool { return false }
}

func (c *chronicle) judge(before contents, said []string) {
	now, computed, frozen := c.contents("mart.daily"), c.computed(), c.frozen()
	days := sortedKeys(computed)
	oldest, _ := time.Parse(dayID, days[slices.IndexFunc(days, regular)])
	c.reach = max(c.reach, oldest.AddDate(0, 0, 4).Format(dayID))
	var shrunk []string
	for _, day := range sortedKeys(before.parts, now.parts, computed) {
		stays, right := slices.Equal(before.parts[day], now.parts[day]), slices.Equal(computed[day], now.parts[day])
		fault := ""
		switch {
		case c.outlived[day] && !stays:
			fault = "has changed, though its sources have expired"
		case c.outlived[day]:
			c.count["days that outlived their source"]++
		case c.older[day] && !stays && !c.touched(day):
			fault = "has changed, though nothing has reached it"
		case right:
		case c.older[day] && stays:
			c.count["days of an older model"]++
		case !stays || !frozen(day):
			fault = "is not what the query gives"
		case day > c.reach && regular(day):
			fault = "is frozen, though its sources are whole"
		}
		if fault != "" {
			c.fail("%s %s\nbefore: %q\nnow:    %q\nquery:  %q", day, fault, before.parts[day], now.parts[day],
				computed[day])
		}
		if len(now.parts[day]) < len(before.parts[day]) {
			shrunk = append(shrunk, day)
		}
	}
	if c.given.KeepHistory && shrunk != nil {
		c.expectCopy(before, shrunk, said)
	}
}

// frozen tells the days that the ledger has set aside.
func (c *chronicle) frozen() func(day string) bool {
	seen, err := c.observe(c.action())
	if err != nil {
		c.fail("%v", err)
	}
	spec := seen.Model.Partitioning
	return func(day string) bool {
		return c.given.KeepHistory && seen.Record.Frozen.Overlaps(spec.Values(spec.ParseID(day)))
	}
}

// expectCopy wants a message to name a snapshot that has some days as they were.
func (c *chronicle) expectCopy(before contents, days, said []string) {
	holdsAll := func(snapshot contents) bool {
		return !slices.ContainsFunc(days, func(day string) bool {
			return !slices.Equal(snapshot.parts[day], before.parts[day])
		})
	}
	if !slices.ContainsFunc(c.namedSnapshots("daily", said), holdsAll) {
		c.fail("no message names a snapshot with the old rows of %s", days)
	}
	c.count["snapshots"]++
}
