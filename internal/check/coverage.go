package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

// point is a time, as an offset from something that need not be known. Points with one anchor can be compared.
type point struct {
	anchor string // empty for a literal
	at     time.Time
}

// unanchored is the time of a point that has an anchor and no offset.
var unanchored = time.Date(2024, time.January, 15, 0, 0, 0, 0, time.UTC)

func (p point) add(d time.Duration) point { return point{p.anchor, p.at.Add(d)} }

// in moves a point by a zone's offset from UTC, forward or back.
func (p point) in(zone string, sign int) point {
	location, err := time.LoadLocation(zone)
	if err != nil {
		return point{p.anchor + " in " + zone, p.at}
	}
	_, seconds := p.at.In(location).Zone()
	return p.add(time.Duration(sign*seconds) * time.Second)
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{
		time.DateOnly, time.DateTime, "2006-01-02T15:04:05", time.RFC3339, "2006-01-02 15:04:05Z07",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			if strings.HasSuffix(text, "23:59:59") { // meant as the end of the day
				t = t.Add(time.Second - time.Microsecond)
			}
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

func (s *script) pointOf(e *sqltree.Syntax, part *sqltree.Part) point {
	inner, by, known := shifted(e)
	selection, item := scalar(e)
	switch v := variable(e, part); {
	case known:
		return s.pointOf(inner, part).add(by)
	case e.Is("StringLiteral"):
		if t, ok := parseTime(e.Detail); ok {
			return point{at: t}
		}
	case e.Is("DateOrTimeLiteral"), castsTo(e, "timestamp"), castsTo(e, "datetime"), castsTo(e, "date") &&
		e.At(0).Is("StringLiteral"):
		return s.pointOf(e.At(0), part)
	case function(e) == "timestamp" && e.At(1).Is("StringLiteral"):
		return s.pointOf(e.At(0), part).in(e.At(1).Detail, -1)
	case isClock(e) && len(e.Children) == 0:
		return point{lastName(e), unanchored}
	case item != nil && len(selection.Children) == 1:
		return s.pointOf(item, part)
	case v != nil && len(e.Path) == 1 && v.Value != nil:
		return s.pointOf(s.syntax(v.Value), v.Value)
	case v != nil:
		return point{fmt.Sprintf("%s%p", spelling(e), v), unanchored}
	case e.Has("Query"): // what it reads may change between statements
		return point{fmt.Sprint("subquery ", e.Offset), unanchored}
	}
	return point{spelling(e), unanchored}
}

// limit is a comparison that bounds a column, in the terms of the rows that are written.
type limit struct {
	comparison
	point   point
	dated   bool // it compares whole days
	precise bool // it compares instants, though the written column is a date
	moved   bool // a shift or a zone lies between it and the written column
}

// coverage is the range of one column that a statement covers.
type coverage struct {
	limits []limit
	// whole is set if nothing but the limits can narrow the range.
	whole bool
	dated bool // the column is known to hold dates
}

// edge is an end of a coverage. A lower one is included, and an upper one is not.
type edge struct {
	point
	by limit
}

// edges returns the lower or the upper ends that the limits set, given the distance between two values of the column.
func (w coverage) edges(lower bool, grain time.Duration) (edges []edge) {
	for _, l := range w.limits {
		step := grain
		if l.dated {
			step = day
		} else if l.precise {
			step = time.Microsecond
		}
		switch e := (edge{l.point, l}); {
		case lower && l.operator == ">", !lower && (l.operator == "<=" || l.operator == "="):
			edges = append(edges, edge{e.add(step), l})
		case lower && l.isLower(), !lower && l.isUpper():
			edges = append(edges, e)
		}
	}
	return edges
}

// grains lists the distances that two values of a table's column may have.
func (s *script) grains(part *sqltree.Part, name string, w coverage) []time.Duration {
	var kind schema.Kind
	if table := s.tables.Table(part.Target); table != nil && table.Schema.Index(name) >= 0 {
		kind = table.Schema[table.Schema.Index(name)].Type.Kind
	}
	switch {
	case kind == schema.Timestamp || kind == schema.Datetime:
		return []time.Duration{time.Microsecond}
	case kind != "" || w.dated:
		return []time.Duration{day}
	}
	return []time.Duration{day, time.Microsecond}
}

// limitOn turns a comparison into a limit on the column in its subject.
func (s *script) limitOn(c comparison, subject column, part *sqltree.Part) limit {
	value := s.pointOf(c.value, part).add(-subject.shift)
	if subject.zone != "" {
		value = value.in(subject.zone, -1)
	}
	return limit{comparison: c, point: value, dated: subject.dated, moved: subject.shift != 0 || subject.zone != ""}
}

// windows returns the range that a condition sets for each column, by name.
func (s *script) windows(condition *sqltree.Syntax, part *sqltree.Part) map[string]coverage {
	windows := map[string]coverage{}
	for _, c := range comparisons(condition, part) {
		if subject, ok := columnOf(c.subject); ok {
			windows[subject.name] = coverage{
				limits: append(windows[subject.name].limits, s.limitOn(c, subject, part)), whole: true,
			}
		}
	}
	return windows
}

// written returns the range of a column in the rows that a write's query yields.
func (s *script) written(w write, name string) coverage {
	stages, complete := lineage(w.source, name, s.temporaries(w.part))
	result := coverage{whole: complete}
	for i, st := range stages {
		where := st.selection.Child("WhereClause")
		understood := map[*sqltree.Syntax]bool{}
		for _, c := range comparisons(where, w.part) {
			subject, simple := columnOf(c.subject)
			through := stages[:i+1]
			switch {
			case simple && st.reads(subject):
			case st.expr != nil && spelling(c.subject) == spelling(st.expr):
				subject, through = column{}, stages[:i]
			default:
				// A test of another column for one value says nothing of this one's range.
				understood[c.at] = c.operator == "=" && c.value.Is("StringLiteral", "IntLiteral", "BooleanLiteral") &&
					s.pointOf(c.value, w.part).anchor != ""
				continue
			}
			result.limits, understood[c.at] = append(result.limits, lift(s.limitOn(c, subject, w.part), through)), true
		}
		result.dated = result.dated || st.input.dated
		result.whole = result.whole && st.selection.Child("Having", "Qualify") == nil &&
			len(items(st.selection)) == 1 &&
			!slices.ContainsFunc(conjuncts(where), func(n *sqltree.Syntax) bool { return !understood[n] })
	}
	return result
}

// lift restates a limit on the input of some stages as one on their output.
func lift(l limit, stages []stage) limit {
	for _, st := range stages {
		l.point = l.point.add(st.input.shift)
		if st.input.zone != "" {
			l.point = l.point.in(st.input.zone, 1)
		}
		l.precise, l.moved = l.precise || st.input.dated, l.moved || st.input.shift != 0 || st.input.zone != ""
	}
	return l
}

// exceeds returns an edge of narrow beyond which w has rows, on the lower or the upper side. It must be
// so for every grain, and is never claimed of edges that cannot be compared.
func (w coverage) exceeds(narrow coverage, lower bool, grains []time.Duration) (found limit, ok bool) {
	for _, grain := range grains {
		outer, inner := w.edges(lower, grain), narrow.edges(lower, grain)
		i := slices.IndexFunc(inner, func(in edge) bool {
			return !slices.ContainsFunc(outer, func(out edge) bool {
				return out.anchor != in.anchor || lower && !out.at.Before(in.at) || !lower && !out.at.After(in.at)
			})
		})
		if i < 0 || !w.whole {
			return limit{}, false
		}
		found = inner[i].by
	}
	return found, true
}
