package check

import (
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var nullWatermark = Rule{
	Name:     "null-watermark",
	Severity: diag.Warning,
	Summary:  "A watermark that is NULL while the table is empty",
	Explain: `MAX over an empty table is NULL, and no row is later than NULL. Once the table is empty, after a first
build that found no rows or once its partitions have expired, every run succeeds and adds nothing. Give
the watermark a starting value:

    WHERE ts > (SELECT COALESCE(MAX(ts), TIMESTAMP '1000-01-01') FROM mart.events)

--fix makes this edit where the type is known. It leaves a MAX that has a filter of its own, since that
can be NULL while the table holds rows, which would then be loaded twice. It also leaves one whose variable
serves as more than a lower limit of that table's rows.`,
	Fixes: true,
	run:   findNullWatermarks,
}

func findNullWatermarks(p *pass) {
	for _, w := range p.writes() {
		for _, where := range filters(p.sources(w)...) {
			for _, c := range comparisons(where, w.part) {
				m, ok := p.watermark(c.value, w.part, w.part.Target)
				if !ok || !c.isLower() {
					continue
				}
				f := p.report(m.call.Span(), "this watermark is NULL while %s is empty, so no rows will arrive",
					w.part.Target.Short())
				f.Note("fix", "give it a starting value with COALESCE.")
				if _, item := scalar(c.value); c.operator != "=" {
					f.Fix = p.guard(m, w, item == m.call)
				}
			}
		}
	}
}

// watermark is a call of MAX over the table that is written.
type watermark struct {
	call, selection *sqltree.Syntax
	part            *sqltree.Part
	// uses are the references to variables through which it reaches the filter.
	uses []*sqltree.Syntax
}

// watermark finds the MAX whose being NULL makes an expression NULL.
func (s *script) watermark(e *sqltree.Syntax, part *sqltree.Part, table catalog.Name) (watermark, bool) {
	var from *sqltree.Syntax
	var uses []*sqltree.Syntax
	for e != nil {
		inner, _, _ := shifted(e)
		selection, item := scalar(e)
		switch v, name := variable(e, part), function(e); {
		case inner != nil:
			e = inner
		case item != nil:
			e, from = item, selection
		case v != nil && len(e.Path) == 1 && v.Value != nil:
			e, part, uses = s.syntax(v.Value), v.Value, append(uses, e)
		case name == "max":
			tables := items(from)
			return watermark{e, from, part, uses}, len(tables) == 1 && names(tables[0], table, part)
		case e.Is("CastExpression"), strings.HasSuffix(name, "_trunc"),
			slices.Contains([]string{"date", "datetime", "timestamp", "timestamp_micros", "unix_micros"}, name):
			e = e.At(0)
		case strings.HasPrefix(name, "format_"), strings.HasPrefix(name, "parse_"):
			e = e.At(1)
		default:
			e = nil
		}
	}
	return watermark{}, false
}

// guard wraps a watermark in COALESCE. The year 1000 leaves room to subtract a lookback. The least INT64
// does not, so it serves only where the watermark is compared as it is.
func (s *script) guard(m watermark, w write, direct bool) []Edit {
	if len(m.selection.Children) != 2 || m.part.Tree == nil || !s.onlyLimits(m, w.part.Target) {
		return nil
	}
	var least string
	for n := range sqltree.All(m.part.Tree) {
		aggregate, ok := n.(*sqltree.Aggregate)
		if !ok || len(aggregate.Calls) != 1 || !m.selection.Span().Holds(aggregate.Calls[0].At) {
			continue
		}
		switch kind := aggregate.Calls[0].Column.Type.Kind; {
		case kind == schema.Date || kind == schema.Datetime || kind == schema.Timestamp:
			least = string(kind) + " '1000-01-01'"
		case kind == schema.Int64 && direct:
			least = "-9223372036854775808"
		}
	}
	at, ok := s.editable(m.call.Span())
	if _, shared := s.inTwin(at); !ok || shared || least == "" {
		return nil
	}
	return []Edit{before(at, "COALESCE("), after(at, ", "+s.quoted(at, least)+")")}
}

// onlyLimits reports whether a watermark does nothing but limit one table's rows from below. Any other use of the
// variables that carry it could tell a starting value from NULL.
func (s *script) onlyLimits(m watermark, table catalog.Name) bool {
	harmless := mapped(m.uses[min(1, len(m.uses)):], (*sqltree.Syntax).Span)
	for _, part := range s.Parts {
		if isDML(part) && isPermanent(part.Target) && part.Target != table {
			return false
		}
		if part.Target.Object == "" {
			continue
		}
		n := s.syntax(part)
		conditions := filters(n)
		if n.Is("DeleteStatement") {
			conditions = append(conditions, n.At(len(n.Children)-1))
		} else if n.Is("MergeStatement") {
			conditions = append(conditions, mergeCondition(n))
		}
		for _, condition := range conditions {
			for _, c := range comparisons(condition, part) {
				if same, _ := s.watermark(c.value, part, table); !c.isUpper() && same.call == m.call {
					harmless = append(harmless, c.value.Span())
				}
			}
		}
	}
	return !s.parsed.Any(func(n *sqltree.Syntax) bool {
		carries := n.Is("PathExpression") && slices.ContainsFunc(m.uses, func(use *sqltree.Syntax) bool {
			return strings.EqualFold(use.Path[0], n.Path[0])
		})
		return carries && !slices.ContainsFunc(harmless, func(at sqltree.Span) bool { return at.Holds(n.Span()) })
	})
}
