package impact

import (
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/sql/prune/mapping"
	"tidemark/internal/sql/sqltree"
)

func dailySource(days int, before, after int64) (*Source, []inputs.PartID) {
	spec := partition.Spec{Column: "day", Kind: schema.Date, Unit: partition.Day}
	declared := mapping.Declared(schema.Date, schema.Date, before*value.MicrosPerDay, after*value.MicrosPerDay)
	source := &Source{Table: &catalog.Table{Partitioning: &spec}, Declared: declared, Maps: []*mapping.Map{declared}}
	var ids []inputs.PartID
	for day := range days {
		ids = append(ids, inputs.PartID(spec.ID(partition.Key(day+day/50)))) // with a gap now and then
	}
	return source, ids
}

// A row passes a trial if it lies where any part of the group reaches.
// No row that its own part cannot give may pass all.
func TestTrialsAreExactAndFew(t *testing.T) {
	for _, c := range []struct{ days, before, after, most int }{
		{5, 0, 3, 5}, {33, 0, 0, 14}, {91, 0, 3, 30}, {400, 7, 30, 100}, {1100, 1, 1, 80},
	} {
		source, ids := dailySource(c.days, int64(c.before), int64(c.after))
		groups := source.trials(ids)
		passes := map[inputs.PartID]partition.Set{}
		for _, group := range groups {
			reach := source.Affects(group)
			for _, id := range group {
				if earlier, ok := passes[id]; ok {
					passes[id] = earlier.Intersect(reach)
				} else {
					passes[id] = reach
				}
			}
		}
		for i, id := range ids {
			if set, tried := passes[id]; !tried || !source.Affects(ids[i:i+1]).Covers(set) {
				t.Fatalf("%+v: a row of %s may lie in %v unnoticed", c, id, set)
			}
		}
		if len(groups) > c.most {
			t.Errorf("%+v: %d trials", c, len(groups))
		}
	}
}

func TestStrays(t *testing.T) {
	for _, c := range []struct {
		days, rows []int64
		first      int64
	}{
		{[]int64{0, 900, 901}, []int64{1, 24, 24}, 900},
		{[]int64{0, 400, 900, 901}, []int64{1, 2, 24, 24}, 900},
		{[]int64{0, 1, 900}, []int64{24, 24, 24}, 0},     // too many rows for strays
		{[]int64{0, 2, 3, 4}, []int64{1, 24, 24, 24}, 0}, // too near
		{[]int64{7}, []int64{1}, 7},
	} {
		var timeline Timeline
		for i, day := range c.days {
			timeline = append(timeline, Stretch{Range: partition.Range{Lo: day, Hi: day + 1}, Rows: c.rows[i]})
		}
		if got := timeline.WithoutStrays()[0].Lo; got != c.first {
			t.Errorf("%v with %v rows begins at %d, want %d", c.days, c.rows, got, c.first)
		}
	}
}

func TestTablesMeetInJoinsAndNotInUnions(t *testing.T) {
	scan := func(name string) *sqltree.TableScan {
		return &sqltree.TableScan{Table: &catalog.Table{Name: catalog.Name{Object: name}}}
	}
	both := &sqltree.CTE{Query: &sqltree.SetOperation{
		Operator: sqltree.UnionAll, Branches: []sqltree.Branch{{Scan: scan("web")}, {Scan: scan("app")}},
	}}
	s := shapeOf(&sqltree.With{
		CTEs: []*sqltree.CTE{both}, Input: &sqltree.Join{Left: &sqltree.CTERef{CTE: both}, Right: scan("rates")},
	})
	meet := func(a, b string) bool { return s.meet[[2]catalog.Name{{Object: a}, {Object: b}}] }
	if !s.mixes || !meet("rates", "web") || !meet("app", "rates") || meet("web", "app") {
		t.Errorf("%+v", s)
	}
}
