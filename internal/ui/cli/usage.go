package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

// jobsFlags say which jobs to report on.
func jobsFlags(c *command, o *workspace.UsageOptions) {
	f := c.Flags()
	f.StringVar(&o.Archive, "archive", "", "the table with the jobs (default the archive of jobs in tidemark.yaml)")
	f.Var(parsed("date", storeIn(&o.From), parseDate), "from", "the first day of jobs (default the archive's first)")
	f.Var(parsed("date", storeIn(&o.To), parseDate), "to", "the day after the last")
	f.StringVar(&o.Zone, "time-zone", "",
		"where days begin and end, such as Asia/Tokyo (default timeZone in tidemark.yaml, or UTC)")
}

func (a *app) usageCommand() *cobra.Command {
	c := a.command("usage [DIR]", "Report on archived jobs: queries, users, bytes and money", queryFlags)
	var o workspace.UsageOptions
	jobsFlags(c, &o)
	f, tariff, format := c.Flags(), tariffFlag(c), "text"
	wordsFlag(f, &o.By, "by", "only these sections: day, user, table, model, report, datasource, unread, query")
	f.Var(atLeast(0, &o.Top), "top", "the most rows of a section, or 0 for all (default 10 in text, all otherwise)")
	f.Var(choice(&format, "text", "json", "csv"), "format", "how to print the report")
	return c.does(func(ctx context.Context) error {
		if !f.Changed("top") && format == "text" {
			o.Top = 10
		}
		p, err := workspace.Folder(c.dir(), c.options)
		if err != nil {
			return err
		}
		request, err := p.UsageRequest(o)
		if err != nil {
			return err
		}
		if request.Archive, err = p.JobsArchive(o.Archive); err != nil {
			return err
		}
		return p.Use(ctx, workspace.Access{}, func(w *workspace.Workspace) error {
			u, err := w.Usage(ctx, request)
			if err != nil {
				return err
			}
			c.PrintErrln(diag.Printable(display.UsageScope(request)))
			switch format {
			case "json":
				err = display.UsageJSON(c.stdout(), request, u, *tariff)
			case "csv":
				err = display.UsageCSV(c.csv(), u, *tariff)
				for _, section := range u.Sections {
					for _, gap := range section.Gaps {
						c.warn("the rows by %s are incomplete: %s", section.By, gap)
					}
				}
			default:
				display.Usage(c.stdout(), u, *tariff)
			}
			c.PrintErrf("\nReading the archive on the %s took %s%s.\n", w.Label, display.Cost(u.Stats), w.Remark)
			return err
		})
	})
}
