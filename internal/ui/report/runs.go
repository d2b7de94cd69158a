package report

import (
	"slices"

	"tidemark/internal/engine/strategy/window"
	"tidemark/internal/ui/display"
	"tidemark/internal/ui/report/chart"
	"tidemark/internal/ui/report/page"
)

// runs sets what each run read beside what a rebuild would have. It returns nil if there has been none.
func runs(past []window.Run) (_ *page.Runs, err error) {
	if len(past) == 0 {
		return nil, nil
	}
	r := &page.Runs{Table: page.Table{Head: []string{"run (UTC)", "read", "a rebuild"}}}
	bars := chart.Bars{Series: make([][]float64, 3), Binary: true, Format: display.Bytes}
	var read, rebuild int64
	for _, run := range past {
		price, saved := "unknown", int64(0) // the ledger has zero where a rebuild could not be priced
		if run.RebuildBytes > 0 {
			saved, r.Priced = run.RebuildBytes-run.Bytes, r.Priced+1
			read, rebuild, price = read+run.Bytes, rebuild+run.RebuildBytes, display.Bytes(run.RebuildBytes)
		}
		r.Table.Rows = append(r.Table.Rows, []string{timestamp(run.At), display.Bytes(run.Bytes), price})
		bars.Labels = append(bars.Labels, run.At.UTC().Format("Jan 2 15:04"))
		for i, part := range []int64{run.Bytes + min(saved, 0), max(saved, 0), max(-saved, 0)} {
			bars.Series[i] = append(bars.Series[i], float64(part))
		}
		r.Excess = r.Excess || saved < 0
	}
	slices.Reverse(r.Table.Rows)
	if r.Priced > 0 {
		r.Read, r.Rebuild, r.Share = display.Bytes(read), display.Bytes(rebuild), float64(read)/float64(rebuild)
	}
	r.Chart, err = bars.Draw()
	return r, err
}
