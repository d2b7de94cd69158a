package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/tableio"
)

// Limits on what is taken from each source. Any part of a source makes as fair a test as the whole.
const (
	maxRows = 5000
	maxDays = 400
	// maxPieces bounds the days of a source that is loaded a day at a time.
	maxPieces = 10
)

const (
	day         = 24 * time.Hour
	shardLayout = "20060102"
)

// source is a table that the model reads, directly or not.
type source struct {
	*catalog.Table

	// arrival is the column or pseudocolumn that says when a row arrives. With none, all are there from the start.
	arrival   string
	rows      int64 // in the warehouse
	generated bool
}

// fact is a row of a source.
type fact struct {
	source *source
	at     time.Time // when it belongs; zero if it is there from the start
	suffix string    // of its shard
	row    []value.Value
}

func (f fact) day() time.Time { return f.at.Truncate(day) }

// piecemeal reports whether the rows of each day need a load of their own.
func (s *source) piecemeal() bool {
	return s.arrival == sqltree.TableSuffix || s.arrival == partition.IngestionTime
}

func isTime(t schema.Type) bool {
	return t.Kind == schema.Timestamp || t.Kind == schema.Datetime || t.Kind == schema.Date
}

// gather finds the rows of all sources.
func (p *replay) gather(tables []*catalog.Table) error {
	for _, table := range tables {
		s := &source{Table: table}
		counting := "SELECT COUNT(*) FROM " + s.Name.SQL() + " WHERE " + tableio.Everything(table)
		count, err := tableio.Exec(p.ctx, p.origin.Warehouse, counting)
		if err == nil {
			s.rows = int64(count.Rows[0][0].(value.Int))
		} else if !warehouse.Is(err, warehouse.NotFound) {
			return fmt.Errorf("cannot read %s: %w", s.Name, err)
		}
		p.sources = append(p.sources, s)
	}
	if err := p.chooseArrivals(); err != nil {
		return err
	}
	for _, s := range p.sources {
		if s.rows == 0 {
			continue
		}
		facts, err := p.read(s)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", s.Name, err)
		}
		p.add(s, facts)
	}
	// Invented rows follow the days of the real ones.
	p.arrange()
	for _, s := range p.sources {
		s.generated = s.rows == 0
		if s.generated {
			p.add(s, p.generate(s))
		}
	}
	p.arrange()
	if len(p.days) == 0 {
		p.spread()
	}
	if len(p.days) == 0 {
		return diag.New(p.model.Range, "%s reads no source whose rows could arrive", p.model.Target.Short())
	}
	return nil
}

func (p *replay) add(s *source, facts []fact) {
	p.facts = append(p.facts, facts...)
	origin := english.LargeCount(s.rows, "row")
	if s.generated {
		origin = english.LargeCount(len(facts), "generated row")
	} else if int64(len(facts)) < s.rows {
		origin = fmt.Sprintf("%d of %s", len(facts), origin)
	}
	if s.arrival != "" {
		origin += ", arriving by " + s.arrival
	}
	p.note("%s: %s", s.Name.Short(), origin)
}

// arrange sorts the facts, and lists their days.
func (p *replay) arrange() {
	slices.SortStableFunc(p.facts, func(a, b fact) int { return a.at.Compare(b.at) })
	p.days = nil
	for _, f := range p.facts {
		if !f.at.IsZero() {
			p.days = append(p.days, f.day())
		}
	}
	p.days = slices.Compact(p.days)
}

// spread has the largest source arrive over a few days in the order of its rows, for want of any time.
func (p *replay) spread() {
	const days = 4
	if len(p.facts) == 0 {
		return
	}
	largest := slices.MaxFunc(p.sources, func(a, b *source) int { return cmp.Compare(a.rows, b.rows) })
	var own []*fact
	for i := range p.facts {
		if p.facts[i].source == largest {
			own = append(own, &p.facts[i])
		}
	}
	for i, f := range own {
		f.at = p.today().AddDate(0, 0, i*days/len(own)-days)
	}
	largest.arrival = ""
	p.note("no source has a time, so the rows of %s arrive in the order of their columns", largest.Name.Short())
	p.arrange()
}

func (p *replay) today() time.Time { return p.origin.Now().UTC().Truncate(day) }

// read takes the same rows each time: the last days, and as many of each as the limits allow.
func (p *replay) read(s *source) ([]fact, error) {
	at, suffix, days := "CAST(NULL AS TIMESTAMP)", "''", maxDays
	if s.Kind == catalog.Wildcard {
		suffix = sqltree.TableSuffix
	}
	if s.arrival == sqltree.TableSuffix {
		at = fmt.Sprintf("SAFE.PARSE_TIMESTAMP('%%Y%%m%%d', RIGHT(CONCAT(%s, _TABLE_SUFFIX), 8))",
			sqltext.QuoteString(s.prefix()))
	} else if s.arrival != "" {
		at = "TIMESTAMP(" + sqltext.Ident(s.arrival) + ")"
	}
	if s.piecemeal() {
		days = maxPieces
	}
	columns := sqltext.IdentList(s.Schema.Names())
	sql := fmt.Sprintf(`SELECT %s AS tidemark_at, %s AS tidemark_suffix, %s FROM %s WHERE %s`,
		at, suffix, columns, s.Name.SQL(), tableio.Everything(s.Table))
	if s.rows > maxRows || s.arrival != "" {
		sql = fmt.Sprintf(`WITH dated AS (%s),
			days AS (SELECT DISTINCT DATE(tidemark_at) AS tidemark_day FROM dated ORDER BY 1 DESC LIMIT %d)
			SELECT * FROM dated WHERE tidemark_at IS NULL OR DATE(tidemark_at) IN (SELECT tidemark_day FROM days)`,
			sql, days)
	}
	if s.rows > maxRows {
		sql += fmt.Sprintf(` QUALIFY ROW_NUMBER() OVER (PARTITION BY DATE(tidemark_at)
			ORDER BY FARM_FINGERPRINT(TO_JSON_STRING(dated)))
			<= (SELECT DIV(%d, COUNT(*)) FROM days)`, maxRows)
	}
	result, err := tableio.Exec(p.ctx, p.origin.Warehouse, sql)
	slices.SortFunc(result.Rows, value.CompareRows)
	facts := make([]fact, len(result.Rows))
	for i, row := range result.Rows {
		facts[i] = fact{source: s, suffix: value.Text(row[1]), row: row[2:]}
		// A time such as 9999-12-31 stands for "never", and no clock should follow it.
		if at, ok := row[0].(value.Timestamp); ok && at.UTC().Year() >= 1960 && at.UTC().Year() < 2160 {
			facts[i].at = at.UTC()
		}
	}
	return slices.DeleteFunc(facts, p.belongsElsewhere), err
}

// belongsElsewhere reports whether a narrower source delivers the fact's shard,
// as events_intraday_* does some of events_*.
func (p *replay) belongsElsewhere(f fact) bool {
	s, shard := f.source, f.source.prefix()+f.suffix
	return s.Kind == catalog.Wildcard && slices.ContainsFunc(p.sources, func(other *source) bool {
		narrower := other.Kind == catalog.Wildcard && len(other.prefix()) > len(s.prefix()) &&
			strings.HasPrefix(shard, other.prefix())
		return other.Name.Project == s.Name.Project && other.Name.Dataset == s.Name.Dataset &&
			(narrower || other.Name.Object == shard)
	})
}

// prefix is what the names of a wildcard's shards start with.
func (s *source) prefix() string { return strings.TrimSuffix(s.Name.Object, "*") }
