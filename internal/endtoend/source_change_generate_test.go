package endtoend

import (
	"fmt"
	"strings"
)

// change returns a script that changes a source's rows.
func (q *queries) change() string {
	f, hours := q.feeds[q.feed()], randomHours(q.Rand, 1+q.IntN(2))
	insert := f.insert(q.Rand, hours)
	if f.sharded() { // the first shard stays, since a wildcard needs one
		table := f.shard(max(hours[0], 24))
		if ready := "CREATE TABLE IF NOT EXISTS " + table + " (k INT64, n INT64); "; q.IntN(2) == 0 {
			return ready + pick(q.Rand,
				"DROP TABLE "+table, "DROP TABLE "+table, "TRUNCATE TABLE "+table,
				"UPDATE "+table+" SET n = n + 1 WHERE TRUE")
		}
		return insert
	}
	table := "raw." + f.name
	near := fmt.Sprintf("%s AND %s BETWEEN %s AND %s", f.anywhere(), f.read, f.at(hours[0]), f.at(hours[0]+24))
	return pick(q.Rand,
		insert, insert, insert, insert, insert,
		fmt.Sprintf("UPDATE %s SET n = n + 1 WHERE %s", table, near),
		fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s AND k = 1", table, f.read, f.at(q.IntN(spanHours)), near),
		fmt.Sprintf("DELETE %s WHERE %s", table, near),
		fmt.Sprintf("DELETE %s WHERE %s AND n > 4", table, near),
		pick(q.Rand, f.create()+"; "+f.insert(q.Rand, randomHours(q.Rand, 20)),
			"UPDATE raw.dim SET n = n + 1 WHERE k = 1", "DELETE "+table+" WHERE "+f.read+" IS NULL"),
	)
}

// alteration returns DDL for a source. Most of it moves no partition's stamp.
func (q *queries) alteration() string {
	f := &q.feeds[q.feed()]
	if f.sharded() {
		return swapColumns("raw.dim", "k", "n")
	}
	table := "raw." + f.name
	alter := func(changes ...string) string {
		return "ALTER TABLE " + table + " " + strings.Join(changes, "; ALTER TABLE "+table+" ")
	}
	switch q.IntN(8) {
	case 0, 1:
		return swapColumns(table, "n", "spare")
	case 2:
		return alter("DROP COLUMN n", "RENAME COLUMN spare TO n", "ADD COLUMN spare INT64")
	case 3:
		return alter("DROP COLUMN "+pick(q.Rand, "n", "spare"), "ADD COLUMN IF NOT EXISTS n INT64",
			"ADD COLUMN IF NOT EXISTS spare INT64")
	case 4, 5:
		return alter("ADD COLUMN IF NOT EXISTS extra STRING")
	case 6:
		return alter("DROP COLUMN IF EXISTS extra")
	}
	return q.repartition(f)
}

func swapColumns(table, a, b string) string {
	return fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO swapped; ALTER TABLE %[1]s RENAME COLUMN %[3]s TO %[2]s; "+
		"ALTER TABLE %[1]s RENAME COLUMN swapped TO %[3]s", table, a, b)
}

// repartition returns a script that puts a source's rows in a new table, which may be partitioned in another way.
func (q *queries) repartition(f *feed) string {
	if f.read != "p" {
		return "SELECT 1"
	}
	f.partitionBy = q.partitionBy(f.kind)
	return fmt.Sprintf("CREATE TABLE raw.moved PARTITION BY %s AS SELECT * FROM raw.%s WHERE %s; "+
		"DROP TABLE raw.%[2]s; ALTER TABLE raw.moved RENAME TO %[2]s", f.partitionBy, f.name, f.anywhere())
}

// retention returns a script that takes from a source what is older than an hour, which is seldom a day's first.
func (f feed) retention(hour int) string {
	if !f.sharded() {
		return fmt.Sprintf("DELETE raw.%s WHERE %s < %s", f.name, f.read, f.at(hour))
	}
	// A wildcard needs one shard.
	script := []string{"CREATE TABLE IF NOT EXISTS " + f.shard(spanHours) + " (k INT64, n INT64)"}
	for day := range hour / 24 {
		script = append(script, "DROP TABLE IF EXISTS "+f.shard(day*24))
	}
	return strings.Join(script, "; ")
}

// expiry returns a statement that lets a source's partitions expire after some days, or NULL, if they can.
func (f feed) expiry(days string) string {
	if f.sharded() || f.kind == "INT64" {
		return "SELECT 1"
	}
	return expiry("raw."+f.name, days)
}

func expiry(table, days string) string {
	return fmt.Sprintf("ALTER TABLE %s SET OPTIONS (partition_expiration_days = %s)", table, days)
}

// at is the source's p at an hour.
func (f feed) at(hour int) string {
	return fmt.Sprintf("(SELECT %s FROM (SELECT %d AS hour))", f.value, max(hour, 0))
}
