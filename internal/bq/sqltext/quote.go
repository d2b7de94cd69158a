package sqltext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// QuoteIdent puts a name in backticks.
func QuoteIdent(name string) string { return quote(name, '`', false) }

// EachIdent fills in a layout for each name, and joins the results. Every %s stands for the quoted name.
func EachIdent(layout string, names []string, separator string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = strings.ReplaceAll(layout, "%s", QuoteIdent(name))
	}
	return strings.Join(parts, separator)
}

// IdentList quotes names, and puts commas between them.
func IdentList(names []string) string { return EachIdent("%s", names, ", ") }

// Ident writes a name bare where GoogleSQL allows that, and in backticks otherwise.
func Ident(name string) string {
	plain := name != "" && !isDigit(rune(name[0])) && !IsReserved(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || !isWordRune(r) })
	if plain {
		return name
	}
	return QuoteIdent(name)
}

// QuoteString writes a STRING literal.
func QuoteString(text string) string { return quote(text, delimiter(text), false) }

// QuoteBytes writes a BYTES literal.
func QuoteBytes(data string) string { return "b" + quote(data, delimiter(data), true) }

// delimiter picks the quote as BigQuery does when it prints a literal.
func delimiter(text string) byte {
	if strings.Contains(text, `"`) && !strings.Contains(text, "'") {
		return '\''
	}
	return '"'
}

func quote(text string, delimiter byte, binary bool) string {
	var b strings.Builder
	b.WriteByte(delimiter)
	for i := range len(text) {
		switch c := text[i]; {
		case c == delimiter || c == '\\':
			b.WriteByte('\\')
			b.WriteByte(c)
		case !binary && c == '\n':
			b.WriteString(`\n`)
		case !binary && c == '\r':
			b.WriteString(`\r`)
		case !binary && c == '\t':
			b.WriteString(`\t`)
		case c < ' ' || c == unicode.MaxASCII || binary && c > unicode.MaxASCII:
			fmt.Fprintf(&b, `\x%02x`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte(delimiter)
	return b.String()
}

// IsReserved reports whether a word is a reserved keyword of BigQuery.
func IsReserved(word string) bool {
	switch strings.ToUpper(word) {
	case "ALL", "AND", "ANY", "ARRAY", "AS", "ASC", "ASSERT_ROWS_MODIFIED", "AT", "BETWEEN", "BY", "CASE", "CAST",
		"COLLATE", "CONTAINS", "CREATE", "CROSS", "CUBE", "CURRENT", "DEFAULT", "DEFINE", "DESC", "DISTINCT", "ELSE",
		"END", "ENUM", "ESCAPE", "EXCEPT", "EXCLUDE", "EXISTS", "EXTRACT", "FALSE", "FETCH", "FOLLOWING", "FOR", "FROM",
		"FULL", "GRAPH_TABLE", "GROUP", "GROUPING", "GROUPS", "HASH", "HAVING", "IF", "IGNORE", "IN", "INNER",
		"INTERSECT",
		"INTERVAL", "INTO", "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "LIMIT", "LOOKUP", "MERGE", "NATURAL", "NEW", "NO",
		"NOT", "NULL", "NULLS", "OF", "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION", "PRECEDING",
		"PROTO", "QUALIFY",
		"RANGE", "RECURSIVE", "RESPECT", "RIGHT", "ROLLUP", "ROWS", "SELECT", "SET", "SOME", "STRUCT", "TABLESAMPLE",
		"THEN", "TO", "TREAT", "TRUE", "UNBOUNDED", "UNION", "UNNEST", "USING", "WHEN", "WHERE", "WINDOW",
		"WITH", "WITHIN":
		return true
	}
	return false
}
