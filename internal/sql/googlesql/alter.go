package googlesql

import (
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/sql/sqltree"
)

// alterMissingTable returns an ALTER … IF EXISTS of a table that cannot be found. The analyzer would fail on it.
func (u *unit) alterMissingTable(object string, path []string) sqltree.Statement {
	_, statements := parseScript(u.text.Fragment)
	node := must(statements.Child(0))
	lenient, ok := node.(interface{ IsIfExists() (bool, error) })
	if !ok || !must(lenient.IsIfExists()) {
		return nil
	}
	name := u.named(path, u.scope.TableName)
	if _, err := u.scope.Catalog.Table(name); err == nil {
		return nil
	}
	return &sqltree.Alter{
		Stated: sqltree.Stated{Source: sqltree.Source{At: u.here}}, Object: sqltree.ObjectKind(object), Name: name,
		IfExists: true,
	}
}

// alter converts an ALTER statement, and returns nil for any other.
func (u *unit) alter(node gs.ResolvedStatementNode, at sqltree.Stated) sqltree.Statement {
	alter := &sqltree.Alter{Stated: at}
	var base *gs.ResolvedAlterObjectStmt
	resolve := u.scope.TableName
	switch n := node.(type) {
	case *gs.ResolvedAlterTableSetOptionsStmt:
		alter.Object = sqltree.TableObject
		alter.Name = u.named(must(n.NamePath()), resolve)
		alter.IfExists = must(n.IsIfExists())
		alter.Changes = []sqltree.Change{{Kind: sqltree.SetOptions, Options: u.options(must(n.OptionList()))}}
		return alter
	case *gs.ResolvedAlterTableStmt:
		alter.Object, base = sqltree.TableObject, n.ResolvedAlterObjectStmt
	case *gs.ResolvedAlterViewStmt:
		alter.Object, base = sqltree.ViewObject, n.ResolvedAlterObjectStmt
	case *gs.ResolvedAlterMaterializedViewStmt:
		alter.Object, base = sqltree.MaterializedViewObject, n.ResolvedAlterObjectStmt
	case *gs.ResolvedAlterSchemaStmt:
		alter.Object, base, resolve = sqltree.SchemaObject, n.ResolvedAlterObjectStmt, u.scope.DatasetName
	default:
		return nil
	}
	alter.Name, alter.IfExists = u.named(must(base.NamePath()), resolve), must(base.IsIfExists())
	for _, action := range must(base.AlterActionList()) {
		switch action.(type) {
		case *gs.ResolvedAddConstraintAction, *gs.ResolvedDropConstraintAction, *gs.ResolvedDropPrimaryKeyAction:
			// BigQuery does not enforce keys; they only guide its optimizer.
		default:
			alter.Changes = append(alter.Changes, u.change(action))
		}
	}
	return alter
}

func (u *unit) change(action gs.ResolvedAlterActionNode) sqltree.Change {
	ofColumn := func(kind sqltree.ChangeKind, name string, lenient bool) sqltree.Change {
		change := sqltree.Change{Kind: kind, Lenient: lenient}
		change.Column.Name = name
		return change
	}
	altering := func(kind sqltree.ChangeKind, n *gs.ResolvedAlterColumnAction) sqltree.Change {
		return ofColumn(kind, must(n.Column()), must(n.IsIfExists()))
	}
	var change sqltree.Change
	switch n := action.(type) {
	case *gs.ResolvedSetOptionsAction:
		change = sqltree.Change{Kind: sqltree.SetOptions, Options: u.options(must(n.OptionList()))}
	case *gs.ResolvedRenameToAction:
		change = sqltree.Change{Kind: sqltree.RenameTable, NewName: strings.Join(must(n.NewPath()), ".")}
	case *gs.ResolvedAddColumnAction:
		change = sqltree.Change{
			Kind: sqltree.AddColumn, Column: u.columnDefinition(must(n.ColumnDefinition())),
			Lenient: must(n.IsIfNotExists()),
		}
	case *gs.ResolvedDropColumnAction:
		change = ofColumn(sqltree.DropColumn, must(n.Name()), must(n.IsIfExists()))
	case *gs.ResolvedRenameColumnAction:
		change = ofColumn(sqltree.RenameColumn, must(n.Name()), must(n.IsIfExists()))
		change.NewName = must(n.NewName())
	case *gs.ResolvedAlterColumnOptionsAction:
		change = altering(sqltree.SetColumnOptions, n.ResolvedAlterColumnAction)
		u.columnOptions(&change.Column, must(n.OptionList()))
	case *gs.ResolvedAlterColumnSetDataTypeAction:
		change = altering(sqltree.SetColumnType, n.ResolvedAlterColumnAction)
		change.Column.Type = plainType(must(n.UpdatedType()))
		change.Column = u.annotate(change.Column, must(n.UpdatedAnnotations()))
	case *gs.ResolvedAlterColumnSetDefaultAction:
		change = altering(sqltree.SetColumnDefault, n.ResolvedAlterColumnAction)
		change.Column.Default = must(must(n.DefaultValue()).Sql())
	case *gs.ResolvedAlterColumnDropDefaultAction:
		change = altering(sqltree.SetColumnDefault, n.ResolvedAlterColumnAction)
	case *gs.ResolvedAlterColumnDropNotNullAction:
		change = altering(sqltree.DropNotNull, n.ResolvedAlterColumnAction)
	default:
		panic(u.unsupportedNode(action))
	}
	return change
}
