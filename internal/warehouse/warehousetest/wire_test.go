package warehousetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	bq "cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/bigquery"
)

// TestEveryCallFailsOnce fails the first attempt at each distinct request. The job must still run exactly once.
func TestEveryCallFailsOnce(t *testing.T) {
	hangUp := func(w http.ResponseWriter) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.Close()
		}
	}
	status := func(code int) func(http.Handler, http.ResponseWriter, *http.Request) {
		return func(api http.Handler, w http.ResponseWriter, r *http.Request) {
			api.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(code)
		}
	}
	for name, fault := range map[string]func(http.Handler, http.ResponseWriter, *http.Request){
		"request lost": func(_ http.Handler, w http.ResponseWriter, _ *http.Request) { hangUp(w) },
		"reply lost": func(api http.Handler, w http.ResponseWriter, r *http.Request) {
			api.ServeHTTP(httptest.NewRecorder(), r)
			hangUp(w)
		},
		"429": status(http.StatusTooManyRequests), "500": status(http.StatusInternalServerError),
		"503": status(http.StatusServiceUnavailable),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var seen sync.Map
			w := connect(t, serve(t, func(api http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if _, again := seen.LoadOrStore(r.Method+r.URL.String(), true); again {
						api.ServeHTTP(w, r)
					} else {
						fault(api, w, r)
					}
				})
			}))
			expect(t,
				rows(t, w, "CREATE SCHEMA IF NOT EXISTS d; CREATE TABLE IF NOT EXISTS d.t (n INT64); "+
					"INSERT d.t VALUES (1); SELECT COUNT(*) FROM d.t"), "(1)")
		})
	}
}

func TestDeadEndpointIsNotARefusal(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer web.Close()
	w := closing(t, must(bigquery.Open(t.Context(), bigquery.Options{
		Project: "demo", Endpoint: web.URL, NoAuth: true, Patience: 100 * time.Millisecond,
	}))(t))
	_, err := w.Run(t.Context(), warehouse.Job{SQL: "SELECT 1"})
	if err == nil || !strings.Contains(err.Error(), "may still finish") {
		t.Errorf("got %v", err)
	}
}

// TestGoogleClient uses the methods that the back end does not.
func TestGoogleClient(t *testing.T) {
	ctx := t.Context()
	client := must(bq.NewClient(ctx, "demo", option.WithEndpoint(serve(t, nil)+"/bigquery/v2/"),
		option.WithoutAuthentication()))(t)
	check := func(err error) { t.Helper(); must(0, err)(t) }
	finish := func(job *bq.Job, err error) { t.Helper(); check(must(must(job, err)(t).Wait(ctx))(t).Err()) }
	dataset := client.Dataset("d")
	table, other := dataset.Table("t"), dataset.Table("u")
	columns := bq.Schema{{Name: "id", Type: bq.IntegerFieldType, Required: true}, {Name: "day", Type: bq.DateFieldType}}
	check(dataset.Create(ctx, &bq.DatasetMetadata{Labels: map[string]string{"a": "b"}}))
	check(table.Create(ctx, &bq.TableMetadata{
		Schema: columns, TimePartitioning: &bq.TimePartitioning{Field: "day"}, RequirePartitionFilter: true,
	}))
	check(table.Inserter().Put(ctx, &bq.ValuesSaver{Schema: columns, Row: []bq.Value{9007199254740993, "2024-01-01"}}))

	source := bq.NewReaderSource(bytes.NewReader(bytes.Repeat([]byte(`{"id": 1}`+"\n"), 30_000)))
	source.SourceFormat = bq.JSON
	loader := table.LoaderFrom(source)
	// So it is resumable.
	loader.MediaOptions = []googleapi.MediaOption{googleapi.ChunkSize(googleapi.MinUploadChunkSize)}
	finish(loader.Run(ctx))
	finish(other.CopierFrom(table).Run(ctx))
	appending := client.Query("SELECT DATE '2024-01-02' AS day, 2 AS id")
	appending.Dst, appending.WriteDisposition = other, bq.WriteAppend
	finish(appending.Run(ctx))

	var row []bq.Value
	check(must(client.Query(
		"SELECT COUNT(*), MAX(id) FROM d.u WHERE day IS NULL OR day IS NOT NULL").Read(ctx))(t).Next(&row))
	expect(t, fmt.Sprint(row), "[30002 9007199254740993]")
	listed := table.Read(ctx)
	check(listed.Next(&row))
	expect(t, fmt.Sprint(row, listed.TotalRows), "[9007199254740993 2024-01-01] 30001")

	var update bq.DatasetMetadataToUpdate
	update.DeleteLabel("a")
	update.SetLabel("c", "d")
	expect(t, fmt.Sprint(must(dataset.Update(ctx, update, ""))(t).Labels), "map[c:d]")
	check(table.Delete(ctx))
	expect(t, must(dataset.Tables(ctx).Next())(t).TableID, "u")
	if dataset.Delete(ctx) == nil {
		t.Error("a dataset with a table was deleted")
	}
	check(dataset.DeleteWithContents(ctx))
}

func TestServerRefusesWebPagesAndHugeRequests(t *testing.T) {
	url := serve(t, nil) + "/bigquery/v2/projects/demo/queries"
	const query = `{"query": "SELECT 1", "useLegacySql": false}`
	for _, c := range []struct {
		change func(*http.Request)
		body   string
		want   int
	}{
		{func(*http.Request) {}, query, http.StatusOK},
		{func(r *http.Request) { r.Header.Set("Origin", "https://example.com") }, query, http.StatusForbidden},
		{func(r *http.Request) { r.Host = "example.com" }, query, http.StatusForbidden},
		{func(*http.Request) {}, `{"query": "SELECT 1"}`, http.StatusNotImplemented},
		{func(*http.Request) {}, strings.Repeat(" ", 16<<20) + query, http.StatusBadRequest},
	} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(c.body)))(t)
		c.change(request)
		reply := must(http.DefaultClient.Do(request))(t)
		if text := must(io.ReadAll(reply.Body))(t); reply.Body.Close() != nil || reply.StatusCode != c.want {
			t.Errorf("got %d %s, want %d", reply.StatusCode, text, c.want)
		}
	}
}
