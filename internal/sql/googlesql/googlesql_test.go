package googlesql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

// tables is a catalog in which every table but d.missing has one column, n.
type tables struct{ withoutTemporaries }

var errMissing = errors.New("no such table")

func (tables) Table(name catalog.Name) (*catalog.Table, error) {
	if name.Object == "missing" {
		return nil, errMissing
	}
	return &catalog.Table{
		Name: name, Kind: catalog.BaseTable, Schema: schema.Schema{{Name: "n", Type: schema.Int64.Type()}},
	}, nil
}

func (tables) Routine(catalog.Name) (*catalog.Routine, error) { return nil, errMissing }

func analyzeLast(t *testing.T, script string, localZone bool) (sqltree.Statement, error) {
	t.Helper()
	steps, err := Parse(script)
	if err != nil {
		return nil, err
	}
	return Scope{Catalog: tables{}, Project: "p", LocalZone: localZone}.Statement(steps[len(steps)-1].Source())
}

// The analyzer sees respelled text and counts tabs its own way; offsets must still be the user's.
func TestErrorsPointIntoTheScript(t *testing.T) {
	for _, marked := range []string{
		"SELECT 1;\r\nSELECT\t'日本',\t→x",
		"SELECT TIMESTAMP '2024-01-01' FROM d.events_* WHERE →x",
		"SELECT 1 FROM p.region-us.INFORMATION_SCHEMA.JOBS WHERE →)",
		"SELECT 'd.missing' FROM →`d`.missing",
		"SELECT DATE '2024-01-01', 1 UNION ALL SELECT NULL, →x",
		"CREATE TEMP FUNCTION f(a INT64) AS (a + →b)",
	} {
		_, err := analyzeLast(t, strings.Replace(marked, "→", "", 1), true)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Offset != strings.Index(marked, "→") {
			t.Errorf("%q: got %#v", marked, err)
		}
	}
}

func TestTreeHasFullNamesAndSpans(t *testing.T) {
	const script = "SELECT 0; SELECT n + 1 FROM d.t JOIN `other-project.e.u` USING (n)"
	tree, err := analyzeLast(t, script, false)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for node := range sqltree.All(tree) {
		switch n := node.(type) {
		case *sqltree.TableScan:
			got = append(got, n.Table.Name.String())
		case *sqltree.Call:
			if n.Name == "$add" {
				got = append(got, fmt.Sprint(script[n.At.Start:n.At.End], " ", n.Result))
			}
		}
	}
	if want := []string{"p.d.t", "other-project.e.u", "n + 1 INT64"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := analyzeLast(t, "SELECT * FROM d.missing", false); !errors.Is(err, errMissing) {
		t.Errorf("the catalog's error was lost: %v", err)
	}
}

func FuzzStatement(f *testing.F) {
	f.Add("CREATE TABLE d.t (x INT64) PARTITION BY _PARTITIONDATE")
	f.Add("BEGIN IF a THEN SELECT CASE WHEN b THEN 1 END FROM d.e_*; END IF; END; " +
		"SELECT TIMESTAMP '2024-01-01' UNION ALL SELECT NULL")
	f.Add("CREATE OR REPLACE TEMP FUNCTION f(x ANY TYPE) AS (x)")
	f.Fuzz(func(t *testing.T, script string) {
		steps, err := Parse(script)
		for i := 0; i < len(steps) && err == nil; i++ {
			if sql, ok := steps[i].(*sqltree.SQL); ok {
				_, err = Scope{Catalog: tables{}, Project: "p", LocalZone: true}.Statement(sql.Fragment)
			}
		}
		if failure, ok := errors.AsType[*Error](err); err != nil &&
			(!ok || failure.Offset < 0 || failure.Offset > len(script)) {
			t.Errorf("an error with no place in the script: %#v", err)
		}
	})
}
