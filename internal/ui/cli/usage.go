package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/civil"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
	jobs "tidemark/internal/usage"
	"tidemark/internal/warehouse/rows"
)

type usageCommand struct {
	warehouse *warehouseFlags
	request   jobs.Request

	archive, format string
	by              []string
	from, to        time.Time // dates, in UTC until the zone is known
	tariff          display.Tariff
}

// newUsageCommand adds the flags that say which jobs to report on, and at what price.
func newUsageCommand(cmd *cobra.Command, w *warehouseFlags) *usageCommand {
	c := &usageCommand{warehouse: w, format: "text", tariff: onDemandTariff}
	f := cmd.Flags()
	f.StringVar(&c.archive, "archive", "", "the table with the jobs (default the archive of jobs in tidemark.yaml)")
	f.Var(parsed("date", storeIn(&c.from), parseDate), "from", "the first day of jobs (default the archive's first)")
	f.Var(parsed("date", storeIn(&c.to), parseDate), "to", "the day after the last")
	f.StringVar(&c.request.Zone, "time-zone", "", "where days begin and end, such as Asia/Tokyo (default timeZone in tidemark.yaml, or UTC)")
	f.Var(parsed("dollars", storeIn(&c.tariff), parseTariff), "price-per-tib", "what a TiB billed costs (default 6.25)")
	return c
}

func (a *app) usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage [DIR]",
		Short: "Report on archived jobs: queries, users, bytes and money",
		Args:  cobra.MaximumNArgs(1),
	}
	c := newUsageCommand(cmd, a.warehouseFlags(cmd).withQueries(cmd))
	f := cmd.Flags()
	wordsFlag(f, &c.by, "by", "only these sections: day, user, table, model, report, datasource, unread, query")
	f.Var(atLeast(0, &c.request.Top), "top", "the most rows of a section, or 0 for all (default 10 in text, all otherwise)")
	f.Var(choice(&c.format, "text", "json", "csv"), "format", "how to print the report")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := siteAt(projectDir(args))
		if err == nil {
			err = cmp.Or(c.complete(s), c.findArchive(s))
		}
		if err != nil {
			return err
		}
		if !f.Changed("top") && c.format == "text" {
			c.request.Top = 10
		}
		return c.warehouse.use(cmd, s, access{}, func(conn *connection) error { return c.run(cmd, s, conn) })
	}
	return cmd
}

// complete makes the request from the flags and the settings.
func (c *usageCommand) complete(s site) error {
	r := &c.request
	r.StateDataset, r.Zone = s.stateDataset(), cmp.Or(r.Zone, cmp.Or(s.tidemark.TimeZone, time.UTC).String())
	zone, err := civil.ParseZone(r.Zone)
	if err != nil {
		return usageErrorf("--time-zone: %w", err)
	}
	midnight := func(date time.Time) time.Time {
		if date.IsZero() {
			return date
		}
		return time.UnixMicro(civil.Instant(date.UnixMicro(), zone)).In(zone)
	}
	r.From, r.To = midnight(c.from), midnight(c.to)
	if !r.To.IsZero() && !r.From.Before(r.To) {
		return usageErrorf("--to must be later than --from: it is the day after the last")
	}
	for _, word := range c.by {
		by := jobs.Dimension(strings.ToLower(word))
		if !slices.Contains(jobs.Dimensions, by) {
			return usageErrorf("--by takes some of %v, not %q", jobs.Dimensions, word)
		}
		r.By = append(r.By, by)
	}
	if r.By == nil {
		r.By = jobs.Dimensions
	}
	return nil
}

func (c *usageCommand) findArchive(s site) (err error) {
	c.request.Archive, err = c.chooseArchive(s)
	return err
}

func (c *usageCommand) chooseArchive(s site) (catalog.Name, error) {
	archives := s.archives(c.warehouse)
	meant := func(a *graph.Action) bool { return a.Archive.Region != "" }
	if c.archive != "" {
		meant = func(a *graph.Action) bool { return endsIn(plan.Name(a.Target), c.archive) }
	}
	if c.archive != "" || slices.ContainsFunc(archives, meant) {
		archives = slices.DeleteFunc(archives, func(a *graph.Action) bool { return !meant(a) })
	}
	if len(archives) == 1 {
		c.warehouse.location = cmp.Or(c.warehouse.location, regionOf(archives))
		return plan.Name(archives[0].Target), nil
	}
	name, err := catalog.ParseName(c.archive)
	if err != nil || name.Dataset == "" {
		return name, usageErrorf("say which table holds the jobs, with --archive DATASET.TABLE: tidemark.yaml names %s", english.Count(len(archives), "archive"))
	}
	return name.OrIn(s.dataform.DefaultProject), nil
}

func (c *usageCommand) measure(cmd *cobra.Command, s site, conn *connection) (*jobs.Usage, error) {
	sources := newSources(cmd.Context(), nil)
	sources.warehouse = conn
	c.request.Judge = jobs.Judge(c.warehouse.checkOptions(s, sources))
	return jobs.Measure(cmd.Context(), conn, c.request)
}

func (c *usageCommand) scope() string {
	return fmt.Sprintf("The jobs in %s%s, by days in %s.", c.request.Archive, c.period(), c.request.Zone)
}

func (c *usageCommand) run(cmd *cobra.Command, s site, conn *connection) error {
	report, err := c.measure(cmd, s, conn)
	if err != nil {
		return err
	}
	cmd.PrintErrln(diag.Printable(c.scope()))
	switch stdout := cmd.OutOrStdout(); c.format {
	case "json":
		err = display.UsageJSON(stdout, c.request, report, c.tariff)
	case "csv":
		csv := rows.NewCSV(stdout)
		csv.Terminal = isTerminal(stdout)
		err = display.UsageCSV(csv, report, c.tariff)
		for _, section := range report.Sections {
			for _, gap := range section.Gaps {
				printDiagnostics(cmd.ErrOrStderr(), diag.Warn(diag.Range{}, "the rows by %s are incomplete: %s", section.By, gap))
			}
		}
	default:
		display.Usage(output(stdout), report, c.tariff)
	}
	cmd.PrintErrf("\nReading the archive on the %s took %s%s.\n", conn.label, display.Cost(report.Stats), conn.remark)
	return err
}

func (c *usageCommand) period() (text string) {
	if !c.from.IsZero() {
		text = " from " + c.from.Format(time.DateOnly)
	}
	if !c.to.IsZero() {
		text += fmt.Sprint(" through ", c.to.AddDate(0, 0, -1).Format(time.DateOnly))
	}
	return text
}
