package warehouse

import (
	"fmt"
	"strings"
	"testing"

	"tidemark/internal/diag"
)

func TestBilled(t *testing.T) {
	const mebibyte = 1 << 20
	for _, test := range []struct {
		processed int64
		tables    int
		want      int64
	}{
		{0, 3, 0},
		{1, 0, 10 * mebibyte},
		{1, 3, 30 * mebibyte},
		{40 * mebibyte, 3, 40 * mebibyte},
		{40*mebibyte + 1, 3, 41 * mebibyte},
	} {
		if got := Billed(test.processed, test.tables); got != test.want {
			t.Errorf("%d bytes of %d tables bill %d, want %d", test.processed, test.tables, got, test.want)
		}
	}
}

func TestDiagnose(t *testing.T) {
	const model = "config {}\nSELECT nmae FROM t"
	file := diag.NewFile("a.sqlx", model)
	owner := file.Range(0, len("config"))
	var script diag.Builder
	script.Plain("CREATE TABLE d.a AS\n")
	script.Append(diag.Copied(file.Range(strings.Index(model, "SELECT"), len(model))))
	sql := script.Text()

	for name, test := range map[string]struct {
		offset  int
		at      string
		showSQL bool
	}{
		"in the user's text": {strings.Index(sql.String(), "nmae"), "nmae", false},
		"in generated text":  {strings.Index(sql.String(), "TABLE"), "config", true},
		"with no place":      {NoOffset, "config", false},
		"past the end":       {sql.Len() + 1, "config", false},
	} {
		d := Diagnose(fmt.Errorf("wrapped: %w", &Error{Message: "no", Offset: test.offset}), sql, owner)
		if d.Range.Text() != test.at || (len(d.Notes) > 0) != test.showSQL {
			t.Errorf("an error %s is at %q, with the notes %v", name, d.Range.Text(), d.Notes)
		}
	}
}
