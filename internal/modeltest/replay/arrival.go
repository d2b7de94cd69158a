package replay

import (
	"cmp"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/workspace"
)

// chooseArrivals decides which sources arrive day by day, and by which column. Sharded and
// time-partitioned ones do. If there is none, the largest that has a time does; the others are taken for dimensions.
func (p *replay) chooseArrivals() error {
	var dated []*source
	for _, s := range p.sources {
		switch spec := s.Partitioning; {
		case s.Kind == catalog.Wildcard:
			s.arrival = sqltree.TableSuffix
		case spec != nil && spec.Column == partition.IngestionTime:
			s.arrival = partition.IngestionTime
		case spec != nil && spec.Kind != schema.Int64:
			s.arrival = p.likeliestArrival(s)
		case p.likeliestArrival(s) != "":
			dated = append(dated, s)
		}
		if err := p.applyArrivals(s); err != nil {
			return err
		}
	}
	if len(dated) > 0 && !slices.ContainsFunc(p.sources, func(s *source) bool { return s.arrival != "" }) {
		largest := slices.MaxFunc(dated, func(a, b *source) int {
			return cmp.Or(cmp.Compare(a.rows, b.rows),
				cmp.Compare(p.interest(p.likeliestArrival(a)), p.interest(p.likeliestArrival(b))))
		})
		largest.arrival = p.likeliestArrival(largest)
	}
	return nil
}

func (r *Runner) checkArrivals(models []*graph.Action) error {
	for _, given := range r.Arrivals {
		if !slices.ContainsFunc(models, func(model *graph.Action) bool {
			_, tables, _ := r.inputs(model) // the model's own replay will report a failure
			return slices.ContainsFunc(tables, func(t *catalog.Table) bool { return isAbout(given, t.Name) })
		}) {
			return workspace.Misusef("--arrival %s is not TABLE.COLUMN of a source that these models read", given)
		}
	}
	return nil
}

// applyArrivals gives a source the column that the user has named for it, if any.
func (p *replay) applyArrivals(s *source) error {
	for _, given := range p.Arrivals {
		if !isAbout(given, s.Name) {
			continue
		}
		i := s.Schema.Index(given[strings.LastIndexByte(given, '.')+1:])
		if i < 0 || !isTime(s.Schema[i].Type) || s.piecemeal() {
			return diag.New(diag.Range{}, "--arrival %s: want a DATE, DATETIME or TIMESTAMP column, "+
				"of a table that is neither sharded nor partitioned by ingestion time", given)
		}
		s.arrival = s.Schema[i].Name
	}
	return nil
}

func isAbout(arrival string, table catalog.Name) bool {
	return table.EndsIn(arrival[:max(strings.LastIndexByte(arrival, '.'), 0)])
}

// likeliestArrival prefers the column that the model's watermark is on, then the partition column, then a finer time.
func (p *replay) likeliestArrival(s *source) string {
	best, bestScore := "", -1
	for _, column := range s.Schema {
		if !isTime(column.Type) {
			continue
		}
		score := 4 * p.interest(column.Name)
		// Where an incremental run filters on two columns, the partition column is there to prune.
		partitions := s.Partitioning != nil && strings.EqualFold(s.Partitioning.Column, column.Name)
		if partitions != (p.interest(column.Name) == watermark) {
			score += 2
		}
		if column.Type.Kind != schema.Date {
			score++
		}
		if score > bestScore {
			best, bestScore = column.Name, score
		}
	}
	return best
}

// The degrees of interest in a column.
const (
	unmentioned = iota
	mentioned
	watermark // incremental runs mention it more often than full ones
)

func (p *replay) interest(column string) int {
	count := func(texts ...diag.Text) (n int) {
		for _, text := range texts {
			for _, t := range sqltext.Code(text.String()) {
				if strings.EqualFold(strings.Trim(t.Text, "`"), column) {
					n++
				}
			}
		}
		return n
	}
	degree := unmentioned
	for _, a := range p.chain {
		if a.Table == nil {
			continue
		}
		full := count(textsOf(a.Table.Full)...)
		if inc := a.Table.Incremental; inc != nil && count(append(textsOf(inc.Script), inc.Where)...) > full {
			return watermark
		}
		if full > 0 {
			degree = mentioned
		}
	}
	return degree
}

func textsOf(s graph.Script) []diag.Text { return slices.Concat(s.Pre, []diag.Text{s.Query}, s.Post) }
