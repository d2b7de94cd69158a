package outline

import (
	"fmt"
	"strings"
	"testing"

	"tidemark/internal/sql/sqltree"
)

// sketch writes the structure of some steps on one line.
func sketch(steps []sqltree.Step) string {
	parts := make([]string, len(steps))
	for i, step := range steps {
		parts[i] = strings.Join(strings.Fields(heading(step)), " ")
		for _, body := range sqltree.Bodies(step) {
			parts[i] += " {" + sketch(body) + "}"
		}
	}
	return strings.Join(parts, "; ")
}

func heading(step sqltree.Step) string {
	switch s := step.(type) {
	case *sqltree.SQL:
		effect := []string{"reads", "appends", "mutates", "defines"}[s.Effect]
		if s.Temporary {
			effect += " temporary"
		}
		mode := []string{"", "replacing", "if missing"}[s.Mode]
		return fmt.Sprintln(s.Verb, effect, s.Object, strings.Join(s.Target, "/"), mode, s.Query.Text)
	case *sqltree.Declare:
		return fmt.Sprintln("declare", s.Names, s.Type.Text, "=", s.Default.Text)
	case *sqltree.Set:
		return fmt.Sprintln("set", s.Names, "=", s.Value.Text)
	case *sqltree.Block:
		return "block " + s.Label
	case *sqltree.If:
		text := "if " + s.Subject.Text
		for _, arm := range s.Arms {
			text += " | " + arm.Condition.Text
		}
		return text
	case *sqltree.Loop:
		return fmt.Sprintln("loop", s.Label, "|", s.While.Text, "|", s.Until.Text)
	case *sqltree.For:
		return fmt.Sprintln("for", s.Variable, s.Query.Text)
	case *sqltree.Jump:
		return fmt.Sprintln([]string{"break", "continue", "return"}[s.Kind], s.Label)
	case *sqltree.Transaction:
		return []string{"begin", "commit", "rollback"}[s.Action]
	case *sqltree.Raise:
		return "raise " + s.Message.Text
	case *sqltree.Assert:
		return fmt.Sprintf("assert %s %q", s.Condition.Text, s.Description)
	case *sqltree.ExecuteImmediate:
		text := fmt.Sprintln("execute", s.SQL.Text, s.Into)
		for _, argument := range s.Using {
			text += " | " + argument.Name + " " + argument.Value.Text
		}
		return text
	case *sqltree.CallProcedure:
		return fmt.Sprintln("call", s.Path, len(s.Args))
	}
	return fmt.Sprintf("%T", step)
}

// cases are scripts, each followed by its sketch and by what would end it.
const cases = `
DECLARE a, B ARRAY<STRUCT<x INT64, y BOOL>> DEFAULT ((1 + 2)); SET (a, b) = ((1, 2)); SET @@Time_Zone = ((SELECT ';'))
declare [a b] ARRAY<STRUCT<x INT64, y BOOL>> = 1 + 2; set [a b] = (1, 2); set [@@time_zone] = ((SELECT ';'))

a: BEGIN LOOP LEAVE A; CONTINUE; END LOOP; EXCEPTION WHEN ERROR THEN RAISE USING MESSAGE = 'x'; END a; RETURN
block a {loop | | {break a; continue}} {raise 'x'}; return

WHILE do AND x < do DO END WHILE; until: REPEAT COMMIT; UNTIL CASE WHEN a THEN t.end END END REPEAT
loop | do AND x < do | {}; loop until | | CASE WHEN a THEN t.end END {commit}

IF (a) THEN ELSEIF CASE WHEN a THEN b END THEN BEGIN; ELSE IF IF(a, b, c) THEN END IF; END IF
if | a | CASE WHEN a THEN b END {} {begin} {if | IF(a, b, c) {} {}}

CASE x WHEN 1 THEN BEGIN END; WHEN 2 THEN ELSE FOR R IN (SELECT 1) DO ROLLBACK; END FOR; END CASE
if x | 1 | 2 {block {} {}} {} {for r SELECT 1 {rollback}}

ASSERT CAST(a AS BOOL) AS 'it\'s \u00e9\x41\n'; ASSERT b AS r"""\n"""; CALL d.p(1, (2, 3))
assert CAST(a AS BOOL) "it's éA\n"; assert b "\\n"; call [d p] 2

EXECUTE IMMEDIATE q INTO a, b USING STRUCT<a INT64, b INT64>(1, 2) AS X, c < d, e > f
execute q [a b] | x STRUCT<a INT64, b INT64>(1, 2) | c < d | e > f

INSERT INTO my-project-1.d.2024_t VALUES (1); @{a = 1} DELETE FROM d.t WHERE TRUE; (SELECT 1)
INSERT appends my-project-1/d/2024_t; DELETE mutates d/t; SELECT reads

MERGE t USING s ON a WHEN NOT MATCHED THEN INSERT ROW; MERGE u USING s ON a WHEN MATCHED THEN DELETE
MERGE appends t; MERGE mutates u

CREATE OR REPLACE TEMP TABLE t AS SELECT 1; DROP MATERIALIZED VIEW IF EXISTS d.v; GRANT r ON TABLE d.t TO 'a'
CREATE defines temporary TABLE t replacing SELECT 1; DROP defines MATERIALIZED VIEW d/v; GRANT defines d/t

CREATE PROCEDURE IF NOT EXISTS d.begin() BEGIN IF a THEN DELETE t WHERE TRUE; END IF; END; COMMIT
CREATE defines PROCEDURE d/begin if missing; commit

BEGIN DECLARE a INT64; IF a THEN REPEAT COMMIT;
block {declare [a] INT64 =; if | a {loop | | {commit}} {}} {}
UNTIL TRUE END REPEAT; END IF; END

END IF; IF a; DECLARE ,; SET a
END defines; IF defines; DECLARE defines; SET defines`

func TestParse(t *testing.T) {
	for c := range strings.SplitSeq(strings.TrimSpace(cases), "\n\n") {
		text, want, _ := strings.Cut(c, "\n")
		script := Parse(text)
		if got := strings.TrimSpace(sketch(script.Steps) + "\n" + strings.Join(script.Closing(), "; ")); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// Whatever the text, steps stand in order inside the one that holds them, and quote the text where they stand.
func FuzzParse(f *testing.F) {
	for line := range strings.Lines(cases) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var visit func([]sqltree.Step, sqltree.Span)
		visit = func(steps []sqltree.Step, within sqltree.Span) {
			for _, step := range steps {
				at := step.Span()
				if !within.Holds(at) || !step.Source().Given() || text[at.Start:at.End] != step.Source().Text {
					t.Fatalf("%q at %v is out of place in %v", step.Source().Text, at, within)
				}
				within.Start = at.End
				for _, body := range sqltree.Bodies(step) {
					visit(body, at)
				}
			}
		}
		visit(Parse(text).Steps, sqltree.Span{End: len(text)})
	})
}
