package graph

import (
	"strings"

	"tidemark/internal/diag"
)

// Target names a table, view or other action. Project is empty if the project sets no default.
type Target struct {
	Project, Dataset, Name string
}

// String returns "project.dataset.name", less the parts that are empty.
func (t Target) String() string {
	parts := make([]string, 0, 3)
	for _, part := range [...]string{t.Project, t.Dataset, t.Name} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}

// Short leaves out the project, as messages do.
func (t Target) Short() string { return Target{Dataset: t.Dataset, Name: t.Name}.String() }

// Kind is an action's type, spelled as in a config block.
type Kind string

// The kinds of action.
const (
	KindTable       Kind = "table"
	KindView        Kind = "view"
	KindIncremental Kind = "incremental"
	KindOperations  Kind = "operations"
	KindAssertion   Kind = "assertion"
	KindDeclaration Kind = "declaration"
	KindTest        Kind = "test"
)

// Action is one node of the graph. Of Table, Operation, Assertion, Test and Archive, the one that
// suits Kind is set; a declaration has none.
type Action struct {
	Kind      Kind
	Target    Target     // after prefix and suffixes: the name in the warehouse
	Canonical Target     // before them: the name that ref matches
	File      string     // the file that Dataform reports, relative to the project
	Range     diag.Range // where the action is defined

	Dependencies []Target // distinct, in order of first mention; each is the Target of an action
	Tags         []string
	Disabled     bool
	Hermetic     bool // recorded, never enforced

	Description string
	Columns     []Column
	Reservation string

	Table     *Table // tables, views and incrementals
	Operation *Operation
	Assertion *Assertion
	Test      *Test
	Archive   *Archive
}

// Column documents a column, or a field nested in one.
type Column struct {
	Path        []string
	Description string
	Tags        []string
	PolicyTags  []string
}

// Script is the SQL of a table for one value of incremental(). No piece is trimmed,
// and a pre- or post-operation may be blank.
type Script struct {
	Pre   []diag.Text
	Query diag.Text
	Post  []diag.Text
}

// Table is a table, view or incremental table.
type Table struct {
	Full        Script       // compiled with incremental() false
	Incremental *Incremental // set for KindIncremental only

	Materialized            bool // views only
	PartitionBy             string
	ClusterBy               []string
	PartitionExpirationDays int
	RequirePartitionFilter  bool
	Labels                  []Pair
	AdditionalOptions       []Pair // values are SQL, to be pasted unquoted into OPTIONS

	Iceberg                    *Iceberg
	PreserveGovernanceControls bool
}

// Pair is one entry of a map whose order matters.
type Pair struct {
	Key, Value string
}

// Iceberg places a table in a bucket. Only Google's hosted Dataform acts on it.
type Iceberg struct {
	FileFormat, Connection, StorageURI string
}

// Incremental says how a table that already exists takes new rows.
type Incremental struct {
	Script           // compiled with incremental() true
	Where  diag.Text // the condition of incremental_where, if any

	UniqueKey             []string
	UpdatePartitionFilter string
	Predicates            []string // incrementalPredicates
	Strategy              Strategy
	OnSchemaChange        OnSchemaChange
	Protected             bool
}

// Strategy is the value of incrementalStrategy.
type Strategy string

// The strategies. By default, a table with a unique key is merged and any other appended to.
const (
	StrategyDefault         Strategy = ""
	StrategyMerge           Strategy = "MERGE"
	StrategyInsertOverwrite Strategy = "INSERT_OVERWRITE"
)

// OnSchemaChange is the value of onSchemaChange.
type OnSchemaChange string

// What to do when a query's columns are no longer its table's.
const (
	SchemaIgnore      OnSchemaChange = "IGNORE"
	SchemaFail        OnSchemaChange = "FAIL"
	SchemaExtend      OnSchemaChange = "EXTEND"
	SchemaSynchronize OnSchemaChange = "SYNCHRONIZE"
)

// Operation is SQL that is run as written.
type Operation struct {
	Queries   []diag.Text // one job each; a piece may be blank
	HasOutput bool        // the SQL creates Target
}

// Assertion fails if its query returns a row.
type Assertion struct {
	Query  diag.Text
	Parent *Target // the table whose config asked for it; nil for a written assertion
	// What the config asked for: the columns of a key, joined by commas, or else conditions.
	UniqueKey     string
	RowConditions []diag.Text
}

// Test is a unit test. Its name is that of its action's Target.
type Test struct {
	Subject  Target    // the table or view under test
	Query    diag.Text // the subject's query, with the inputs in place of its references
	Expected diag.Text

	// Model is the whole subject, with the inputs in place of its references. It is set if the
	// subject is incremental, and if it has pre-operations and the project was compiled for testing.
	Model *Action
	// Existing gives the rows that an incremental subject holds before the run. If it is blank, the run is the first.
	Existing diag.Text
}
