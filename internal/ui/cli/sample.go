package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/sample"
	"tidemark/internal/workspace"
)

func (a *app) sampleCommand() *cobra.Command {
	c := a.command("sample [DIR]", "Copy a few days of each source from BigQuery into the local warehouse",
		projectFlags, selectionFlags, warehouseFlags)
	f, o, days := c.Flags(), sample.Options{MaxRows: 100_000}, 0
	c.options.Warehouse.MaxBytes = new(int64(1 << 30))
	budgetFlag(c, "the most that the whole command may bill (default 1GiB)")
	f.Var(timestampValue{&o.From}, "from", "the start of the range (default: --days before its end)")
	f.Var(timestampValue{&o.To}, "to", "the end of the range, which is left out (default: the end of today, in UTC)")
	f.Var(atLeast(1, &days), "days", "the length of the range (default 3)")
	f.Var(atLeast(1, &o.MaxRows), "max-rows", "the most rows to take from each source (default 100000)")
	f.BoolVar(&o.Replace, "replace", false, "also replace local tables that no sample made")
	dryRun := f.Bool("dry-run", false, "only price the copy")
	return c.does(func(ctx context.Context) (err error) {
		if o.From, o.To, err = workspace.SampleRange(o.From, o.To, days, a.now()); err != nil {
			return err
		}
		p, err := c.load()
		if err != nil {
			return err
		}
		return p.Sample(ctx, o, *dryRun, func(s workspace.Sample) error { return sampleSources(c, s, *dryRun) })
	})
}

func sampleSources(c *command, s workspace.Sample, dryRun bool) error {
	actions, err := c.selectInGraph(s.From.Project)
	if err != nil {
		return err
	}
	tables, missing, err := s.From.Sources(c.Context(), nil).Inputs(actions, nil)
	if err != nil {
		return err
	}
	for _, name := range missing {
		display.NotSampled(c.stdout(), name, "not found")
	}
	if len(tables) == 0 {
		return fmt.Errorf("no source of these actions is in the %s", s.From.Label)
	}
	c.PrintErrf("Sampling %s from the %s into the %s.\n",
		english.Count(len(tables), "source"), s.From.Label, s.To.Label)
	copies, total, err := s.Price(c.Context(), tables)
	switch budget := *c.options.Warehouse.MaxBytes; {
	case err != nil:
	case total > budget:
		display.SamplePrices(c.stdout(), copies)
		err = diag.New(diag.Range{}, "the sample would bill %s, and --max-bytes allows %s; nothing was copied",
			display.Bytes(total), display.Bytes(budget)).
			Note("fix", "take fewer --days, select fewer --actions, or raise --max-bytes.")
	case dryRun:
		display.SamplePrices(c.stdout(), copies)
	default:
		err = copyAll(c, s, copies)
	}
	return cmp.Or(err, failIf(len(missing) > 0))
}

// copyAll goes on past a source that fails.
func copyAll(c *command, s workspace.Sample, copies []*sample.Copy) error {
	failed, onlyUnsupported, billed := 0, true, int64(0)
	for _, planned := range copies {
		err := s.Copy(c.Context(), planned)
		billed += planned.Billed
		switch {
		case errors.Is(err, context.Canceled):
			return err
		case err != nil:
			failed, onlyUnsupported = failed+1, onlyUnsupported && warehouse.Is(err, warehouse.Unsupported)
			display.NotSampled(c.stdout(), planned.Table.Name, err.Error())
		default:
			display.Sampled(c.stdout(), planned, s.MaxRows)
		}
	}
	fmt.Fprintf(c.stdout(), "%d copied, %d failed; %s billed\n", len(copies)-failed, failed, display.Bytes(billed))
	if failed > 0 {
		return exit(failureStatus(onlyUnsupported))
	}
	return nil
}
