package function

import (
	"errors"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func conditionals() family {
	return family{
		"if":               native("CASE WHEN $1 THEN $2 ELSE $3 END"),
		"ifnull":           native("coalesce($*)"),
		"coalesce":         native("coalesce($*)"),
		"nullif":           nullIf,
		"$case_no_value":   func(c *Call) (string, error) { return "CASE" + branches(c, 0, c.arg), nil },
		"$case_with_value": caseWithValue,
		"error": seeingNulls(func(_ *Call, a args) (value.Value, error) {
			return nil, errors.New(a.text(0))
		}),
	}
}

// branches writes the rest of a CASE, whose first WHEN is the argument at first.
func branches(c *Call, first int, when func(i int) string) string {
	var b strings.Builder
	last := len(c.Args) - 1
	for i := first; i < last; i += 2 {
		b.WriteString(" WHEN " + when(i) + " THEN " + c.arg(i+1))
	}
	return b.String() + " ELSE " + c.arg(last) + " END"
}

func nullIf(c *Call) (string, error) {
	same, err := c.nested(compare("="), schema.Bool.Type(), c.operand(0), c.operand(1))
	return c.sql("CASE WHEN %s THEN NULL ELSE $1 END", same), err
}

// caseWithValue evaluates the subject once and a branch only when it is taken, which Call.bind cannot
// offer. Where a subquery keeps the branches out of a lambda, the subject is written for each of them.
func caseWithValue(c *Call) (string, error) {
	subject := c.Args[0]
	bind := !subject.Cheap && !subject.Const && !holdsSubquery(c.Args[1:])
	if bind {
		subject.SQL, subject.Cheap = c.NewName(), true
	}
	var err error
	sql := "CASE" + branches(c, 1, func(i int) (same string) {
		if err == nil {
			same, err = c.nested(compare("="), schema.Bool.Type(), subject, c.Args[i])
		}
		return same
	})
	if bind {
		sql = invoke([]string{subject.SQL}, sql, []string{c.arg(0)})
	}
	return sql, err
}

// holdsSubquery errs on the side of yes.
func holdsSubquery(list []Arg) bool {
	for _, arg := range list {
		if !arg.Cheap && !arg.Const && strings.Contains(arg.SQL, "SELECT") {
			return true
		}
	}
	return false
}
