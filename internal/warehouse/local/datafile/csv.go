package datafile

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"tidemark/internal/bq/schema"
)

// record is a row of a CSV file. It lasts until the next is read.
type record struct {
	cells  []string
	reader *csv.Reader
	recent *recent
	layout *layout
}

// line returns the line on which a cell starts.
func (r *record) line(cell int) int {
	line, _ := r.reader.FieldPos(cell)
	return r.layout.linesAbove + line
}

// quoted tells an empty cell that is written "", which is a string, from one that is NULL.
func (r *record) quoted(cell int) bool {
	if cell == len(r.cells)-1 {
		return bytes.HasSuffix(bytes.TrimRight(r.recent.before(r.reader.InputOffset()), "\r\n"), []byte(`"`))
	}
	_, start := r.reader.FieldPos(cell)
	_, next := r.reader.FieldPos(cell + 1)
	return next-start >= len(`"",`)
}

// recent remembers the bytes last read, in which the current record ends.
type recent struct {
	io.Reader
	window []byte
	end    int64
}

func (r *recent) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	kept := r.window[max(0, len(r.window)-len("\"\r\n")):]
	r.window, r.end = append(append(r.window[:0], kept...), p[:n]...), r.end+int64(n)
	return n, err
}

func (r *recent) before(offset int64) []byte { return r.window[:len(r.window)-int(r.end-offset)] }

// eachRecord visits the rows of data. Each has a cell for every named column, and no value beyond those.
func (f *File) eachRecord(ctx context.Context, l *layout, visit func(*record) error) error {
	return f.read(ctx, func(in *input) error {
		text := in.text()
		if l.endsInCR {
			text = crToLF{text}
		}
		if _, err := io.CopyN(io.Discard, text, l.start); err != nil {
			return err
		}
		r := &record{recent: &recent{Reader: text}, layout: l}
		r.reader = newCSVReader(r.recent, l.separator)
		r.reader.ReuseRecord, r.reader.TrimLeadingSpace = true, l.spaced
		var totals totalsRow
		for headerDue := l.hasHeader; ; headerDue = false {
			var err error
			r.cells, err = r.reader.Read()
			switch {
			case errors.Is(err, io.EOF) && totals.isLast():
				return f.errorAt(totals.line, errors.New(
					"the last row looks like the totals of the others: take it out, or if it is data, move it up"))
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return f.placeCSV(err, l)
			}
			in.inRow = 0
			if headerDue || isBlank(r.cells) && (len(l.names) > 1 || r.cells[0] != "") {
				continue
			}
			if err := l.check(r.cells); err != nil {
				return f.errorAt(r.line(0), err)
			}
			totals.note(r)
			if err := visit(r); err != nil {
				return err
			}
		}
	})
}

type crToLF struct{ io.Reader }

func (r crToLF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// totalsRow watches for a row of sums below the data, which would count everything twice.
type totalsRow struct {
	rows  int
	first int // the number of the first row with such a label
	line  int
}

func (t *totalsRow) note(r *record) {
	t.rows++
	label := strings.TrimRight(r.cells[0], ": ")
	for _, total := range [...]string{"total", "totals", "grand total", "sum"} {
		if t.first == 0 && len(label) == len(total) && strings.EqualFold(label, total) && len(r.cells) > 1 {
			t.first, t.line = t.rows, r.line(0)
		}
	}
}

func (t *totalsRow) isLast() bool { return t.rows > 1 && t.first == t.rows }

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord = separator, -1
	return reader
}

func isBlank(cells []string) bool { return !slices.ContainsFunc(cells, isFilled) }

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func (f *File) placeCSV(err error, l *layout) error {
	syntax, ok := errors.AsType[*csv.ParseError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, csv.ErrBareQuote):
		return f.errorAt(l.linesAbove+syntax.Line, fmt.Errorf(
			"a quote at byte %d is inside a value: put the whole value in quotes, with no space before them, "+
				"and double the quotes in it", syntax.Column))
	}
	return f.errorAt(l.linesAbove+syntax.StartLine,
		errors.New(`a quoted value in this row does not end at its closing quote: `+
			`close it, and write a quote inside it as ""`))
}

// check refuses a row that does not go with the header.
func (l *layout) check(cells []string) error {
	if len(cells) < len(l.names) || !isBlank(cells[len(l.names):]) {
		fix := "give every row a value, or an empty one, for each column, and take out notes and totals"
		if len(cells) > len(l.names) {
			fix = fmt.Sprintf("quote values that hold %q, name every column, and take out titles and notes",
				l.separator)
		}
		return fmt.Errorf("expected %d values separated by %q, as on line %d, and found %d: %s",
			len(l.names), l.separator, l.linesAbove+1, len(cells), fix)
	}
	repeated := l.hasHeader && len(l.names) > 1
	for i, name := range l.names {
		if name == "" && isFilled(cells[i]) {
			return fmt.Errorf("column %d holds %s, and has no name on line %d: name it",
				i+1, excerpt(cells[i]), l.linesAbove+1)
		}
		repeated = repeated && strings.TrimSpace(cells[i]) == name
	}
	if repeated {
		return errors.New("the header is repeated here: take this line out")
	}
	return nil
}

func (f *File) stageCSV(ctx context.Context, row *column, out *stagedRows) error {
	l := f.layout(row)
	if len(l.names) == 0 {
		return nil
	}
	columns, err := l.columns(row)
	if err != nil {
		return f.errorAt(l.linesAbove+1, err)
	}
	var marks decimalMarks
	err = f.eachRecord(ctx, l, func(r *record) error {
		out.add("{")
		for i, c := range columns {
			if c == nil {
				continue
			}
			text, kind := r.cells[i], c.item.Kind
			var err error
			switch {
			case kind == schema.String && (text != "" || r.quoted(i)), kind != schema.String && isFilled(text):
				if l.mayHaveDecimalCommas() &&
					(kind == schema.Float64 || kind == schema.Numeric || kind == schema.BigNumeric) {
					text = marks.read(text, c, r.line(i))
				}
				out.next(c.key)
				err = out.scalar(c, text)
			case c.Required:
				err = c.refuse(errRequired)
			}
			if err != nil {
				return f.errorAt(r.line(i), err)
			}
		}
		out.add("}")
		return out.endRow()
	})
	if doubt := marks.unsettled(); err == nil && doubt != nil {
		return f.errorAt(doubt.line, doubt.err)
	}
	return err
}

// columns finds the column for each name in the header, or nil where it has none.
func (l *layout) columns(row *column) ([]*column, error) {
	if len(l.names) > 1 && row.namedBy(l.names) == 0 {
		return nil, fmt.Errorf("this line names none of the columns: start the file with a header such as %s",
			excerpt(strings.Join(row.item.Fields.Names(), string(l.separator))))
	}
	columns := make([]*column, len(l.names))
	for i, name := range l.names {
		switch c := row.titled(name); {
		case name == "":
		case !utf8.ValidString(name):
			return nil, errEncoding
		case c == nil:
			return nil, row.unknown(name)
		case c.lastSeen > 0:
			return nil, c.refuse(errTwice)
		case c.Type.Kind == schema.Array || c.Type.Kind == schema.Struct:
			return nil, c.refuse(errors.New("CSV cannot hold a RECORD or a REPEATED column: load JSON or Parquet"))
		default:
			columns[i], c.lastSeen = c, 1
		}
	}
	return columns, nil
}
