package doctor_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/value"
	"tidemark/internal/doctor"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/local/server"
	"tidemark/internal/workspace"
)

// Every name of the user's has "secret" in it.
var files = map[string]string{
	"workflow_settings.yaml": "defaultProject: secret-project\ndefaultLocation: US\ndefaultDataset: secret_mart\n",
	"tidemark.yaml": `stateDataset: secret_state
tables: {secret_daily: {strategy: window}}
archives: {secret_mart.secret_jobs: {jobs: {projects: [secret-project], region: us}}}`,
	"definitions/taps.sqlx": `config {type: "declaration", schema: "secret_raw", name: "secret_taps"}`,
	"definitions/secret_daily.sqlx": `config {type: "table", bigquery: {partitionBy: "day"}}
SELECT day FROM ${ref("secret_taps")} UNION ALL SELECT day FROM secret_raw.secret_view`,
}

const tables = `CREATE SCHEMA secret_raw; CREATE SCHEMA secret_mart; CREATE SCHEMA secret_vault;
CREATE TABLE secret_raw.secret_taps PARTITION BY day OPTIONS (require_partition_filter = TRUE)
  AS SELECT CURRENT_DATE() AS day;
CREATE TABLE secret_vault.secret_rows PARTITION BY day AS SELECT CURRENT_DATE() AS day;
CREATE VIEW secret_raw.secret_view AS SELECT * FROM secret_vault.secret_rows;`

// A default partition expiry must not empty the doctor's tables.
const state = "CREATE SCHEMA secret_state OPTIONS (default_partition_expiration_days = 1);"

// clinic is a project, and a server that may refuse requests or edit replies.
type clinic struct {
	sql        string // what the warehouse holds, besides tables
	deny       string // a pattern for the method, path and body of the requests to refuse
	permission string // which the refusal names
	edit       *strings.Replacer
	interrupt  string // the title of the check that is followed by one
}

type visit struct {
	*doctor.Report
	display.Doctor

	text, json bytes.Buffer
	bill       int64
	seen       func(doctor.Check)
}

func (v *visit) Begin(label string, needs doctor.Needs) {
	v.bill = needs.Bill()
	v.Doctor.Begin(label, needs)
}

func (v *visit) Check(c doctor.Check) {
	v.Doctor.Check(c)
	v.seen(c)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c clinic) serve(t *testing.T, w *local.Warehouse) string {
	api := server.New(w, false)
	t.Cleanup(api.Close)
	web := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if c.deny != "" && regexp.MustCompile(c.deny).MatchString(r.Method+" "+r.URL.Path+" "+string(body)) {
			out.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(out, `{"error": {"code": 403, "errors": [{"reason": "accessDenied"}], "message":
				"Access Denied: Table bigquery.secret_a.secret_b: Permission %s denied"}}`, c.permission)
			return
		}
		reply := httptest.NewRecorder()
		api.ServeHTTP(reply, r)
		out.WriteHeader(reply.Code)
		text := reply.Body.String()
		if c.edit != nil {
			text = c.edit.Replace(text)
		}
		fmt.Fprint(out, text)
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func contents(t *testing.T, w warehouse.Warehouse) string {
	result, err := warehouse.Query(t.Context(), w, warehouse.Job{
		SQL: "SELECT schema_name FROM `region-us`.INFORMATION_SCHEMA.SCHEMATA UNION ALL " +
			"SELECT table_name FROM `region-us`.INFORMATION_SCHEMA.TABLES ORDER BY 1",
	})
	must(t, err)
	return value.Text(value.Struct(slices.Concat(result.Rows...)))
}

// visit runs the doctor, and holds it to what it promises however its checks end.
func (c clinic) visit(t *testing.T) *visit {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "definitions"), 0o755))
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	w, err := local.Open(t.Context(), local.Options{Path: local.InMemory, Project: "secret-project"})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	_, err = w.Run(t.Context(), warehouse.Job{SQL: tables + c.sql})
	must(t, err)
	before := contents(t, w)
	p, err := workspace.Compile(t.Context(), dir, workspace.Options{
		Now: time.Now, Warehouse: workspace.WarehouseOptions{Endpoint: c.serve(t, w), NoAuth: true},
	})
	must(t, err)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	v := &visit{seen: func(check doctor.Check) {
		if check.Title == c.interrupt {
			interrupt()
		}
	}}
	v.Out.Writer = &v.text
	if v.Report, err = p.Doctor(ctx, v); (err != nil) != (c.interrupt != "") {
		t.Fatalf("the error is %v", err)
	}
	must(t, v.JSON(&v.json, "", v.Report, err == nil))
	if strings.Contains(v.json.String(), "secret") {
		t.Errorf("the JSON has a name of the user's:\n%s", &v.json)
	}
	if after := contents(t, w); after != before {
		t.Errorf("the warehouse held %s, and now holds %s", before, after)
	}
	if v.Billed > v.bill {
		t.Errorf("billed %d, having announced %d", v.Billed, v.bill)
	}
	return v
}

func (v *visit) shows(t *testing.T, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).Match(v.text.Bytes()) {
		t.Errorf("no %s in\n%s", pattern, &v.text)
	}
}

// This also shows that the local warehouse follows every behaviour that Tidemark relies on.
func TestSoundWarehouse(t *testing.T) {
	v := clinic{sql: state, deny: `CREATE SCHEMA|POST \S+/datasets `, permission: "bigquery.datasets.create"}.visit(t)
	if v.Count(doctor.Failed)+v.Count(doctor.Warning) > 0 {
		t.Error(&v.text)
	}
	v.shows(t, `✓ \S+secret_taps can be read \(table, partitioned, filter required\)`)
	v.shows(t, `✓ \S+secret_rows shows its changes`)
	v.shows(t, `✓ LIMIT 0 is free`)
	v.shows(t, `- PARTITIONS shows a write at once \(not tried`)
}

func TestWarehouseThatBehavesOtherwise(t *testing.T) {
	v := clinic{edit: strings.NewReplacer(`"totalBytesProcessed":"16"`, `"totalBytesProcessed":"160"`)}.visit(t)
	v.shows(t, `failed: A filter goes through a view\n.*expected read 16 bytes, .*read 160 bytes.*\n.*--max-bytes`)
}

func TestInterruptLeavesNothing(t *testing.T) {
	const title = "A Tokyo day reads two partitions"
	v := clinic{sql: state, interrupt: title}.visit(t)
	if v.Count(doctor.Failed) > 0 || v.Checks[len(v.Checks)-2].Title != title {
		t.Error(&v.text)
	}
}

func TestWhatMendsEachFault(t *testing.T) {
	for name, c := range map[string]struct {
		clinic
		want string
	}{
		"jobs": {
			clinic{deny: `POST \S+/jobs `, permission: "bigquery.jobs.create"},
			`failed: secret-project runs jobs\n.*\n.*jobs.create, grant roles/bigquery.jobUser`,
		},
		"rows of a source, with no permission named": {
			clinic{deny: `SELECT.*secret_taps`},
			`failed: \S+secret_taps can be read\n.*\n.*getData, grant roles/bigquery.dataViewer on .*secret_raw`,
		},
		"metadata of a source": {
			clinic{deny: `GET \S+secret_taps`, permission: "bigquery.tables.get"},
			`failed: \S+secret_taps can be read\n.*\n.*tables.get, grant roles/bigquery.dataViewer`,
		},
		"partitions": {
			clinic{deny: `secret_raw.{1,2}INFORMATION_SCHEMA`, permission: "bigquery.tables.list"},
			`warning: \S+secret_taps shows its changes\n.*\n.*rebuilt in full\n.*tables.list`,
		},
		"authorized view": {
			clinic{deny: `SELECT 1.*secret_rows`, permission: "bigquery.tables.getData"},
			`warning: \S+secret_view is a view whose tables can be read\n.*\n.*\n.*dataViewer on .*secret_vault`,
		},
		"history of jobs": {
			clinic{deny: `JOBS_BY_PROJECT`},
			`failed: .*\n.*\n.*listAll, grant roles/bigquery.resourceViewer on the project secret-project`,
		},
		"target": {
			clinic{deny: `CREATE TABLE \S+secret_mart`, permission: "bigquery.tables.create"},
			`failed: \S+secret_mart lets.*\n.*\n.*roles/bigquery.dataEditor on the dataset \S+secret_mart`,
		},
		"target that cannot even be looked into": {
			clinic{deny: `CREATE TABLE \S+secret_mart|DROP TABLE IF EXISTS \S+secret_mart|secret_mart/tables`},
			`(?s)tables.create, grant roles/bigquery.dataEditor.*✓ All that doctor made is dropped`,
		},
		"grants": {
			clinic{deny: `secret_mart/tables/\S+:getIamPolicy`},
			`failed: \S+secret_mart lets.*\n.*\n.*getIamPolicy, grant roles/bigquery.dataEditor`,
		},
		"state dataset that is open": {
			clinic{sql: state, edit: strings.NewReplacer(`"id":"secret-project:secret_state"`,
				`"access":[{"role":"READER","specialGroup":"projectReaders"}]`)},
			`warning: \S+secret_mart shows its snapshots.*\n.*open to projectReaders.*\n.*dataOwner`,
		},
		"child jobs": {
			clinic{deny: `GET \S+/jobs `},
			`failed: \S+ lists the child jobs.*\n.*\n.*jobs.list, grant roles/bigquery.user`,
		},
		"missing state dataset": {
			clinic{deny: `CREATE SCHEMA|POST \S+/datasets `, permission: "bigquery.datasets.create"},
			`failed: \S+secret_state .*\n.*\n.*roles/bigquery.user on the project secret-project; or create`,
		},
		"snapshots": {
			clinic{deny: `CREATE SNAPSHOT`, permission: "bigquery.tables.createSnapshot"},
			`failed: \S+ allows snapshots\n.*\n.*createSnapshot, grant roles/bigquery.dataEditor`,
		},
		"expiry of snapshots": {
			clinic{deny: `CREATE SNAPSHOT.*expiration`, permission: "bigquery.tables.deleteSnapshot"},
			`✓ \S+ allows snapshots .*\n.*warning: \S+ allows snapshots that expire\n.*\n.*\n.*bigquery.dataOwner`,
		},
		"state dataset elsewhere": {
			clinic{sql: "CREATE SCHEMA secret_state OPTIONS (location = 'EU')"},
			`failed: \S+secret_state .*\n.*It is in EU, and the jobs run in US.\n.*\n.*set stateDataset`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "jobs" { // the behaviours take most of the time
				c.interrupt = "A variable that a subquery fills prunes"
			}
			c.visit(t).shows(t, c.want)
		})
	}
}
