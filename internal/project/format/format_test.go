package format

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/diag"
	"tidemark/internal/golden"
)

const casesFile = "testdata/cases.txtar"

// cases returns pairs of files: an input, then what it should become.
func cases(t testing.TB) *txtar.Archive {
	archive, err := txtar.ParseFile(casesFile)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestFile(t *testing.T) {
	archive := cases(t)
	windows := func(text []byte) string { return diag.BOM + strings.ReplaceAll(string(text), "\n", "\r\n") }
	for i := 0; i < len(archive.Files); i += 2 {
		in, want := archive.Files[i], &archive.Files[i+1]
		format := func(text string) string {
			got, err := File(diag.NewFile(in.Name, text))
			if err != nil {
				t.Fatal(err)
			}
			return got
		}
		want.Data = []byte(format(string(in.Data)))
		for _, pair := range [][2]string{
			{string(want.Data), string(want.Data)}, {windows(in.Data), windows(want.Data)},
		} {
			if diff := cmp.Diff(pair[1], format(pair[0])); diff != "" {
				t.Errorf("%s (-want +got):\n%s", in.Name, diff)
			}
		}
	}
	golden.Check(t, casesFile, string(txtar.Format(archive)))
}

func TestRefusesWhatItCouldBreak(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT 'a\n   b'":       "a.sqlx:1:8: this string, name or comment is never closed",
		"SELECT 1 AS config  {}": "a.sqlx:1:1: this file cannot be formatted without changing its SQL",
	} {
		if got, err := File(diag.NewFile("a.sqlx", text)); err == nil || err.Error() != want {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

// FuzzFile checks that formatting changes only white space, and only once.
func FuzzFile(f *testing.F) {
	for _, file := range cases(f).Files {
		f.Add(string(file.Data), strings.HasSuffix(file.Name, ".js"))
	}
	f.Fuzz(func(t *testing.T, text string, isJS bool) {
		name := "a.sqlx"
		if isJS {
			name = "a.js"
		}
		once, err := File(diag.NewFile(name, text))
		if err != nil {
			return
		}
		if strings.Join(strings.Fields(once), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("%q became %q", text, once)
		}
		if twice, err := File(diag.NewFile(name, once)); twice != once {
			t.Fatalf("%q became %q and then %q, %v", text, once, twice, err)
		}
	})
}
