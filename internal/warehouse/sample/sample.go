// Package sample copies a bounded range of a table from one warehouse into another.
package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
	"tidemark/internal/warehouse/tableio"
)

const (
	// label marks the tables that a sample made, and that the next may replace.
	label = "tidemark_sample"
	// piece is the staged column that holds a row's shard or ingestion time.
	piece = "tidemark_piece"
)

// Options say what is taken.
type Options struct {
	From, To time.Time // To is left out
	MaxRows  int       // of each table
	Replace  bool      // a local table may be replaced whatever made it
}

// Sampler copies tables.
type Sampler struct {
	Options

	Remote, Local warehouse.Warehouse
}

// Copy is the copy of one table.
type Copy struct {
	Table *catalog.Table
	// Partial is set if Price is only a lower bound.
	Partial bool
	Range   string // in words
	Price   int64  // in bytes billed, by a dry run

	// These are set once it has been made.
	Rows, Billed int64

	filter, query string
	staged        schema.Schema
}

// Plan prices the copy of a table, and makes sure that it would replace nothing of the user's. It bills nothing.
func (s Sampler) Plan(ctx context.Context, table *catalog.Table) (*Copy, error) {
	c := &Copy{Table: table, staged: table.Schema}
	c.filter, c.Range = s.bound(table)
	columns := sqltext.IdentList(table.Schema.Names())
	if pseudo, ok := pseudocolumn(table); ok {
		columns += ", " + pseudo.Name + " AS " + piece
		c.staged = append(slices.Clip(table.Schema), schema.Field{Name: piece, Type: pseudo.Type})
	}
	c.query = fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT %d", columns, table.Name.SQL(), c.filter, s.MaxRows)
	stats, err := s.Remote.Run(ctx, warehouse.Job{SQL: c.query, DryRun: true})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", table.Name, err)
	}
	c.Price, c.Partial = stats.BytesBilled, stats.Partial

	names := []catalog.Name{table.Name}
	if table.Kind == catalog.Wildcard {
		names, err = s.shards(ctx, table.Name, "SELECT DISTINCT _TABLE_SUFFIX FROM "+table.Name.SQL()+
			" WHERE "+c.filter)
	}
	if err != nil && !warehouse.Is(err, warehouse.NotFound) {
		return nil, err
	}
	for _, name := range names {
		if old, err := s.Local.Table(ctx, name); err == nil && !s.Replace && old.Labels[label] == "" &&
			(old.Rows > 0 || old.Kind.IsView()) {
			return nil,
				diag.New(diag.Range{}, "the local warehouse has a %s that no sample made; nothing was copied", name).
					Note("fix", "give --replace to lose it, or --db for another file.")
		} else if err != nil && !warehouse.Is(err, warehouse.NotFound) {
			return nil, err
		}
	}
	return c, nil
}

func pseudocolumn(table *catalog.Table) (schema.Field, bool) {
	if table.Kind == catalog.Wildcard {
		return schema.Field{Name: sqltree.TableSuffix, Type: schema.String.Type()}, true
	}
	return schema.Field{Name: partition.IngestionTime, Type: schema.Timestamp.Type()},
		table.Partitioning != nil && table.Partitioning.Column == partition.IngestionTime
}

// bound returns a condition that prunes a table to the range, and the same in words.
func (s Sampler) bound(table *catalog.Table) (filter, words string) {
	firstDay, endDay := value.DateOf(s.From), value.DateOf(s.To.Add(-time.Microsecond))+1
	var from, to value.Value
	switch spec := table.Partitioning; {
	case table.Kind == catalog.Wildcard:
		const layout = "20060102"
		first, last := firstDay.UTC().Format(layout), (endDay - 1).UTC().Format(layout)
		prefix := sqltext.QuoteString(strings.TrimSuffix(table.Name.Object, "*"))
		return fmt.Sprintf("RIGHT(CONCAT(%s, _TABLE_SUFFIX), 8) BETWEEN '%s' AND '%s'", prefix, first, last),
			"shards " + first + " to " + last
	case spec == nil || spec.Kind == schema.Int64:
		return tableio.Everything(table), "not partitioned by time, so read whole"
	case spec.Kind == schema.Date:
		from, to = firstDay, endDay
	case spec.Kind == schema.Datetime:
		from, to = value.DatetimeOf(s.From), value.DatetimeOf(s.To)
	case spec.Column == partition.IngestionTime: // it holds the start of a row's partition
		from, to = value.Timestamp(spec.KeyAt(s.From)), value.Timestamp(s.To.UnixMicro())
	default:
		from, to = value.Timestamp(s.From.UnixMicro()), value.Timestamp(s.To.UnixMicro())
	}
	column, t := sqltext.Ident(table.Partitioning.Column), table.Partitioning.Kind.Type()
	return fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", column, value.Literal(from, t), value.Literal(to, t)),
		fmt.Sprintf("%s ≤ %s < %s", value.Text(from), column, value.Text(to))
}

// shards returns the names of a wildcard's shards, given a local query of their suffixes.
func (s Sampler) shards(ctx context.Context, wildcard catalog.Name, query string) (names []catalog.Name, err error) {
	suffixes, err := tableio.Exec(ctx, s.Local, query)
	for _, row := range suffixes.Rows {
		shard := wildcard
		shard.Object = strings.TrimSuffix(shard.Object, "*") + value.Text(row[0])
		names = append(names, shard)
	}
	return names, err
}

// Copy replaces the local table. The rows are staged first, so that a failure to fetch them leaves it as it was.
func (s Sampler) Copy(ctx context.Context, c *Copy) (err error) {
	staging := catalog.Name{Dataset: label, Object: "rows"}
	tidy := "DROP SCHEMA IF EXISTS " + staging.Parent().SQL() + " CASCADE"
	if _, err := tableio.Exec(ctx, s.Local, tidy); err != nil {
		return err
	}
	defer func() {
		_, failure := tableio.Exec(context.WithoutCancel(ctx), s.Local, tidy)
		err = cmp.Or(err, failure)
	}()
	if err := tableio.Create(ctx, s.Local, staging, &catalog.Table{Schema: c.staged}); err != nil {
		return err
	}
	if err := s.fetch(ctx, c, staging); err != nil {
		return err
	}
	if c.Table.Kind != catalog.Wildcard {
		return s.replace(ctx, c.Table.Name, c.Table, staging.SQL())
	}
	shards, err := s.shards(ctx, c.Table.Name, "SELECT DISTINCT "+piece+" FROM "+staging.SQL()+" ORDER BY 1")
	for _, shard := range shards {
		suffix := sqltext.QuoteString(shard.Object[len(c.Table.Name.Object)-1:])
		if err := s.replace(ctx, shard, c.Table, staging.SQL()+" WHERE "+piece+" = "+suffix); err != nil {
			return err
		}
	}
	return err
}

func (s Sampler) fetch(ctx context.Context, c *Copy, staging catalog.Name) error {
	file, err := os.CreateTemp("", "tidemark-sample-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	lines := rows.NewLines(file)
	stats, err := s.Remote.Run(ctx, warehouse.Job{SQL: c.query, Output: lines})
	c.Billed = stats.BytesBilled
	err = errors.Join(err, lines.Flush())
	size, _ := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, file.Close()); err != nil || size == 0 {
		return err
	}
	c.Rows, err = s.Local.Load(ctx, warehouse.Load{Table: staging, Path: file.Name()})
	return err
}

func (s Sampler) replace(ctx context.Context, name catalog.Name, like *catalog.Table, from string) error {
	columns := sqltext.IdentList(like.Schema.Names())
	into, values := columns, columns
	if pseudo, ok := pseudocolumn(like); ok && like.Kind != catalog.Wildcard {
		into, values = into+", "+pseudo.Name, values+", "+piece
	}
	script := []string{
		warehouse.CreateDataset(name.Parent(), ""),
		"CREATE TABLE " + name.SQL() + " " + tableio.Layout(like),
		fmt.Sprintf("ALTER TABLE %s SET OPTIONS (labels = [('%s', 'true')])", name.SQL(), label),
		fmt.Sprintf("INSERT %s (%s) SELECT %s FROM %s", name.SQL(), into, values, from),
	}
	if old, err := s.Local.Table(ctx, name); err == nil {
		script = slices.Insert(script, 0, "DROP "+old.Kind.Keyword()+" "+name.SQL())
	}
	_, err := tableio.Exec(ctx, s.Local, strings.Join(script, ";\n"))
	return err
}
