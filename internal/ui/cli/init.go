package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"

	"tidemark/internal/project"
	"tidemark/internal/project/settings"
)

// newSettings is the workflow_settings.yaml of a new project.
type newSettings struct {
	CoreVersion      string `yaml:"dataformCoreVersion"`
	Project          string `yaml:"defaultProject"`
	Location         string `yaml:"defaultLocation"`
	Dataset          string `yaml:"defaultDataset"`
	AssertionDataset string `yaml:"defaultAssertionDataset"`
	Iceberg          struct {
		Bucket     string `yaml:"bucketName,omitempty"`
		Root       string `yaml:"tableFolderRoot,omitempty"`
		Subpath    string `yaml:"tableFolderSubpath,omitempty"`
		Connection string `yaml:"connection,omitempty"`
	} `yaml:"defaultIcebergConfig,omitempty"`
}

func (a *app) initCommand() *cobra.Command {
	s := newSettings{CoreVersion: project.CoreVersion, Dataset: "dataform", AssertionDataset: "dataform_assertions"}
	var iceberg, example bool
	cmd := &cobra.Command{
		Use:     "init {DIR PROJECT LOCATION | --example DIR}",
		Short:   "Start a new project, or write a working example with data",
		Example: "  tidemark init shop my-cloud-project US\n  tidemark init --example bookshop",
		Args:    cobra.RangeArgs(0, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if example {
				if len(args) > 1 {
					return usageErrorf("init --example takes only a folder: the example needs no Google Cloud project")
				}
				return a.writeExample(cmd, projectDir(args))
			}
			if len(args) > 1 {
				s.Project = args[1]
			}
			if len(args) > 2 {
				s.Location = args[2]
			}
			if s.Project == "" || s.Location == "" {
				return usageErrorf("init needs a folder, a Google Cloud project and a location, such as: tidemark init shop my-cloud-project US\n" +
					"for an example that needs no account: tidemark init --example bookshop")
			}
			dir := projectDir(args)
			for _, name := range []string{settings.WorkflowFile, settings.LegacyFile, "package.json"} {
				if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
					return fmt.Errorf("%s is already a project: it has a %s", dir, name)
				}
			}
			if iceberg {
				p := newPrompter(cmd)
				s.Iceberg.Bucket = p.ask("Bucket for Iceberg tables (empty for none)", "")
				s.Iceberg.Root = p.ask("Root folder in the bucket (empty for _dataform)", "")
				s.Iceberg.Subpath = p.ask("Subpath (empty for DATASET/TABLE)", "")
				s.Iceberg.Connection = p.ask("Connection (empty for DEFAULT)", "")
				if p.err != nil {
					return p.err
				}
			}
			if err := createProject(dir, s); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Started a project in %s. Put SQLX files in %s, then run `tidemark compile`.\n", dir, filepath.Join(dir, "definitions"))
			return nil
		},
	}
	cmd.Flags().StringVar(&s.Project, "default-database", "", "PROJECT, as a flag")
	cmd.Flags().StringVar(&s.Location, "default-location", "", "LOCATION, as a flag")
	cmd.Flags().BoolVar(&iceberg, "iceberg", false, "ask for the defaults of Iceberg tables")
	cmd.Flags().BoolVar(&example, "example", false, "write a project with models, tests and data, which runs on this machine")
	for _, other := range []string{"default-database", "default-location", "iceberg"} {
		cmd.MarkFlagsMutuallyExclusive("example", other)
	}
	return cmd
}

func createProject(dir string, s newSettings) error {
	text, err := yaml.Marshal(s)
	if err != nil {
		return err
	}
	for _, folder := range []string{"definitions", "includes"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	if err := gitIgnore(dir, dataformCredentials, "node_modules/", ".tidemark/"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, settings.WorkflowFile), text, 0o666)
}
