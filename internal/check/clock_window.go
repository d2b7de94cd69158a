package check

import (
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var clockWindow = Rule{
	Name:     "clock-window",
	Severity: diag.Warning,
	Summary:  "A window that starts from the clock, so that an outage leaves a hole",
	Explain: `A filter such as day >= CURRENT_DATE() - 3 assumes that the last run was less than three days ago. After
a longer outage, or when data arrives later than that, the days in between are never loaded, and no run
fails. Start from what the table holds:

    DECLARE since DEFAULT (SELECT COALESCE(MAX(day) - 3, DATE '1000-01-01') FROM mart.daily);

Not reported: a query that also has a limit from its own table, an upper limit, and a window of 90 days
or more, which is taken for a retention period.`,
	run: findClockWindows,
}

// retention is the length from which a window is taken to say how much is kept, not how much is new.
const retention = 90 * day

func findClockWindows(p *pass) {
	for _, w := range p.writes() {
		if p.makes(w.part.Target) || p.action != nil && p.action.Table != nil && !p.incremental {
			continue
		}
		var limits []comparison
		for _, where := range filters(p.sources(w)...) {
			limits = append(limits,
				slices.DeleteFunc(comparisons(where, w.part), func(c comparison) bool { return !c.isLower() })...)
		}
		if slices.ContainsFunc(limits, func(c comparison) bool { return p.mayRead(c.value, w.part.Target, w.part) }) {
			continue
		}
		if i := slices.IndexFunc(limits, func(c comparison) bool { return p.followsClock(c, w.part) }); i >= 0 {
			p.report(limits[i].at.Span(), "this window follows the clock, so an outage leaves a hole in %s",
				w.part.Target.Short()).
				Note("fix", "start from the latest value that the table holds.")
		}
	}
}

// followsClock reports whether a limit lies a short way behind the clock, and depends on no table.
func (s *script) followsClock(c comparison, part *sqltree.Part) bool {
	nodes, _ := s.expand(c.value, part)
	behind := c.operator == "="
	for _, n := range nodes {
		inner, by, known := shifted(n)
		unit := lastName(n.At(1).At(1))
		if n.Is("FromClause") || known && by <= -retention ||
			inner != nil && (unit == "year" || unit == "quarter" || unit == "month" && n.At(1).At(0).Text != "1") {
			return false
		}
		behind = behind || inner != nil && (!known || by < 0)
	}
	return behind && slices.ContainsFunc(nodes, isClock)
}
