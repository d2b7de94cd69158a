package display

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/repair"
	"tidemark/internal/workspace"
)

// Drift writes how each table differs from what fills it, as a tree, and what the next run makes of that.
func Drift(out Output, comparisons []*repair.Comparison) {
	for _, c := range comparisons {
		name := out.paint(bold, diag.Printable(c.Action.Target.Short()))
		if c.Table == nil {
			fmt.Fprintf(out, "%s: not built yet\n", name)
		}
		for _, side := range c.Sides {
			switch against := diag.Printable(side.Name); {
			case side.Err != nil:
				why := firstLine(diag.From(side.Err).Message)
				fmt.Fprintf(out, "%s: %s\n", name, out.paint(red, "cannot be compared with "+against+": "+why))
			case len(side.Changes) == 0:
				fmt.Fprintf(out, "%s: in step with %s\n", name, against)
			default:
				fmt.Fprintf(out, "%s: differs from %s\n", name, against)
				branches(out, "  ", side.Changes, 0)
				fmt.Fprintf(out, "  %s\n\n", NextRun(out, side))
			}
		}
	}
}

// branches writes the changes below one record, whose paths agree up to depth.
func branches(out Output, indent string, changes schema.Changes, depth int) {
	var names []string
	for _, c := range changes {
		if !slices.Contains(names, c.Path[depth]) {
			names = append(names, c.Path[depth])
		}
	}
	for i, name := range names {
		twig, stem := "├─ ", "│  "
		if i == len(names)-1 {
			twig, stem = "└─ ", "   "
		}
		var remarks []string
		var inner schema.Changes
		for _, c := range changes {
			if c.Path[depth] == name && len(c.Path) == depth+1 {
				remarks = append(remarks, remark(out, c))
			} else if c.Path[depth] == name {
				inner = append(inner, c)
			}
		}
		fmt.Fprintln(out, strings.TrimRight(indent+twig+diag.Printable(name)+"  "+strings.Join(remarks, "; "), " "))
		branches(out, indent+stem, inner, depth+1)
	}
}

func remark(out Output, c schema.Change) string {
	old, now := diag.Printable(c.Old.Type.String()), diag.Printable(c.New.Type.String())
	switch c.Kind {
	case schema.Added:
		return out.paint(green, "+ new: "+now)
	case schema.Removed:
		return out.paint(red, "- gone: "+old)
	case schema.Moved:
		return out.paint(faint, "in another place")
	case schema.Relaxed:
		return out.paint(yellow, "~ REQUIRED → NULLABLE")
	case schema.Incompatible:
		return out.paint(red, "! "+old+" → "+now+", incompatible")
	}
	return out.paint(yellow, fmt.Sprintf("~ %s → %s, %s", old, now, c.Kind))
}

// NextRun says what the next run makes of a difference.
func NextRun(out Output, side repair.Side) string {
	if side.Refusal != nil {
		return out.paint(red, "The next run stops: "+firstLine(diag.From(side.Refusal).Message)+".")
	}
	if len(side.Steps) == 0 {
		return "The next run leaves the schema as it is, and writes by name."
	}
	purposes := make([]string, len(side.Steps))
	for i, step := range side.Steps {
		purposes[i] = firstLine(step.Head().Purpose)
	}
	return "The next run will " + strings.ReplaceAll(strings.Join(purposes, "; "), ", and ", "; ") + "."
}

// DriftJSON writes what Drift shows, for scripts.
func DriftJSON(w io.Writer, comparisons []*repair.Comparison) error {
	type changeJSON struct {
		Kind schema.ChangeKind `json:"kind"`
		Path string            `json:"path"`
		Old  string            `json:"old,omitempty"`
		New  string            `json:"new,omitempty"`
	}
	type sideJSON struct {
		Table   string       `json:"table"`
		Against string       `json:"against"`
		Changes []changeJSON `json:"changes"`
		Stops   string       `json:"stops,omitempty"`
		Error   string       `json:"error,omitempty"`
	}
	file := struct {
		Version     int        `json:"version"`
		Comparisons []sideJSON `json:"comparisons"`
	}{1, []sideJSON{}}
	for _, c := range comparisons {
		for _, side := range c.Sides {
			s := sideJSON{Table: c.Table.Name.String(), Against: side.Name, Changes: []changeJSON{}}
			for _, change := range side.Changes {
				s.Changes = append(s.Changes, changeJSON{
					change.Kind, change.Path.String(), change.Old.Type.String(), change.New.Type.String(),
				})
			}
			if side.Refusal != nil {
				s.Stops = diag.From(side.Refusal).Message
			}
			if side.Err != nil {
				s.Error = diag.From(side.Err).Message
			}
			file.Comparisons = append(file.Comparisons, s)
		}
	}
	return writeJSON(w, file)
}

// Realigned says in a line what became of a table's column order.
func Realigned(r workspace.Realigned) string {
	rows := english.LargeCount(r.Table.Rows, "row")
	what := fmt.Sprintf("%s (%s) in the order of %s", rows, Bytes(r.Table.Bytes), r.Source)
	switch {
	case !r.Needed:
		what = "already in the order of " + r.Source
	case r.Snapshot == catalog.Name{}:
		what = "would rewrite " + what
	default:
		what = fmt.Sprintf("rewrote %s; the old table is kept in %s", what, r.Snapshot)
	}
	return diag.Printable(r.Table.Name.String() + ": " + what)
}
