package settings

import (
	"path"
	"regexp"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/source"
)

// Tidemark holds the content of tidemark.yaml.
type Tidemark struct {
	Warehouse    string // "local", "bigquery" or ""
	StateDataset string
	TimeZone     *time.Location // of the dates on a command line; nil means UTC
	Tables       []Table
	Archives     []*graph.Action
	Ignores      []Ignore
}

// Table is an entry of tables.
type Table struct {
	Name string // name or dataset.name
	At   diag.Range
	// KeyFixesPartition is the user's word that rows with the same uniqueKey always fall in the same partition.
	KeyFixesPartition bool
	Window            *Window // nil unless its strategy is window
}

// Ignore turns a rule of `check` off for some files.
type Ignore struct {
	Rule  string
	At    diag.Range
	Paths []string // patterns of path.Match, each for a file or a folder
}

// The keys of each object in the file. docs/settings.schema.json must have the same.
var (
	topKeys     = []string{"warehouse", "stateDataset", "timeZone", "tables", "archives", "check"}
	tableKeys   = append([]string{"keyFixesPartition", "strategy"}, windowKeys...)
	windowKeys  = []string{"batch", "history", "onModelChange", "auditColumns", "sources"}
	sourceKeys  = []string{"column", "before", "after", "onChange", "lookback"}
	archiveKeys = []string{
		"jobs", "from", "timeColumn", "key", "lookback", "retention", "unfinished", "clusterBy", "columns", "except",
	}
	jobsKeys  = []string{"projects", "region"}
	checkKeys = []string{"ignore"}
)

var datasetName = regexp.MustCompile(`^\w+$`)

// ReadTidemark reads tidemark.yaml, which a project need not have.
func ReadTidemark(dir *source.Dir) (Tidemark, diag.List) {
	var t Tidemark
	var r literal.Reader
	if !dir.Has(TidemarkFile) {
		return t, nil
	}
	for _, f := range r.Object(parse(&r, dir, TidemarkFile), topKeys...) {
		switch f.Key {
		case "warehouse":
			t.Warehouse = r.OneOf(f, "local", "bigquery")
		case "stateDataset":
			t.StateDataset = r.String(f)
			if f.Kind == literal.String && !datasetName.MatchString(t.StateDataset) {
				r.Errorf(f.At(), "stateDataset must be a dataset's name, of letters, digits and underscores, not %q",
					t.StateDataset)
			}
		case "timeZone":
			var err error
			if t.TimeZone, err = civil.ParseZone(r.String(f)); err != nil && f.Kind == literal.String {
				r.Errorf(f.At(), "there is no time zone %q", f.Text).
					Note("fix", "write one such as Asia/Tokyo, or +09:00.")
			}
		case "tables":
			t.Tables = readTables(&r, f)
		case "archives":
			t.Archives = readArchives(&r, f)
		case "check":
			t.Ignores = readIgnores(&r, f)
		}
	}
	return t, r.Problems
}

func readTables(r *literal.Reader, f literal.Field) (tables []Table) {
	for _, entry := range r.Object(f) {
		r.Object(entry, tableKeys...)
		tables = append(tables, Table{
			Name: entry.Key, At: entry.AtKey(), KeyFixesPartition: r.Bool(entry.Field("keyFixesPartition")),
			Window: readWindow(r, entry),
		})
	}
	return tables
}

func readIgnores(r *literal.Reader, check literal.Field) (ignores []Ignore) {
	for _, f := range r.Object(check, checkKeys...) {
		for _, rule := range r.Object(f) {
			ignore := Ignore{Rule: rule.Key, At: rule.AtKey(), Paths: r.OneOrMore(rule)}
			for _, pattern := range ignore.Paths {
				if _, err := path.Match(pattern, ""); err != nil {
					r.Errorf(rule.At(), "the pattern %q is malformed", pattern)
				}
			}
			ignores = append(ignores, ignore)
		}
	}
	return ignores
}

// LoadTidemark is ReadTidemark for commands that compile nothing. Its error may be a diag.List.
func LoadTidemark(folder string) (Tidemark, error) {
	dir, err := source.Open(folder)
	if err != nil {
		return Tidemark{}, err
	}
	defer dir.Close()
	t, problems := ReadTidemark(dir)
	if problems.HasErrors() {
		return t, problems
	}
	return t, nil
}
