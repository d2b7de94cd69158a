package doctor

import (
	"context"
	"regexp"
	"strings"

	"tidemark/internal/bq/catalog"
)

const (
	// tenDays is ten rows of two values, 8 bytes each. It reads no table, so it is free.
	tenDays = "SELECT DATE '2024-01-01' + n AS day, n FROM UNNEST(GENERATE_ARRAY(0, 9)) AS n"
	// The dataset's default might expire those days at once.
	partitionOptions = expiry + ", partition_expiration_days = 36500"
	daily            = "PARTITION BY day OPTIONS (" + partitionOptions + ") AS " + tenDays
)

// fixtures has what follows the name in the statement that creates each table that SQL may name as $word.
var fixtures = map[string]string{
	"days": daily,
	"taps": "PARTITION BY DATE(ts) OPTIONS (" + partitionOptions + ") AS " +
		"SELECT TIMESTAMP(day) AS ts, n FROM (" + tenDays + ")",
	"shifts": "PARTITION BY DATETIME_TRUNC(dt, DAY) OPTIONS (" + partitionOptions + ") AS " +
		"SELECT DATETIME(day) AS dt, n FROM (" + tenDays + ")",
	"guarded":   "PARTITION BY day OPTIONS (" + partitionOptions + ", require_partition_filter = TRUE) AS " + tenDays,
	"clustered": "PARTITION BY day CLUSTER BY n OPTIONS (" + partitionOptions + ") AS " + tenDays,
	"ornate": "PARTITION BY day CLUSTER BY n OPTIONS (" + partitionOptions +
		", require_partition_filter = TRUE, description = 'scratch', labels = [('made_by', 'doctor')]) AS " + tenDays,
	"sink":    "(n INT64, pair STRUCT<a INT64, b INT64>) OPTIONS (" + expiry + ")",
	"shard_1": "OPTIONS (" + expiry + ") AS SELECT 1 AS n",
	"renamed": "OPTIONS (" + expiry + ") AS SELECT day AS d, n FROM $days",
}

const prefixMark = "${prefix}"

var placeholder = regexp.MustCompile(`\$\w+`)

// prepare makes the tables that some SQL names, and returns the SQL with their names. Besides the fixtures,
// $new is a table that the SQL makes, $shards a wildcard, $partitions the view of metadata, and prefixMark the text
// that the names of the bench start with.
func (b bench) prepare(ctx context.Context, sql string) (string, error) {
	var creates []string
	var expand func(string) string
	made := map[string]bool{}
	expand = func(word string) string {
		switch word = word[1:]; word {
		case "partitions":
			return b.dataset.SQL() + ".INFORMATION_SCHEMA.PARTITIONS"
		case "new":
			return b.reserve(catalog.BaseTable, word).SQL()
		case "shards":
			expand("$shard_1")
			return b.name("shard_*").SQL()
		}
		if !made[word] {
			made[word] = true
			kind := catalog.BaseTable
			if word == "renamed" {
				kind = catalog.View
			}
			definition := placeholder.ReplaceAllStringFunc(fixtures[word], expand)
			creates = append(creates, "CREATE "+kind.Keyword()+" "+b.reserve(kind, word).SQL()+" "+definition)
		}
		return b.name(word).SQL()
	}
	sql = strings.ReplaceAll(sql, prefixMark, b.prefix)
	if sql = placeholder.ReplaceAllStringFunc(sql, expand); len(creates) == 0 {
		return sql, nil
	}
	return sql, b.exec(ctx, strings.Join(creates, ";\n"))
}
