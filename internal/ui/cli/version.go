package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"tidemark/internal/project"
)

// A release build sets these with the linker's -X. Other builds have only what Go records.
var releaseVersion, releaseCommit string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the commit that it was built from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "tidemark version", version())
			return err
		},
	}
}

// version is what `version` and --version print after the program's name.
func version() string {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(cmp.Or(info, &debug.BuildInfo{}), releaseVersion, releaseCommit) +
		fmt.Sprintf("\nbuilt with %s for %s/%s\ncompiles as Dataform %s does",
			runtime.Version(), runtime.GOOS, runtime.GOARCH, project.CoreVersion)
}

// describeBuild prefers the given version and commit to those that Go recorded.
func describeBuild(info *debug.BuildInfo, version, commit string) string {
	var changes string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = cmp.Or(commit, setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			changes = ", with uncommitted changes"
		}
	}
	return cmp.Or(version, info.Main.Version, "(devel)") + "\ncommit " + cmp.Or(commit, "unknown") + changes
}
