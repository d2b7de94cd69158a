package function

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// shortcut writes a call as a DuckDB expression that agrees with its definition in Go, which the
// expression can call as $g. It returns "" for a call that it does not suit.
type shortcut func(*Call) string

// as is a shortcut for every call.
func as(template string) shortcut {
	return func(c *Call) string { return c.sql(template) }
}

// on limits a shortcut to the calls whose first argument is of a kind.
func on(kind schema.Kind, inner shortcut) shortcut {
	return func(c *Call) string {
		if c.kind(0) != kind {
			return ""
		}
		return inner(c)
	}
}

// onString is a shortcut for the calls on a STRING.
func onString(template string) shortcut { return on(schema.String, as(template)) }

// guarded is a shortcut that leaves to Go the rows for which odd is true.
func guarded(template, odd string) shortcut {
	return func(c *Call) string { return c.unless(c.sql(template), c.sql(odd)) }
}

// unless returns sql, but for the rows that meet one of the conditions. Empty conditions are ignored.
func (c *Call) unless(sql string, odd ...string) string {
	odd = slices.DeleteFunc(odd, func(condition string) bool { return condition == "" })
	if len(odd) == 0 {
		return sql
	}
	return c.sql("CASE WHEN %s THEN $g ELSE %s END", strings.Join(odd, " OR "), sql)
}

// outside returns the condition that an INT64 argument is not from low to high, or "" if it cannot be.
func (c *Call) outside(i int, low, high int64) string {
	if n, ok := c.constInt(i); i >= len(c.Args) || ok && low <= n && n <= high {
		return ""
	}
	return fmt.Sprintf("%s NOT BETWEEN %d AND %d", c.arg(i), low, high)
}

func (c *Call) constInt(i int) (int64, bool) {
	if i >= len(c.Args) {
		return 0, false
	}
	n, ok := c.Args[i].Value.(value.Int)
	return int64(n), ok
}

func (c *Call) constString(i int) (string, bool) {
	if i >= len(c.Args) {
		return "", false
	}
	text, ok := c.Args[i].Value.(value.String)
	return string(text), ok
}

// tryCast is for a cast that a guard keeps from failing, too: DuckDB moves the cast of a STRUCT's
// field into the scan, ahead of any CASE.
func tryCast(sql, duckType string) string { return "TRY_CAST(" + sql + " AS " + duckType + ")" }

func itoa(n int64) string { return strconv.FormatInt(n, 10) }

// cached spares the compiling of a pattern or a path for each row.
func cached[K comparable, V any](compile func(K) (V, error)) func(K) (V, error) {
	const capacity = 1000
	var (
		results sync.Map
		count   atomic.Int64
	)
	return func(key K) (V, error) {
		if result, ok := results.Load(key); ok {
			return result.(V), nil
		}
		result, err := compile(key)
		if err == nil {
			if count.Add(1)%capacity == 0 {
				results.Clear()
			}
			results.Store(key, result)
		}
		return result, err
	}
}
