package bigquery

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/catalog"
)

// replying opens a warehouse on a server that answers by the last part of a path, and denies all else.
// It also returns the bodies that were sent, by method and that part.
func replying(t *testing.T, replies map[string]string) (*Warehouse, map[string]string) {
	t.Helper()
	sent := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent[r.Method+" "+path.Base(r.URL.Path)] = string(body)
		reply, ok := replies[path.Base(r.URL.Path)]
		if !ok {
			w.WriteHeader(http.StatusForbidden)
			reply = `{"error": {"code": 403, "message": "denied", "errors": [{"reason": "accessDenied"}]}}`
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	w, err := Open(t.Context(), Options{Project: "p", Endpoint: server.URL, NoAuth: true})
	if err != nil {
		t.Fatal(err)
	}
	return w, sent
}

func TestAPrivateDatasetDoesNotLockOutItsCreator(t *testing.T) {
	for job, want := range map[string]string{
		`{"user_email": "me@example.com"}`:        `{"role":"OWNER","userByEmail":"me@example.com"}`,
		`{"principal_subject": "principal://me"}`: `{"iamMember":"principal://me","role":"OWNER"}`,
	} {
		w, sent := replying(t, map[string]string{"jobs": job, "datasets": "{}"})
		err := w.CreatePrivate(t.Context(), catalog.Name{Dataset: "state"}, "EU")
		if body := sent["POST datasets"]; err != nil || !strings.Contains(body, want) {
			t.Errorf("sent %s, %v", body, err)
		}
	}
}

func TestClosingADatasetKeepsItsOtherEntries(t *testing.T) {
	w, sent := replying(t, map[string]string{"state": `{"access": [
		{"role": "READER", "specialGroup": "projectReaders"}, {"role": "WRITER", "groupByEmail": "g"}]}`})
	name := catalog.Name{Dataset: "state"}
	dataset, err := w.Dataset(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	err = w.CloseTo(t.Context(), name, dataset.OpenTo)
	if body := strings.TrimSpace(sent["PATCH state"]); err != nil ||
		body != `{"access":[{"groupByEmail":"g","role":"WRITER"}]}` {
		t.Errorf("sent %s, %v", body, err)
	}
}

func TestRowPoliciesAreSeenWithOrWithoutTheRightToListThem(t *testing.T) {
	for part, reply := range map[string]string{
		"rowAccessPolicies": `{"rowAccessPolicies": [{}]}`,
		"jobs":              `{"statistics": {"rowLevelSecurityStatistics": {"rowLevelSecurityApplied": true}}}`,
	} {
		w, _ := replying(t, map[string]string{
			part: reply, "t:getIamPolicy": `{"bindings": [{"role": "r", "members": ["m", "deleted:n"]}]}`,
		})
		got, err := w.Protection(t.Context(), &catalog.Table{Name: catalog.Name{Dataset: "d", Object: "t"}})
		want := catalog.Protection{
			RowPolicies: []string{""}, Grants: []catalog.Grant{{Role: "r", Members: []string{"m"}}},
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("by %s: %v (-want +got):\n%s", part, err, diff)
		}
	}
}

func TestSpecialTablesAreToldByTheirMetadata(t *testing.T) {
	const keyed = `"tableConstraints": {"primaryKey": {"columns": ["id"]}}`
	for fields, want := range map[string]catalog.Special{
		keyed:                             "",
		keyed + `, "streamingBuffer": {}`: catalog.Captured,
		`"maxStaleness": "0-0 0 0:15:0"`:  catalog.Captured,
		`"biglakeConfiguration": {}`:      catalog.Iceberg,
	} {
		w, _ := replying(t, map[string]string{"t": `{"type": "TABLE", "tableReference": {}, ` + fields + `}`})
		got, err := w.Table(t.Context(), catalog.Name{Dataset: "d", Object: "t"})
		if err != nil || got.Special != want {
			t.Errorf("%s: got %+v, %v", fields, got, err)
		}
	}
}
