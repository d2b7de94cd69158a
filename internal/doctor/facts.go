package doctor

import (
	"context"
	"fmt"
	"strings"

	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// facts are the behaviours that one script shows.
func facts() []behaviour {
	const upsert = "MERGE $days t USING (SELECT DATE '2024-01-05' AS day, 4 AS n) s ON t.n = s.n "
	const orInsert = " THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT ROW"
	return []behaviour{
		gives(savings, "A variable that a subquery fills prunes",
			"DECLARE since DEFAULT (SELECT MAX(day) FROM $days); SELECT n FROM $days WHERE day >= since",
			"rows (9); read 96 bytes"),
		gives(estimates, "Each statement of a script is billed the minimum",
			"SELECT SUM(n) FROM $days; SELECT MAX(n) FROM $days", "billed 20 MiB"),
		gives(savings, "A Tokyo day reads two partitions",
			"SELECT n FROM $taps WHERE DATE(ts, 'Asia/Tokyo') = '2024-01-05'", "rows (4); read 32 bytes"),
		gives(estimates, "DATETIME_TRUNC does not prune, even as the partition expression",
			"SELECT n FROM $shifts WHERE DATETIME_TRUNC(dt, DAY) = '2024-01-05'", "read 160 bytes"),
		gives(savings, "DATE of a DATETIME prunes",
			"SELECT n FROM $shifts WHERE DATE(dt) = '2024-01-05'", "read 16 bytes"),
		gives(savings, "A range or NULL prunes",
			"SELECT n FROM $days WHERE day BETWEEN '2024-01-02' AND '2024-01-03' OR day IS NULL", "read 32 bytes"),
		gives(savings, "A filter goes through a view",
			"SELECT n FROM $renamed WHERE d = '2024-01-05'", "read 16 bytes"),
		gives(savings, "A filter goes through GROUP BY on its key",
			"SELECT total FROM (SELECT day, SUM(n) AS total FROM $days GROUP BY day) WHERE day = '2024-01-05'",
			"read 16 bytes"),
		gives(estimates, "A filter stops at a window that is not partitioned by its column",
			"SELECT r FROM (SELECT day, RANK() OVER (ORDER BY n) AS r FROM $days) WHERE day = '2024-01-05'",
			"read 160 bytes"),
		gives(savings, "A SQL function is inlined",
			"CREATE TEMP FUNCTION fresh(d DATE) AS (d = '2024-01-05'); SELECT n FROM $days WHERE fresh(day)",
			"read 16 bytes"),
		gives(savings, "A bare COUNT is free", "SELECT COUNT(*) FROM $days", "rows (10); read 0 bytes; billed 0 MiB"),
		gives(savings, "LIMIT 0 is free", "SELECT * FROM $days LIMIT 0", "read 0 bytes"),
		gives(savings, "A bound in ON prunes the target of an upsert",
			upsert+"AND t.day = '2024-01-05' WHEN MATCHED"+orInsert, "read 16 bytes"),
		gives(estimates, "A bound on WHEN MATCHED does not prune it",
			upsert+"WHEN MATCHED AND t.day = '2024-01-05'"+orInsert, "read 160 bytes"),
		gives(savings, "Deleting a range of whole partitions is free",
			"DELETE $days WHERE day >= '2024-01-09' AND day < '2024-01-11'", "read 0 bytes; billed 0 MiB; days +0 -2"),
		gives(estimates, "Deleting whole partitions of a clustered table is free",
			"DELETE $clustered WHERE day >= '2024-01-09' AND day < '2024-01-11'", "read 0 bytes").
			notShownLocally("the local warehouse does not model clustering"),
		gives(rightRows, "A tautology passes for a required filter",
			"SELECT SUM(n) FROM $guarded WHERE day IS NULL OR day IS NOT NULL", "rows (45)"),
		refuses(estimates, "A MERGE needs the required filter on its target",
			"MERGE $guarded t USING (SELECT 1 AS n) s ON t.n = s.n WHEN MATCHED THEN DELETE", needsFilter),
		gives(estimates, "TRUNCATE needs no required filter",
			"TRUNCATE TABLE $guarded; SELECT COUNT(*) FROM $guarded WHERE day > '2000-01-01'", "rows (0)"),
		gives(rightRows, "Child jobs name what a transaction commits, and ASSERT may stand in one",
			"BEGIN TRANSACTION; INSERT $sink (n) VALUES (1), (2); ASSERT @@row_count = 2; COMMIT TRANSACTION",
			"sink +2 -0"),
		refuses(estimates, "A transaction refuses DDL",
			"BEGIN TRANSACTION; CREATE TABLE $new (n INT64) OPTIONS ("+expiry+"); COMMIT TRANSACTION",
			"DDL statements are not supported in a transaction"),
		gives(rightRows, "A transaction may read a wildcard",
			"BEGIN TRANSACTION; INSERT $sink (n) SELECT n FROM $shards; COMMIT TRANSACTION", "sink +1 -0"),
		gives(rightRows, "A transaction may read INFORMATION_SCHEMA",
			"BEGIN TRANSACTION; INSERT $sink (n) SELECT COUNT(*) FROM $partitions WHERE table_name = '${prefix}sink'; "+
				"COMMIT TRANSACTION", "sink +1 -0"),
		gives(rightRows, "STRUCTs are written by position",
			"INSERT $sink (n, pair) SELECT 3, STRUCT(1 AS b, 2 AS a); SELECT pair.a FROM $sink", "rows (1)"),
		refuses(estimates, "Another clustering cannot replace a table",
			"CREATE OR REPLACE TABLE $days "+fixtures["clustered"],
			"Cannot replace a table with a different partitioning spec"),
		gives(rightRows, "PARTITIONS shows a write at once",
			"DELETE $days WHERE day = '2024-01-01'; "+countPartitions+" AND total_rows > 0", "rows (9)").
			notShownLocally(noDelay),
		gives(rightRows, "Floats that are not finite arrive",
			"SELECT IEEE_DIVIDE(0, 0), IEEE_DIVIDE(-1, 0)", "rows (NaN, -Infinity)"),
	}
}

const noDelay = "the local warehouse has no delay to show"

func (b behaviour) notShownLocally(unmodelled string) behaviour {
	b.unmodelled = unmodelled
	return b
}

// gives is the behaviour of a script whose outcome has some parts, which are separated by semicolons.
func gives(at stake, title, script, want string) behaviour {
	try := func(ctx context.Context, b bench) (string, error) {
		got, err := b.outcome(ctx, script)
		if strings.Contains("; "+got+";", "; "+want+";") {
			return "", err
		}
		return "expected " + want + ", and got " + got, err
	}
	return behaviour{title: title, stake: at, reads: tablesIn(script), try: try}
}

// refuses is the behaviour of a script that fails with some words.
func refuses(at stake, title, script, words string) behaviour {
	try := func(ctx context.Context, b bench) (string, error) {
		_, err := b.outcome(ctx, script)
		if err != nil && strings.Contains(err.Error(), words) {
			return "", nil
		}
		return "it was not refused", err
	}
	return behaviour{title: title, stake: at, reads: tablesIn(script), try: try}
}

func tablesIn(script string) int {
	return strings.Count(script, "$") - strings.Count(script, prefixMark)
}

// outcome runs a script on its fixtures, and describes its rows, its bytes and its writes.
func (b bench) outcome(ctx context.Context, script string) (string, error) {
	sql, err := b.prepare(ctx, script)
	if err != nil {
		return "", err
	}
	var result warehouse.Result
	stats, err := b.Run(ctx, warehouse.Job{SQL: sql, Output: &result})
	parts := []string{
		rowsOf(result), fmt.Sprintf("read %d bytes; billed %d MiB", stats.BytesProcessed, stats.BytesBilled>>20),
	}
	for _, write := range stats.Writes {
		if word, own := strings.CutPrefix(write.Table.Object, b.prefix); own {
			parts = append(parts, fmt.Sprintf("%s +%d -%d", word, write.Inserted, write.Deleted))
		}
	}
	return strings.Join(parts, "; "), err
}

func rowsOf(result warehouse.Result) string {
	words := []string{"rows"}
	for _, row := range result.Rows {
		words = append(words, value.Text(value.Struct(row)))
	}
	return strings.Join(words, " ")
}
