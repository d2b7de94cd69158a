package bigquery

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cloud.google.com/go/auth"
	"google.golang.org/api/option"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/warehouse"
)

// inProcess answers a client's requests with no connection.
type inProcess http.HandlerFunc

func (handle inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	handle(reply, r)
	return reply.Result(), nil
}

func TestImpersonation(t *testing.T) {
	var asked string
	caller := option.WithHTTPClient(&http.Client{Transport: inProcess(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked = r.URL.Path + " " + string(body)
		if strings.Contains(asked, "stranger") {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, `{"accessToken": "of the runner", "expireTime": "2999-01-01T00:00:00Z"}`)
	})})
	tokens, err := impersonated(t.Context(), []string{"middle@example.com", "runner@example.com"}, caller)
	if err != nil {
		t.Fatal(err)
	}
	if token, err := tokens.Token(); err != nil || token.AccessToken != "of the runner" {
		t.Errorf("got %v, %v", token, err)
	}
	for _, want := range []string{
		"/runner@example.com:generateAccessToken", `"delegates":["projects/-/serviceAccounts/middle@example.com"]`,
		"auth/drive",
	} {
		if !strings.Contains(asked, want) {
			t.Errorf("the request %s lacks %s", asked, want)
		}
	}
	if _, err := impersonated(t.Context(), []string{"stranger@example.com"}, caller); err == nil ||
		!strings.Contains(err.Error(), "roles/iam.serviceAccountTokenCreator") {
		t.Errorf("a refusal got %v", err)
	}
}

func TestRejectedCredentialsAreARefusal(t *testing.T) {
	err := translate(&url.Error{
		Op: "Post", Err: &auth.Error{
			Response: &http.Response{StatusCode: http.StatusBadRequest}, Body: []byte("invalid_grant"),
		},
	})
	if !warehouse.Is(err, warehouse.AccessDenied) || !strings.Contains(err.Error(), "invalid_grant") {
		t.Errorf("got %v", err)
	}
}

func TestUpdatesOfOneTableArePaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := pacer{turns: map[catalog.Name][]time.Time{}}, time.Now()
		var seconds []float64
		for _, table := range "aaaaabaaaaaa" {
			p.wait(t.Context(), catalog.Name{Object: string(table)})
			seconds = append(seconds, time.Since(start).Seconds())
		}
		if want := []float64{0, 0, 0, 0, 0, 0, 10, 10, 10, 10, 10, 20}; !slices.Equal(seconds, want) {
			t.Errorf("got %v, want %v", seconds, want)
		}
	})
}

func TestUploadMayTakeAsLongAsItMoves(t *testing.T) {
	const chunks = 5
	for perChunk, want := range map[time.Duration]string{time.Minute: "<nil>", time.Hour: "gave no answer in 2m0s"} {
		synctest.Test(t, func(t *testing.T) {
			w, err := Open(t.Context(), Options{Project: "demo", Endpoint: "http://127.0.0.1", NoAuth: true})
			file, fileErr := os.Create(filepath.Join(t.TempDir(), "rows"))
			if err := errors.Join(err, fileErr, file.Truncate(chunks*uploadChunk-1)); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = file.Close() }()
			w.rest.client.Transport = inProcess(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Location", "http://127.0.0.1/chunks")
				if r.URL.Path == "/chunks" {
					select {
					case <-time.After(perChunk):
					case <-r.Context().Done():
					}
					if strings.HasSuffix(r.Header.Get("Content-Range"), "/*") {
						w.Header().Set("X-Http-Status-Code-Override", "308")
					}
				} else if r.Method == http.MethodGet && perChunk == time.Hour {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = io.WriteString(w, `{"jobReference": {"jobId": "j"}, "status": {"state": "DONE"}}`)
			})
			err = w.upload(t.Context(), &catalog.Table{Schema: schema.Schema{{Name: "n", Type: schema.Int64.Type()}}},
				false, file)
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("at %s a chunk, got %v, want %s", perChunk, err, want)
			}
		})
	}
}
