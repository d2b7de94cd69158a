package local

import (
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/lower"
	"tidemark/internal/warehouse/local/store"
)

// wildcardSource finds the shards. Together they have the schema of the one that was created last.
func (st *statement) wildcardSource(name catalog.Name) (*source, error) {
	if _, err := st.dataset(st.ctx, name.Parent()); err != nil {
		return nil, err
	}
	prefix := name
	prefix.Object = strings.TrimSuffix(name.Object, "*")
	shards, err := st.store.Tables(st.ctx, prefix)
	if err != nil {
		return nil, err
	}
	if len(shards) == 0 {
		return nil, warehouse.Errorf(warehouse.NotFound, "%s does not match any table", name.Legacy())
	}
	newest := slices.MaxFunc(shards, func(a, b *store.Table) int { return a.Created.Compare(b.Created) })
	wildcard := &catalog.Table{
		Name: name, Kind: catalog.Wildcard, Schema: newest.Schema, Partitioning: newest.Partitioning,
	}
	for _, shard := range shards {
		switch {
		case shard.Kind.IsView():
			return nil, invalid("Views cannot be queried through prefix. First view %s", shard.Name.Legacy())
		case layoutOf(&shard.Table) != layoutOf(&newest.Table):
			return nil, invalid("Wildcard matched incompatible partitioning/clustering tables: %s and %s",
				shard.Name.Legacy(), newest.Name.Legacy())
		}
		wildcard.RequirePartitionFilter = wildcard.RequirePartitionFilter || shard.RequirePartitionFilter
	}
	return &source{Table: wildcard, stored: shards}, nil
}

func (st *statement) planWildcard(s *scan, read prune.Read, usage prune.Usage) error {
	contents, err := st.store.Contents(st.ctx, s.stored...)
	if err != nil {
		return err
	}
	bound, err := st.bound(read)
	if err != nil {
		return err
	}
	suffix := func(shard *store.Table) string { return shard.Name.Object[len(s.Name.Object)-1:] }
	wanted := map[*store.Table]bool{}
	for _, shard := range st.tablesWhere(s.stored, read, sqltree.TableSuffix, suffix) {
		wanted[shard] = true
	}
	whole := &store.Table{Table: *s.Table}
	branches := []string{
		"SELECT '' AS " + dialect.Column(sqltree.TableSuffix) + ", * EXCLUDE (" + lower.RowID + ") FROM " +
			whole.Read("", lower.RowID),
	}
	for i, shard := range s.stored {
		if len(contents[i].Live) > 0 {
			s.total++
		}
		if p := narrow(shard, contents[i], bound); wanted[shard] && len(p.parts) > 0 {
			columns, err := st.shardColumns(shard, whole, read.Scan, usage)
			if err != nil {
				return err
			}
			s.pieces = append(s.pieces, p)
			branches = append(branches, "SELECT "+dialect.String(suffix(shard))+", "+strings.Join(columns, ", ")+
				" FROM "+shard.Read(p.scope, lower.RowID))
		}
	}
	s.from = lower.UnionAll(branches)
	return nil
}

// shardColumns reads a shard by name, as the wildcard's columns. Those that the statement does not use are left NULL.
func (st *statement) shardColumns(
	shard, wildcard *store.Table, n *sqltree.TableScan, usage prune.Usage,
) ([]string, error) {
	var columns []string
	for position, f := range wildcard.Columns() {
		used := position >= len(wildcard.Schema) ||
			slices.ContainsFunc(n.Output, func(c *sqltree.Column) bool { return c.Name == f.Name && usage.Uses(c) })
		switch i := shard.Columns().Index(f.Name); {
		case !used:
			columns = append(columns, "NULL")
		case i < 0:
			columns = append(columns, lower.Empty(f.Type))
		case !agree(shard.Columns()[i].Type, f.Type):
			return nil, invalid("Cannot read field '%s' of type %s as %s in %s",
				f.Name, shard.Columns()[i].Type, f.Type, shard.Name.Legacy())
		default:
			columns = append(columns, st.sql.Conform(dialect.Column(f.Name), shard.Columns()[i].Type, f.Type))
		}
	}
	return columns, nil
}

// agree reports whether two types are the same wherever both have a field.
func agree(a, b schema.Type) bool {
	return a.Kind == b.Kind && (a.Elem == nil || agree(*a.Elem, *b.Elem)) &&
		!slices.ContainsFunc(a.Fields, func(f schema.Field) bool {
			i := b.Fields.Index(f.Name)
			return i >= 0 && !agree(f.Type, b.Fields[i].Type)
		})
}
