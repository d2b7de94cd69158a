package props

import (
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// Names holds, in lower case, the names that could hide a new variable or clash with it: a column wins over a variable.
type Names map[string]bool

// AddWords adds every name that SQL spells.
func (taken Names) AddWords(sql string) {
	for _, t := range sqltext.Code(sql) {
		taken[nameOf(t)] = true
	}
}

// AddColumns adds the columns of all that a tree reads or computes. The tree may be nil.
func (taken Names) AddColumns(tree sqltree.Node) {
	for n := range sqltree.All(tree) {
		if scan, ok := n.(sqltree.Scan); ok {
			for _, column := range scan.Columns() {
				taken.AddFields(schema.Schema{{Name: column.Name, Type: column.Type}})
			}
		}
		if scan, ok := n.(*sqltree.TableScan); ok {
			taken.AddFields(scan.Table.Schema)
		} else if project, ok := n.(*sqltree.Project); ok && project.View != nil {
			taken.AddFields(project.View.Schema)
		}
	}
}

// AddFields includes nested fields, which UNNEST brings into scope.
func (taken Names) AddFields(fields schema.Schema) {
	for _, field := range fields {
		taken[strings.ToLower(field.Name)] = true
		if field.Type.Elem != nil {
			field.Type = *field.Type.Elem
		}
		taken.AddFields(field.Type.Fields)
	}
}

// New takes a lower-case name, with a number after it if it is not free.
func (taken Names) New(wish string) string {
	name := wish
	for n := 2; taken[name]; n++ {
		name = wish + "_" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}
