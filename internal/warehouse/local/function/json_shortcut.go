package function

import (
	"fmt"
	"regexp"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/function/jsondoc"
)

// DuckDB parses a whole document and writes its parts anew, while BigQuery copies the numbers of a
// STRING and stops at the first match. These patterns find the documents on which that shows.
const (
	valueStart = `(^|[:,\[])\s*`
	// respelled are the numbers that DuckDB may not write as they were given.
	respelled = `(-0\b|-?(\d+\.\d+0\b|[\d.]+[eE]|0\.0000|\d{1,3}\.\d{13}|\d{4,8}\.\d{8}|\d{9,}\.\d{3}|\d{14,}\.))`
	// uncanonical is what DuckDB writes for the numbers and escapes that canonical JSON spells otherwise.
	uncanonical = valueStart + `-?([\d.]+e|0\.0000|\d{16,}\.)|\\u00`
	// escapes are the characters that BigQuery and DuckDB escape differently in a STRING.
	escapes = `\\u|[\x{2028}\x{2029}]`
	// notANumber is accepted by DuckDB alone.
	notANumber = valueStart + `-?(?i:nan|inf)`
)

// nativePath is a path that DuckDB follows as BigQuery does.
type nativePath struct {
	sql     string
	lastKey string // if the last step is one
	// doubt is the condition under which BigQuery may find something where DuckDB finds nothing.
	doubt string
}

type pathShortcut func(c *Call, path nativePath) string

var (
	simpleKey   = regexp.MustCompile(`^[\pL_][\pL\pN_ :.-]*$`)
	simpleIndex = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)
)

func (c *Call) alongPath(steps []jsondoc.Step, write pathShortcut) string {
	path := nativePath{sql: "$", doubt: "false"}
	if c.kind(0) == schema.String {
		path.doubt = c.sql("NOT json_valid($1)")
	}
	for _, step := range steps {
		if key := dialect.String(`"` + path.lastKey + `"`); path.lastKey != "" && c.kind(0) == schema.String {
			// Of two equal keys on the way, DuckDB tries only the first.
			path.doubt += c.sql(" OR contains(substr($1, strpos($1, %s) + 1), %s)", key, key)
		}
		switch {
		case step.IsIndex && simpleIndex.MatchString(step.Key):
			path.sql, path.lastKey = path.sql+"["+step.Key+"]", ""
			path.doubt += c.sql(` OR contains($1, '"%s"')`, step.Key)
		case !step.IsIndex && simpleKey.MatchString(step.Key):
			path.sql, path.lastKey = path.sql+`."`+step.Key+`"`, step.Key
		default:
			return ""
		}
	}
	path.sql = dialect.String(path.sql)
	return write(c, path)
}

// extracted evaluates an extraction, and leaves it to Go where the condition on its result is true.
func (c *Call) extracted(sql string, path nativePath, odd func(result string) string) string {
	if c.kind(0) == schema.String {
		sql = "TRY(" + sql + ")"
	}
	return c.let(sql, func(result string) string {
		return c.sql("CASE WHEN %s IS NULL THEN CASE WHEN %s THEN $g END WHEN %s THEN $g ELSE %s END",
			result, path.doubt, odd(result), result)
	})
}

func matches(sql, pattern string) string {
	return "regexp_matches(" + sql + ", " + dialect.String(pattern) + ")"
}

func scalarShortcut(c *Call, path nativePath) string {
	return c.extracted(c.sql("json_extract_string($1, %s)", path.sql), path, func(text string) string {
		number := valueStart + respelled
		if path.lastKey != "" {
			number = `"` + regexp.QuoteMeta(path.lastKey) + `"\s*:\s*` + respelled
		}
		// An object or an array starts with a bracket, and a number with a sign or a digit.
		odd := fmt.Sprintf("ascii(%s) IN (91, 123) OR ascii(%[1]s) BETWEEN 45 AND 57 AND "+
			"(contains(%[1]s, '.') OR contains(%[1]s, 'e') OR %[1]s IN ('0', '-0')) AND ", text)
		if c.kind(0) == schema.JSON {
			return odd + matches(text, uncanonical)
		}
		return odd + matches(c.arg(0), number) + " OR " + c.readOtherwise()
	})
}

// readOtherwise is the condition that DuckDB reads a STRING otherwise than BigQuery: it accepts NaN,
// and joins surrogate pairs. The quick tests spare most documents the regular expressions.
func (c *Call) readOtherwise() string {
	return c.sql(`contains($1, '\u') AND %s OR `+
		`(contains($1, 'NaN') OR contains($1, 'nan') OR contains($1, 'nf')) AND %s`,
		matches(c.arg(0), `\\u([dD]|00[2-7])`), matches(c.arg(0), notANumber))
}

// rewritten is the condition that DuckDB may write some part of the document otherwise than BigQuery.
func (c *Call) rewritten() string {
	if c.kind(0) == schema.JSON {
		return matches(c.arg(0), uncanonical)
	}
	return matches(c.arg(0), valueStart+respelled+"|"+notANumber+"|"+escapes)
}

func subtreeShortcut(c *Call, path nativePath) string {
	return c.extracted(c.sql("CAST(json_extract($1, %s) AS VARCHAR)", path.sql), path, func(text string) string {
		if c.kind(0) == schema.JSON {
			return matches(text, uncanonical)
		}
		return text + " = 'null' OR " + matches(text, `\d[.e]|\b0\b|`+escapes) + " AND " + c.rewritten() + " OR " +
			c.readOtherwise()
	})
}

func subtreesShortcut(c *Call, path nativePath) string {
	item := c.NewName()
	items := c.sql("list_transform(json_extract($1, %s || '[*]'), lambda %s: coalesce(CAST(%s AS VARCHAR), 'null'))",
		path.sql, item, item)
	// DuckDB gives an empty list for what is no array, too.
	return c.extracted(items, path, func(list string) string {
		return c.sql("len(%s) = 0 OR %s", list, c.rewritten())
	})
}

func subscriptShortcut(c *Call) string {
	if !c.Args[1].Const {
		return ""
	}
	return c.alongPath([]jsondoc.Step{subscriptStep(c.Args[1].Value)}, subtreeShortcut)
}

func validWideNumberMode(inner shortcut) shortcut {
	return func(c *Call) string {
		if mode, _ := c.constString(1); len(c.Args) > 1 && mode != "round" && mode != "exact" {
			return ""
		}
		return inner(c)
	}
}

// jsonField is a field of a JSON value that has been lowered, such as j.a.b.
type jsonField struct {
	root Arg
	path string
}

// fromRoot turns the reading of a field of a field, or JSON_VALUE of one, into a single search of the
// whole value, so that it is parsed once. It returns the field that the call reads, if it does.
func (c *Call) fromRoot() (field jsonField, isField bool) {
	if c.Name != "$subscript" && c.Name != "json_value" {
		return jsonField{}, false
	}
	field, nested := c.fields[c.Args[0].SQL]
	if !nested || c.kind(0) != schema.JSON {
		field, nested = jsonField{c.Args[0], "$"}, false
	}
	switch key, _ := c.constString(1); {
	case c.Name == "$subscript" && simpleKey.MatchString(key):
		c.Name, field.path, isField = "json_query", field.path+`."`+key+`"`, true
	case c.Name != "json_value" || key != "$" || !nested:
		return jsonField{}, false
	}
	c.Args = []Arg{
		field.root, {
			SQL: dialect.String(field.path), Type: schema.String.Type(), Const: true, Value: value.String(field.path),
		},
	}
	return field, isField
}
