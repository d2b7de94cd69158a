package display

import (
	"fmt"
	"strings"
	"time"

	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/strategy/archive"
)

var standingColours = map[archive.Standing]string{
	archive.Archived: green, archive.AtRisk: yellow, archive.Missing: red, archive.Overdue: red,
}

// ArchiveStatus writes how far each source of each archive has come.
func ArchiveStatus(out Output, archives []*archive.Status, zone *time.Location) {
	moment := func(t time.Time) string { return t.In(zone).Format("2006-01-02 15:04 MST") }
	for _, a := range archives {
		size := "which does not exist yet"
		if a.Table != nil {
			size = english.LargeCount(a.Table.Rows, "row") + ", " + Bytes(a.Table.Bytes)
		}
		fmt.Fprintf(out, "%s  an archive, %s\n", out.paint(bold, diag.Printable(a.Action.Target.Short())), size)
		for _, s := range a.Sources {
			standing := out.paint(standingColours[s.Standing], string(s.Standing))
			fmt.Fprintf(out, "  %s  %s\n", diag.Printable(s.String()), standing)
			if !s.LastRun.IsZero() {
				newest := "it had no dated row"
				if !s.Newest.IsZero() {
					newest = "its newest row is of " + moment(s.Newest)
				}
				fmt.Fprintf(out, "    %s %s; %s\n", out.paint(faint, "last run:"), moment(s.LastRun), newest)
			}
			fmt.Fprintf(out, "    %s reads %s\n", out.paint(faint, "next run:"), strings.TrimSuffix(s.Next, ","))
		}
		fmt.Fprintln(out)
	}
}

type archiveStatusJSON struct {
	Name    string             `json:"name"`
	Exists  bool               `json:"exists"`
	Rows    int64              `json:"rows"`
	Sources []sourceStatusJSON `json:"sources"`
}

type sourceStatusJSON struct {
	Name       string           `json:"name"`
	State      archive.Standing `json:"state"`
	LastRun    time.Time        `json:"lastRun,omitzero"`
	Newest     time.Time        `json:"newestRow,omitzero"`
	Deadline   time.Time        `json:"deadline,omitzero"`
	Unfinished []string         `json:"unfinishedDays"`
}

func archiveStatusOf(a *archive.Status) archiveStatusJSON {
	status := archiveStatusJSON{Name: a.Action.Target.String(), Exists: a.Table != nil}
	if status.Exists {
		status.Rows = a.Table.Rows
	}
	for _, s := range a.Sources {
		source := sourceStatusJSON{
			Name: s.String(), State: s.Standing, LastRun: s.LastRun, Newest: s.Newest, Unfinished: []string{},
		}
		if s.Standing != archive.Missing && s.Retention > 0 {
			source.Deadline = s.LastRun.Add(s.Retention)
		}
		for _, day := range s.Unfinished {
			source.Unfinished = append(source.Unfinished, value.Text(day))
		}
		status.Sources = append(status.Sources, source)
	}
	return status
}
