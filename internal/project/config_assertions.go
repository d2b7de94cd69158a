package project

import (
	"fmt"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
)

// inlineAssertions defines the assertions that a table's config asks for.
func (r *configReader) inlineAssertions(f literal.Field) {
	r.Object(f, "uniqueKey", "uniqueKeys", "nonNull", "rowConditions")
	r.d.checks = nil

	keys := r.List(f.Field("uniqueKeys"))
	if single := f.Field("uniqueKey"); single.Kind != literal.Undefined && !single.IsEmpty() {
		if len(keys) > 0 {
			r.c.report(r.d, diag.New(single.AtKey(), "assertions has both uniqueKey and uniqueKeys")).
				Note("fix", "list every key under uniqueKeys.")
		}
		keys = []literal.Field{single}
	}
	for i, key := range keys {
		if key.Kind == literal.Object { // the form of actions.yaml
			r.Object(key, "uniqueKey")
			key = key.Field("uniqueKey")
		} else if key.Key == "uniqueKeys" &&
			!r.Is(literal.Field{Key: "each item of uniqueKeys", KeyRange: key.At(), Value: key.Value}, literal.List) {
			continue
		}
		columns := strings.Join(r.columnNames(key), ", ")
		r.addCheck(fmt.Sprintf("uniqueKey_%d", i), key.At(), graph.Assertion{UniqueKey: columns},
			func(table string) diag.Text {
				return diag.Generated(fmt.Sprintf(uniqueKeyQuery, columns, table), key.At())
			})
	}

	var conditions []diag.Text
	for _, item := range r.List(f.Field("rowConditions")) {
		conditions = append(conditions, diag.Generated(r.String(item), item.At()))
	}
	for _, column := range r.columnNames(f.Field("nonNull")) {
		conditions = append(conditions, diag.Generated(column+" IS NOT NULL", f.Field("nonNull").At()))
	}
	if len(conditions) > 0 {
		r.addCheck("rowConditions", f.AtKey(), graph.Assertion{RowConditions: conditions},
			func(table string) diag.Text {
				return rowConditions(table, conditions)
			})
	}
}

// columnNames reads one name or a list of them. Dataform pastes each item
// as JavaScript prints it, so projects get away with a list within the list.
func (r *configReader) columnNames(f literal.Field) []string {
	if f.Kind != literal.List {
		return r.OneOrMore(f)
	}
	var names []string
	for _, item := range r.List(f) {
		if item.Kind != literal.List {
			item.Value = literal.Value{Kind: literal.List, Items: []literal.Value{item.Value}}
		}
		names = append(names, strings.Join(r.Strings(item), ","))
	}
	return names
}

// The text of these queries is part of what `compile --json` prints, so it is Dataform's to the byte.
const (
	uniqueKeyQuery = "\nSELECT\n  *\nFROM (\n  SELECT\n    %[1]s,\n    COUNT(1) AS index_row_count\n  FROM %[2]s\n" +
		"  GROUP BY %[1]s\n  ) AS data\nWHERE index_row_count > 1\n"
	rowConditionQuery = "\nSELECT\n  '%s' AS failing_row_condition,\n  *\nFROM %s\nWHERE NOT (%s)\n"
)

func rowConditions(table string, conditions []diag.Text) diag.Text {
	var b diag.Builder
	for i, condition := range conditions {
		if i > 0 {
			b.Plain("UNION ALL")
		}
		label := strings.ReplaceAll(strings.ReplaceAll(condition.String(), `\`, `\\`), `'`, `\'`)
		b.Generate(fmt.Sprintf(rowConditionQuery, label, table, condition), condition.Locate(0, condition.Len()))
	}
	return b.Text()
}

func (r *configReader) addCheck(
	suffix string, at diag.Range, rule graph.Assertion, query func(table string) diag.Text,
) {
	c, table := r.c, r.d
	name := fmt.Sprintf("%s_%s_assertions_%s", table.Canonical.Dataset, table.Canonical.Name, suffix)
	if prefix := c.settings.BuiltinAssertionNamePrefix; prefix != "" {
		name = prefix + "_" + name
	}
	check := c.newDraft(graph.KindAssertion, at)
	check.File, check.parent, check.quirks.parentName = table.File, table, table.Canonical
	check.Canonical = c.withDefaults(graph.Target{Name: name}, graph.KindAssertion)
	check.quirks.firstName = check.Canonical
	check.Assertion = &rule
	check.addTags(table.Tags)
	if table.Disabled {
		check.setDisabled(true)
	}
	check.query = func(*scope) []diag.Text {
		c.dependOn(check, reference{Target: table.Canonical, at: at})
		return []diag.Text{query(c.quote(table))}
	}
	table.checks = append(table.checks, check)
	c.add(check)
}
