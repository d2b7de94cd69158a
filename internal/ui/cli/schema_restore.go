package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/repair"
	"tidemark/internal/engine/run"
	"tidemark/internal/ui/display"
)

const latestSnapshot = "latest"

func (a *app) schemaRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [DIR]",
		Short: "List the snapshots, or with --to go back to one, keeping what it replaces",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := a.warehouseFlags(cmd)
	name := cmd.Flags().String("actions", "", "only the snapshots of this table: name, dataset.name or project.dataset.name")
	to := cmd.Flags().String("to", "", "the snapshot to go back to: its name, or "+latestSnapshot)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := siteAt(projectDir(args))
		if err != nil {
			return err
		}
		dataset := catalog.Name{Project: s.dataform.DefaultProject, Dataset: s.stateDataset()}
		for _, text := range []string{*name, *to} {
			if given, err := catalog.ParseName(text); err == nil {
				dataset.Project = cmp.Or(given.Project, dataset.Project)
			}
		}
		return flags.use(cmd, s, access{chosen: *to != ""}, func(c *connection) error {
			snapshots, err := repair.Snapshots(cmd.Context(), c, dataset)
			if err != nil {
				return err
			}
			snapshots = slices.DeleteFunc(snapshots, func(t *catalog.Table) bool { return *name != "" && !endsIn(t.Origin.Table, *name) })
			if *to == "" {
				cmd.PrintErrf("%s in %s, on the %s.\n", english.Count(len(snapshots), "snapshot"), diag.Printable(dataset.String()), c.label)
				return display.Snapshots(cmd.OutOrStdout(), snapshots)
			}
			snapshot, err := chooseSnapshot(snapshots, *to)
			if err != nil {
				return err
			}
			return restore(cmd, c, s.runner(c, flags.now), snapshot)
		})
	}
	return cmd
}

// endsIn reports whether text is the name, perhaps without its project or dataset.
func endsIn(name catalog.Name, text string) bool {
	return strings.HasSuffix("."+name.String(), "."+text)
}

func chooseSnapshot(snapshots []*catalog.Table, wanted string) (*catalog.Table, error) {
	var names []string
	for _, s := range snapshots {
		names = append(names, s.Name.Object)
		if endsIn(s.Name, wanted) {
			return s, nil
		}
	}
	switch {
	case wanted != latestSnapshot || len(snapshots) == 0:
		return nil, diag.New(diag.Range{}, "there is no snapshot %q", wanted).Suggest(wanted, names).Note("fix", "leave out --to to list those that there are.")
	case snapshots[0].Origin.Table != snapshots[len(snapshots)-1].Origin.Table:
		return nil, usageErrorf("several tables have snapshots: say which is meant, with --actions DATASET.TABLE")
	}
	return snapshots[0], nil
}

func restore(cmd *cobra.Command, c *connection, runner *run.Runner, snapshot *catalog.Table) error {
	cmd.PrintErrf("Restoring on the %s.\n", c.label)
	restoration := repair.Restoration{Snapshot: snapshot}
	result := runner.Apply(cmd.Context(), restoration.Action(), restoration)
	if result.Cause != nil {
		return result.Cause
	}
	replaced := result.Before
	text := fmt.Sprintf("%s: restored %s from %s", snapshot.Origin.Table, english.LargeCount(snapshot.Rows, "row"), snapshot.Name)
	if replaced != nil {
		text += "; what it replaced is kept in " + plan.SnapshotName(replaced, snapshot.Name.Dataset).String()
		if replaced.PartitionExpiry > 0 {
			printDiagnostics(cmd.ErrOrStderr(), diag.Warn(diag.Range{}, "the partitions of %s no longer expire", replaced.Name).
				Note("why", "A snapshot does not keep that option. The next run sets it again, if the model's config has it."))
		}
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), diag.Printable(text))
	return err
}
