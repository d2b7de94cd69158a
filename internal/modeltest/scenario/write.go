package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// Writer writes the text of a scenario, a step at a time.
type Writer struct {
	steps strings.Builder
	clock time.Time // set, and not written yet
}

// Text returns the file.
func (w *Writer) Text(description string) string {
	return fmt.Sprintf("version: %d\ndescription: %s\nsteps:%s\n", version, scalar(description), w.steps.String())
}

func (w *Writer) step(lines ...string) {
	if !w.clock.IsZero() {
		w.steps.WriteString("\n\n  - clock: " + w.clock.UTC().Format(time.DateTime))
		w.clock = time.Time{}
	}
	w.steps.WriteString("\n  - " + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n    "))
}

// Create adds a step that makes an empty table like the given one.
func (w *Writer) Create(table *catalog.Table) {
	lines := []string{"create: " + scalar(table.Name.String()), "columns: " + quoted(table.Schema.ColumnList())}
	if table.Partitioning != nil {
		lines = append(lines, "partitionBy: "+scalar(table.Partitioning.String()))
	}
	w.step(lines...)
}

// Clock sets the clock for the steps that follow.
func (w *Writer) Clock(t time.Time) { w.clock = t }

// Insert adds a step in which rows arrive.
func (w *Writer) Insert(table catalog.Name, rows warehouse.Result) {
	w.step("insert: "+scalar(table.String()), rowsKey(rows))
}

// SQL adds a step that runs a script.
func (w *Writer) SQL(script string) { w.step("sql: " + quoted(script)) }

// Run adds a step that runs actions.
func (w *Writer) Run(actions []string) { w.step("run: " + list(actions)) }

// ExpectRefresh adds a step that compares a model with its full refresh, less some columns.
func (w *Writer) ExpectRefresh(model string, except []string) {
	lines := []string{"expect: " + scalar(model), "matches: fullRefresh"}
	if len(except) > 0 {
		lines = append(lines, "except: "+list(except))
	}
	w.step(lines...)
}

func list(words []string) string {
	items := make([]string, len(words))
	for i, word := range words {
		items[i] = scalar(word)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func rowsKey(result warehouse.Result) string {
	if len(result.Rows) == 0 {
		return "rows: []"
	}
	lines := []string{"rows:"}
	for _, row := range result.Rows {
		lines = append(lines, Row(result.Columns, row))
	}
	return strings.Join(lines, "\n  - ")
}

// Row writes a row as a scenario has it. NULLs and empty arrays are left out.
func Row(columns schema.Schema, row []value.Value) string {
	return flow(value.Struct(row), schema.StructOf(columns...))
}

func flow(v value.Value, t schema.Type) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case value.String:
		return scalar(string(v))
	case value.Bytes, value.Interval:
		return quoted(value.Text(v))
	case value.Range:
		return "{start: " + flow(v.Start, *t.Elem) + ", end: " + flow(v.End, *t.Elem) + "}"
	case value.Array:
		for _, item := range v {
			parts = append(parts, flow(item, *t.Elem))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Struct:
		for i, field := range v {
			if items, isArray := field.(value.Array); field != nil && (!isArray || len(items) > 0) {
				parts = append(parts, scalar(t.Fields[i].Name)+": "+flow(field, t.Fields[i].Type))
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return value.Text(v)
}

var plain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL_]([\pL\d_ ./()*-]*[\pL\d_.)*])?$`)
})

// scalar writes a string, in quotes unless it would be read as one without them.
func scalar(text string) string {
	switch strings.ToLower(text) {
	case "null", "true", "false":
	default:
		if plain().MatchString(text) {
			return text
		}
	}
	return quoted(text)
}
