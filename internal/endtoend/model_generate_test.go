package endtoend

import (
	"fmt"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

// draft is the model mart.first, in parts that can be edited one by one.
type draft struct {
	body        relation
	partitionBy string
	prelude     prelude
	columns     []string // over the body
	post        string
	// Its expiry in days is given by expiresBy, if that is set.
	expiresBy string
	days      int
}

// prelude is some pre-operations, and the way in which the query uses them.
type prelude struct {
	sql string
	// p and n stand for those of the body, and table for raw.s0, unless they are blank.
	p, n, table string
}

func (d draft) action() *graph.Action {
	body := d.body.sql
	if d.prelude.table != "" {
		body = strings.ReplaceAll(body, "raw.s0 AS t", d.prelude.table+" AS t")
	}
	if d.prelude.p != "" {
		body = fmt.Sprintf("SELECT %s AS p, k, n FROM (%s)", d.prelude.p, body)
	}
	if d.prelude.n != "" {
		body = fmt.Sprintf("SELECT p, k, %s AS n FROM (%s)", d.prelude.n, body)
	}
	action := windowTable("first", d.partitionBy,
		fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(d.columns, ", "), body))
	table := action.Table
	table.Full.Pre, table.Full.Post = []diag.Text{diag.Plain(d.prelude.sql)}, []diag.Text{diag.Plain(d.post)}
	switch option := "partition_expiration_days"; d.expiresBy {
	case "config":
		table.PartitionExpirationDays = d.days
	case "number":
		table.AdditionalOptions = []graph.Pair{{Key: option, Value: fmt.Sprint(d.days)}}
	case "expression":
		table.AdditionalOptions = []graph.Pair{{Key: option, Value: fmt.Sprint(d.days-1, " + 1")}}
	case "post-operation":
		table.Full.Post = append(table.Full.Post, diag.Plain(expiry("mart.first", fmt.Sprint(d.days))))
	}
	return action
}

// columns returns p, k and n in some order, with n of some type, and perhaps one more.
func (q *queries) columns() []string {
	columns := []string{"p", "k", pick(q.Rand, "n", "n", "CAST(n AS NUMERIC) AS n", "CAST(n AS FLOAT64) AS n")}
	if q.IntN(2) == 0 {
		columns = append(columns, pick(q.Rand, "k + n AS more", "CAST(n AS STRING) AS more"))
	}
	if q.IntN(2) == 0 {
		q.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	}
	return columns
}

// A guard runs the statements ONE and TWO, or one of them. Which is in force cannot always be told from the text.
var guards = []string{
	"ONE",
	"ONE",
	"ONE; BEGIN ASSERT live; TWO; EXCEPTION WHEN ERROR THEN SELECT 1; END",
	"TWO; ONE",
	"IF live THEN ONE; ELSE TWO; END IF",
	"ONE; IF NOT live THEN TWO; END IF",
	"ONE; BEGIN ASSERT NOT live; TWO; EXCEPTION WHEN ERROR THEN SELECT 1; END",
}

// prelude returns pre-operations for a body whose p is of a kind.
func (q *queries) prelude(kind string) (out prelude) {
	later := func(days string) string {
		if kind == "DATE" || kind == "INT64" {
			return "p + " + days
		}
		return fmt.Sprintf("%s_ADD(p, INTERVAL %s DAY)", kind, days)
	}
	var statement string
	var choices []string
	switch dice, source := q.IntN(8), q.feeds[0]; {
	case dice == 0:
		statement, choices, out.n = "SET amount = X", []string{"1", "2", "(SELECT MAX(n) FROM raw.dim)"}, "n + amount"
	case dice == 1:
		statement, choices, out.p = "SET amount = X", []string{"0", "2", "-1"}, later("amount")
	case dice == 2:
		statement = fmt.Sprintf("CREATE OR REPLACE TEMP FUNCTION moved(p %s) AS (%s)", kind, later("X"))
		choices, out.p = []string{"0", "2", "-1"}, "moved(p)"
	case dice == 3 || source.read != "p" || source.filtered:
		statement, choices = "SET @@time_zone = X", []string{"'UTC'", "'America/Lima'", "'Asia/Tokyo'"}
		out.p = map[string]string{
			"DATE": "DATE(TIMESTAMP(p, 'UTC'))", "DATETIME": "DATETIME(TIMESTAMP(p, 'UTC'))",
			"TIMESTAMP": "TIMESTAMP(DATETIME(p), 'UTC')", "INT64": "UNIX_DATE(DATE(TIMESTAMP_SECONDS(p * 86400)))",
		}[kind]
	case dice == 4:
		statement, choices, out.table = "SET @@dataset_id = X", []string{"'raw'", "'trial'"}, "s0"
	default:
		statement, out.table = "CREATE OR REPLACE TEMP TABLE staged X", "staged"
		choices = []string{
			"COPY raw.s0", "CLONE raw.s0", "AS SELECT * FROM raw.s0 WHERE k > 0",
			"LIKE trial.s0; INSERT staged (p, k, n) SELECT p, k, n FROM raw.s0",
		}
	}
	q.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	guarded := strings.NewReplacer(
		"ONE", strings.Replace(statement, "X", choices[0], 1), "TWO", strings.Replace(statement, "X", choices[1], 1),
	).Replace(pick(q.Rand, guards...))
	live := pick(q.Rand, "TRUE", "FALSE", "(SELECT MOD(SUM(n), 2) = 1 FROM raw.dim)")
	if !strings.Contains(guarded, "live") {
		live = "TRUE"
	}
	out.sql = "DECLARE amount INT64 DEFAULT 0; DECLARE live BOOL DEFAULT " + live + "; " + guarded
	return out
}

// changesRows is a post-operation that no window can follow.
const changesRows = "UPDATE mart.first SET k = 5 WHERE k = 1"

func (q *queries) postOperation() string {
	label := fmt.Sprintf("ALTER TABLE mart.first SET OPTIONS (labels = [('edition', 'e%d')])", q.IntN(100))
	return pick(q.Rand, "", label, label, "CREATE OR REPLACE TABLE trial.audit AS SELECT 1 AS n; "+label, changesRows)
}
