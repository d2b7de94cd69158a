package display

import (
	"fmt"
	"io"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/doctor"
	"tidemark/internal/warehouse"
)

// Doctor shows an examination as it goes.
type Doctor struct {
	Out    Output
	Tariff Tariff

	simulated bool
	group     doctor.Group
}

// Begin says what the examination will bill.
func (d *Doctor) Begin(label string, needs doctor.Needs) {
	d.simulated = needs.Simulated
	fmt.Fprintf(d.Out, "Examining the %s.\nThis bills at most %s (%s), on tiny tables that it makes and drops.\n",
		label, Bytes(needs.Bill()), d.Tariff.money(warehouse.Stats{BytesBilled: needs.Bill()}))
}

var doctorHeadings = map[doctor.Group]string{
	doctor.Account: "Account", doctor.Sources: "Sources", doctor.Datasets: "Datasets",
	doctor.Behaviours: "Behaviour that Google does not document", doctor.Cleanup: "Cleaning up",
}

// Check writes a line, and under it what went wrong and what mends it.
func (d *Doctor) Check(c doctor.Check) {
	out := d.Out
	if c.Group != d.group {
		d.group = c.Group
		fmt.Fprintf(out, "\n%s\n", out.paint(bold, doctorHeadings[c.Group]))
	}
	line := strings.TrimSpace(out.paint(cyan, diag.Printable(c.Subject)) + " " + c.Title)
	why := c.Note
	switch c.Status {
	case doctor.Passed:
		if line, why = out.paint(green, "✓")+" "+line, ""; c.Note != "" {
			line += out.paint(faint, " ("+c.Note+")")
		}
	case doctor.NotTried:
		line, why = out.paint(faint, "-")+" "+line+out.paint(faint, " (not tried: "+c.Note+")"), ""
	case doctor.Warning:
		line = out.paint(yellow, "! warning:") + " " + line
	case doctor.Failed:
		line = out.paint(red, "✗ failed:") + " " + line
	}
	fmt.Fprintln(out, "  "+line)
	for _, part := range [][2]string{{"", c.Message}, {"why: ", why}, {"fix: ", c.Fix}} {
		for text := range strings.Lines(part[1]) {
			fmt.Fprintln(out, "      "+out.paint(bold, part[0])+diag.Printable(strings.TrimSpace(text)))
		}
	}
}

// End sums the checks up.
func (d *Doctor) End(r *doctor.Report) {
	fmt.Fprintf(d.Out, "\n%d passed, %d failed, %s, %d not tried. Billed %s.\n",
		r.Count(doctor.Passed), r.Count(doctor.Failed), english.Count(r.Count(doctor.Warning), "warning"),
		r.Count(doctor.NotTried), Bytes(r.Billed))
	if d.simulated {
		fmt.Fprintln(d.Out, "This warehouse only models BigQuery and its billing, so that proves nothing of BigQuery.")
	}
}

// JSON writes what may be shared of an examination, which is complete unless it was interrupted.
func (d *Doctor) JSON(w io.Writer, build string, r *doctor.Report, complete bool) error {
	findings := make([]doctor.Finding, len(r.Checks))
	for i, c := range r.Checks {
		findings[i] = c.Finding
	}
	return writeJSON(w, struct {
		Version     int              `json:"version"`
		Build       []string         `json:"build"`
		Simulated   bool             `json:"simulated"`
		Complete    bool             `json:"complete"`
		BytesBilled int64            `json:"bytesBilled"`
		Checks      []doctor.Finding `json:"checks"`
	}{1, strings.Split(build, "\n"), d.simulated, complete, r.Billed, findings})
}
