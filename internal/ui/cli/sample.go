package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/sample"
)

type sampleCommand struct {
	sample.Options

	project   *projectFlags
	selection *selectionFlags
	warehouse *warehouseFlags
	days      int
	budget    int64
	dryRun    bool
}

func (a *app) sampleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample [DIR]",
		Short: "Copy a few days of each source from BigQuery into the local warehouse",
		Args:  cobra.MaximumNArgs(1),
	}
	c := &sampleCommand{
		Options: sample.Options{MaxRows: 100_000}, days: 3, budget: 1 << 30,
		project: a.projectFlags(cmd), selection: newSelectionFlags(cmd, ""), warehouse: a.warehouseFlags(cmd),
	}
	f := cmd.Flags()
	f.Var(timestampValue{&c.From}, "from", "the start of the range (default: --days before its end)")
	f.Var(timestampValue{&c.To}, "to", "the end of the range, which is left out (default: the end of today, in UTC)")
	f.Var(atLeast(1, &c.days), "days", "the length of the range (default 3)")
	f.Var(atLeast(1, &c.MaxRows), "max-rows", "the most rows to take from each source (default 100000)")
	f.Var(parsed("size", storeIn(&c.budget), parseSize), "max-bytes", "the most that the whole command may bill (default 1GiB)")
	f.BoolVar(&c.Replace, "replace", false, "also replace local tables that no sample made")
	f.BoolVar(&c.dryRun, "dry-run", false, "only price the copy")
	cmd.RunE = c.run
	return cmd
}

func (c *sampleCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.settleRange(cmd.Flags().Changed("days")); err != nil {
		return err
	}
	p, err := c.project.load(cmd, projectDir(args))
	if err != nil {
		return err
	}
	// One set of flags names both warehouses.
	remote, here := *c.warehouse, *c.warehouse
	remote.kind, remote.db, remote.maxBytes = bigQuery, "", c.budget
	here.kind, here.endpoint, here.noAuth = localWarehouse, "", false
	return remote.use(cmd, siteOf(p), access{}, func(from *connection) error {
		return here.use(cmd, siteOf(p), access{writes: !c.dryRun}, func(to *connection) error { return c.copyAll(cmd, p, from, to) })
	})
}

func (c *sampleCommand) settleRange(hasDays bool) error {
	const day = 24 * time.Hour
	if hasDays && !c.From.IsZero() {
		if !c.To.IsZero() {
			return usageErrorf("give at most two of --from, --to and --days")
		}
		c.To = c.From.AddDate(0, 0, c.days)
	}
	c.To = cmp.Or(c.To, c.warehouse.now().UTC().Truncate(day).Add(day))
	c.From = cmp.Or(c.From, c.To.AddDate(0, 0, -c.days))
	if !c.From.Before(c.To) {
		return usageErrorf("--from must be before --to, which is left out of the range")
	}
	return nil
}

func (c *sampleCommand) copyAll(cmd *cobra.Command, p *project.Project, from, to *connection) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	actions, err := c.selection.apply(p.Graph)
	if err != nil {
		return err
	}
	known := newSources(ctx, nil)
	known.warehouse = from
	options := c.warehouse.checkOptions(siteOf(p), known)
	options.Lookup = known.lookup // views of metadata are not copied
	tables, missing, err := check.Inputs(ctx, p.Graph, actions, options)
	if err := cmp.Or(err, known.err); err != nil {
		return err
	}
	for _, name := range missing {
		fmt.Fprintf(out, "✗ %s  not found\n", diag.Printable(name.String()))
	}
	if len(tables) == 0 {
		return fmt.Errorf("no source of these actions is in the %s", from.label)
	}

	cmd.PrintErrf("Sampling %s from the %s into the %s.\n", english.Count(len(tables), "source"), from.label, to.label)
	sampler := sample.Sampler{Options: c.Options, Remote: from, Local: to}
	copies, total := make([]*sample.Copy, len(tables)), int64(0)
	for i, table := range tables {
		if copies[i], err = sampler.Plan(ctx, table); err != nil {
			return err
		}
		total += copies[i].Price
	}
	if c.dryRun || total > c.budget {
		for _, planned := range copies {
			fmt.Fprintf(out, "  %s  %s; would bill %s\n",
				diag.Printable(planned.Table.Name.String()), diag.Printable(planned.Range), display.Bytes(planned.Price))
		}
	}
	if total > c.budget {
		return diag.New(diag.Range{}, "the sample would bill %s, and --max-bytes allows %s; nothing was copied",
			display.Bytes(total), display.Bytes(c.budget)).
			Note("fix", "take fewer --days, select fewer --actions, or raise --max-bytes.")
	}
	if c.dryRun {
		return failIf(len(missing) > 0)
	}
	return cmp.Or(c.carryOut(cmd, sampler, copies), failIf(len(missing) > 0))
}

// carryOut goes on past a source that fails.
func (c *sampleCommand) carryOut(cmd *cobra.Command, sampler sample.Sampler, copies []*sample.Copy) error {
	failed, unsupported, billed := 0, 0, int64(0)
	for _, planned := range copies {
		name := diag.Printable(planned.Table.Name.String())
		err := sampler.Copy(cmd.Context(), planned)
		billed += planned.Billed
		switch {
		case errors.Is(err, context.Canceled):
			return err
		case err != nil:
			failed++
			if warehouse.Is(err, warehouse.Unsupported) {
				unsupported++
			}
			fmt.Fprintf(cmd.OutOrStdout(), "✗ %s  %s\n", name, diag.Printable(err.Error()))
		default:
			if planned.Rows == int64(c.MaxRows) {
				planned.Range += ", stopped at --max-rows"
			}
			fmt.Fprintf(cmd.OutOrStdout(), "✓ %s  %s; %s\n", name, english.LargeCount(planned.Rows, "row"), diag.Printable(planned.Range))
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%d copied, %d failed; %s billed\n", len(copies)-failed, failed, display.Bytes(billed))
	if failed > 0 {
		return exit(failureStatus(unsupported == failed))
	}
	return nil
}
