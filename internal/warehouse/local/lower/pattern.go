package lower

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/local/aggregate"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/rowpattern"
)

// matchRecognize numbers each partition's rows, has Go find the matches from which definitions
// each row meets, and joins the matched row numbers back to aggregate them.
func (l *Lowerer) matchRecognize(n *sqltree.MatchRecognize) relation {
	rows, group, number, meets, hit := l.NewName(), l.NewName(), l.NewName(), l.NewName(), l.NewName()
	keys := names(n.PartitionBy)
	numbered := l.scan(n.Input).extended(
		as("dense_rank() OVER (ORDER BY "+list(append(slices.Clone(keys), "true::BOOLEAN"))+")", group),
		as(strings.Join(mapped(n.Definitions, func(d sqltree.Definition) string {
			return "CASE WHEN " + l.Expr(d.Condition) + " THEN '1' ELSE '0' END"
		}), " || "), meets),
	).extended(as("row_number() OVER (PARTITION BY "+group+orderBy(sortKeys(n.Order))+")", number))

	variables := mapped(n.Definitions, func(d sqltree.Definition) string { return d.Name })
	found := l.Callbacks.Call(l.matcher(n, variables), "list("+meets+" ORDER BY "+number+")")
	hits := fmt.Sprintf("(SELECT * EXCLUDE (%[1]s), unnest(%[1]s) AS %[1]s FROM (SELECT %[2]s, "+
		"%[3]s AS %[1]s FROM %[4]s GROUP BY %[2]s))",
		hit, list(append([]string{group}, keys...)), found, rows)
	others := "*"
	if len(keys) > 0 {
		others += " EXCLUDE (" + list(keys) + ")"
	}
	matched := relation{from: fmt.Sprintf("%s h LEFT JOIN (SELECT %s FROM %s) r ON h.%[4]s = r.%[4]s AND %[5]s = %[6]s",
		hits, others, rows, group, number, dialect.GetField(hit, 0))}
	matched = subquery(matched.selecting([]string{
		"h.*", "r.* EXCLUDE (" + group + ")", as(dialect.GetField(hit, 1), name(n.MatchNumber)),
		as(dialect.GetField(hit, 2), name(n.RowNumber)), as(dialect.GetField(hit, 3), name(n.Classifier)),
	}))

	in, groupBy := &inputs{Lowerer: l}, append([]string{group, name(n.MatchNumber)}, keys...)
	items := slices.Clone(groupBy)
	for _, m := range n.Measures {
		call := in.call(m.Call, groupBy)
		call.InputOrder = " ORDER BY " + number
		call.Filters = append(call.Filters, number+" IS NOT NULL")
		if m.Variable != "" {
			call.Filters = append(call.Filters,
				"lower("+name(n.Classifier)+") = "+dialect.String(strings.ToLower(m.Variable)))
		}
		items = append(items, as(l.checked(m.Call)(aggregate.Lower(call)), name(m.Call.Column)))
	}
	return subquery("WITH " + rows + " AS MATERIALIZED " + numbered.item() + " " + in.addTo(matched).selecting(items) +
		" GROUP BY " + list(groupBy))
}

// matcher returns for each matched row its number in the partition, the match's number, its number
// in the match, and its variable. An empty match has one entry, with only the second of those.
func (l *Lowerer) matcher(n *sqltree.MatchRecognize, variables []string) dialect.Callback {
	program, err := rowpattern.Compile(n.Pattern, variables, func(e sqltree.Expr) int64 {
		return l.count(e, "A quantifier")
	})
	l.checked(n)("", err)
	integer, text := schema.Field{Type: schema.Int64.Type()}, schema.Field{Type: schema.String.Type()}
	return dialect.Callback{
		Args:   []schema.Type{schema.ArrayOf(text.Type)},
		Result: schema.ArrayOf(schema.StructOf(integer, integer, integer, text)),
		Run: func(args []value.Value) (value.Value, error) {
			rows := args[0].(value.Array)
			meets := func(row, variable int) bool { return rows[row].(value.String)[variable] == '1' }
			hits := value.Array{}
			for m, match := range program.FindAll(len(rows), meets, n.Longest, n.Overlap) {
				if len(match.Variables) == 0 {
					hits = append(hits, value.Struct{nil, value.Int(m + 1), nil, nil})
				}
				for i, variable := range match.Variables {
					hits = append(hits, value.Struct{
						value.Int(match.Start + i + 1), value.Int(m + 1), value.Int(i + 1),
						value.String(variables[variable]),
					})
				}
			}
			return hits, nil
		},
	}
}
