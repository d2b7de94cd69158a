package plan

import (
	"errors"

	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

type inScript struct {
	error

	sql diag.Text
}

func (e *inScript) Unwrap() error { return e.error }

// InScript ties an error, which may be nil, to the SQL that its offset refers to.
func InScript(err error, sql diag.Text) error {
	if err == nil {
		return nil
	}
	return &inScript{err, sql}
}

type noted struct {
	error

	kind, text string
}

func (e *noted) Unwrap() error { return e.error }

// Noted gives an error a paragraph for its diagnostic.
func Noted(err error, kind, text string) error { return &noted{err, kind, text} }

// Diagnose places an error in the user's files, with its notes. What has no place of its own is put at owner.
func Diagnose(err error, owner diag.Range) *diag.Diagnostic {
	var sql diag.Text
	if e, ok := errors.AsType[*inScript](err); ok {
		sql = e.sql
	}
	d := warehouse.Diagnose(err, sql, owner)
	for e, ok := errors.AsType[*noted](err); ok; e, ok = errors.AsType[*noted](e.error) {
		d.Note(e.kind, "%s", e.text)
	}
	return d
}
