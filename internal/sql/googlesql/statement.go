package googlesql

import (
	"slices"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/outline"
	"tidemark/internal/sql/sqltree"
)

func (u *unit) statement(sql sqltree.Fragment) sqltree.Statement {
	tokens := sqltext.Code(sql.Text)
	ingestionTime, edits := takeIngestionTime(tokens)
	heading := outline.Statement(sql)
	switch verb, object := heading.Verb, heading.Object; {
	case verb == "CREATE" && (object == "FUNCTION" || object == "TABLE FUNCTION" || object == "PROCEDURE"):
		return u.createRoutine(heading)
	case !slices.Contains(knownHeadings, strings.TrimSpace(verb+" "+object)):
		panic(unsupported(sql.Offset, "%s statements", strings.TrimSpace(verb+" "+object)))
	case verb == "ALTER" && object != "SCHEMA":
		u.read(sql, tokens, edits)
		if skipped := u.alterMissingTable(object, heading.Target); skipped != nil {
			return skipped
		}
	}
	u.read(sql, tokens, edits)
	statement := resolve(u, gs.AnalyzeStatement, nil, u.convertStatement)
	if create, ok := statement.(*sqltree.CreateTable); ok && ingestionTime != nil {
		create.Partitioning = ingestionTime
		if create.Query != nil {
			panic(invalid(sql.Offset, "A table that is created AS SELECT cannot be partitioned by ingestion time"))
		}
	}
	return statement
}

var knownHeadings = []string{
	"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE",
	"CREATE SCHEMA", "CREATE TABLE", "CREATE VIEW", "CREATE MATERIALIZED VIEW", "CREATE SNAPSHOT TABLE",
	"ALTER SCHEMA", "ALTER TABLE", "ALTER VIEW", "ALTER MATERIALIZED VIEW",
	"DROP SCHEMA", "DROP TABLE", "DROP VIEW", "DROP MATERIALIZED VIEW", "DROP SNAPSHOT TABLE",
	"DROP FUNCTION", "DROP TABLE FUNCTION", "DROP PROCEDURE",
}

func (u *unit) convertStatement(output *gs.AnalyzerOutput) sqltree.Statement {
	node := must(output.ResolvedStatement())
	at := sqltree.Stated{Source: sqltree.Source{At: u.here}}
	switch n := node.(type) {
	case *gs.ResolvedQueryStmt:
		return u.result(must(n.Query()), must(n.OutputColumnList()), must(n.IsValueTable()))
	case *gs.ResolvedInsertStmt:
		return u.insert(n, at)
	case *gs.ResolvedUpdateStmt:
		u.refuseRowCount(must(n.AssertRowsModified()))
		return &sqltree.Update{
			Stated: at, Target: u.target(must(n.TableScan())), From: u.scan(must(n.FromScan())),
			Where: u.expr(must(n.WhereExpr())), Set: u.assignments(must(n.TableScan()), must(n.UpdateItemList())),
		}
	case *gs.ResolvedDeleteStmt:
		u.refuseRowCount(must(n.AssertRowsModified()))
		return &sqltree.Delete{Stated: at, Target: u.target(must(n.TableScan())), Where: u.expr(must(n.WhereExpr()))}
	case *gs.ResolvedTruncateStmt:
		if must(n.WhereExpr()) != nil {
			panic(unsupported(at.At.Start, "TRUNCATE with WHERE, which BigQuery's reference lacks"))
		}
		return &sqltree.Truncate{Stated: at, Table: u.writable(must(n.TableScan()))}
	case *gs.ResolvedMergeStmt:
		return u.merge(n, at)
	}
	return u.definition(node, at)
}

// result converts a query that a statement returns or stores. SELECT AS STRUCT yields its fields as columns.
func (u *unit) result(scan gs.ResolvedScanNode, outputs []*gs.ResolvedOutputColumn, valueTable bool) *sqltree.Query {
	query := &sqltree.Query{
		Stated: sqltree.Stated{Source: sqltree.Source{At: u.here}}, Branch: sqltree.Branch{Scan: u.scan(scan)},
	}
	for _, output := range outputs {
		column, name := u.column(must(output.Column())), must(output.Name())
		if strings.HasPrefix(name, "$") { // the analyzer's name for a column that has none
			name = ""
		}
		query.Columns = append(query.Columns, column)
		query.Fields = append(query.Fields, schema.Field{Name: name, Type: column.Type})
	}
	if row := query.Columns[0]; valueTable && row.Type.Kind == schema.Struct {
		return u.selectFrom(query, row.Type.Fields, func(i int, f schema.Field) sqltree.Expr {
			return &sqltree.GetField{
				Typed: sqltree.Typed{Source: query.Source, Result: f.Type}, Arg: sqltree.Ref(row, query.At), Index: i,
			}
		})
	}
	return query
}
