package function

import (
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/warehouse/local/dialect"
)

func castFields(c *Call) (string, error) {
	whole := c.operand(0)
	fields := make([]string, len(c.Result.Fields))
	for i, field := range c.Result.Fields {
		var err error
		if fields[i], err = c.nested(cast, field.Type, fieldOf(whole, i)); err != nil {
			return "", err
		}
	}
	return c.sql("CASE WHEN $1 IS NOT NULL THEN %s END", dialect.MakeStruct(fields...)), nil
}

func castShortcut(c *Call) string {
	from, to := c.kind(0), c.Result.Kind
	plainly := func() string { return tryCast(c.arg(0), dialect.Type(c.Result)) }
	switch {
	case c.Args[0].Type.SameShape(c.Result):
		c.handled = true
		return c.arg(0)
	case from == schema.String:
		return parseShortcut(c)
	case isTemporal(from) && isTemporal(to):
		return convertTemporalShortcut(c)
	case from == schema.BigNumeric || to == schema.BigNumeric:
		return ""
	case from == schema.Bool || from == schema.Int64 || from == schema.Date:
		return plainly()
	}
	switch [2]schema.Kind{from, to} {
	case [2]schema.Kind{schema.Float64, schema.Int64}:
		return c.unless(c.sql("CAST(round($1) AS BIGINT)"), c.sql("abs($1) > 9e18"))
	case [2]schema.Kind{schema.Float64, schema.Numeric}: // DuckDB rounds twice, which matters near a tie
		return c.unless(plainly(), c.sql("abs($1) > 1e6 OR abs($1 * 1e9 - round($1 * 1e9)) > 0.25"))
	case [2]schema.Kind{schema.Float64, schema.String}: // the shortest digits are BigQuery's if there are at most 15
		return c.let(plainly(), func(text string) string {
			return c.sql("CASE WHEN $1 = 0 THEN '0' WHEN strlen(%s) > 16 OR abs($1) NOT BETWEEN 1e-4 AND 1e14 THEN $g "+
				"WHEN $1 = trunc($1) THEN replace(%s, '.0', '') ELSE %s END", text, text, text)
		})
	case [2]schema.Kind{schema.Numeric, schema.Int64}:
		return c.unless(plainly(), c.sql("abs($1) > 9000000000000000000"))
	case [2]schema.Kind{schema.Numeric, schema.Float64}: // exact while the digits fit a double
		return c.sql("CASE WHEN abs($1) < 9000000 THEN CAST($1 AS DOUBLE) ELSE CAST(CAST($1 AS VARCHAR) AS DOUBLE) END")
	case [2]schema.Kind{schema.Numeric, schema.String}:
		return c.sql("rtrim(rtrim(CAST($1 AS VARCHAR), '0'), '.')")
	case [2]schema.Kind{schema.Datetime, schema.String}:
		return c.sql(datetimeText)
	case [2]schema.Kind{schema.Timestamp, schema.String}:
		if c.Zone == time.UTC {
			return c.sql(datetimeText + " || '+00'")
		}
	}
	return ""
}

const datetimeText = "CASE WHEN epoch_us($1) % 1000000 = 0 THEN CAST($1 AS VARCHAR) " +
	"WHEN epoch_us($1) % 1000 = 0 THEN strftime($1, '%Y-%m-%d %H:%M:%S.%g') ELSE strftime($1, " +
	"'%Y-%m-%d %H:%M:%S.%f') END"

// parseShortcut takes the usual spellings, since DuckDB accepts many that BigQuery refuses.
func parseShortcut(c *Call) string {
	const datetime = `[1-8]\d{3}-\d\d-\d\d([ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?`
	tried := func() string { return tryCast(c.arg(0), dialect.Type(c.Result)) }
	matching := func(pattern string) string {
		return c.orGo(c.sql("CASE WHEN regexp_full_match($1, %s) THEN %s END", dialect.String(pattern), tried()))
	}
	switch c.Result.Kind {
	case schema.Bytes:
		return c.sql("encode($1)")
	case schema.Bool:
		return c.orGo(c.sql("CASE $1 WHEN 'true' THEN true WHEN 'false' THEN false END"))
	case schema.Int64:
		return c.let(tried(), func(n string) string {
			if c.Safe { // of what DuckDB refuses, only hexadecimal numbers are valid
				return c.sql("CASE WHEN CAST(%s AS VARCHAR) = $1 THEN %s WHEN %s IS NOT NULL OR $1 ILIKE "+
					"'%0x%' THEN $g END", n, n, n)
			}
			return c.sql("CASE WHEN CAST(%s AS VARCHAR) = $1 THEN %s WHEN $1 IS NOT NULL THEN $g END", n, n)
		})
	case schema.Float64:
		return matching(`-?\d+(\.\d+)?`)
	case schema.Numeric:
		return matching(`-?\d+(\.\d{1,9})?`)
	case schema.Date:
		return c.orGo(c.sql("CASE WHEN $1 GLOB '[1-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]' THEN %s END", tried()))
	case schema.Datetime:
		return matching(datetime + ")?")
	case schema.Timestamp:
		if c.Zone == time.UTC {
			return matching(datetime + `(Z|\+00|\+00:00| UTC)?)?`)
		}
	}
	return ""
}

// triedFirst is a shortcut that is NULL for the rows that it leaves to Go.
func triedFirst(template string) shortcut {
	return func(c *Call) string { return c.orGo(c.sql(template)) }
}

// orGo returns sql, and asks Go where that is NULL though the first argument is not.
func (c *Call) orGo(sql string) string {
	return c.sql("coalesce(%s, CASE WHEN $1 IS NOT NULL THEN $g END)", sql)
}
