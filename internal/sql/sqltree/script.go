package sqltree

import "tidemark/internal/bq/catalog"

// Fragment is SQL that has been parsed but not analyzed, since its meaning depends on what runs before it.
type Fragment struct {
	Text   string
	Offset int // of the text in its script
}

// Span returns where the fragment stands.
func (f Fragment) Span() Span { return Span{f.Offset, f.Offset + len(f.Text)} }

// Slice returns the piece that stands at a span of the script, which the fragment must hold.
func (f Fragment) Slice(at Span) Fragment {
	return Fragment{f.Text[at.Start-f.Offset : at.End-f.Offset], at.Start}
}

// Given reports whether an optional fragment is there.
func (f Fragment) Given() bool { return f.Text != "" }

// Step is a statement of a script.
type Step interface {
	Node
	Source() Fragment
}

// Scripted is embedded in every step.
type Scripted struct{ Fragment }

// Source returns the step's text.
func (s Scripted) Source() Fragment { return s.Fragment }

// Effect says what a SQL statement does, as far as its syntax tells.
type Effect uint8

// The effects of statements.
const (
	Reads   Effect = iota // SELECT
	Appends               // INSERT, and MERGE that only inserts
	Mutates               // UPDATE, DELETE, TRUNCATE and other MERGE
	Defines               // DDL, and anything else
)

// SQL is a query, DML or DDL.
type SQL struct {
	Scripted
	Effect Effect
	// Verb is the first keyword, and SELECT for any query. Object is what DDL is about, such as MATERIALIZED VIEW.
	// Both are in upper case.
	Verb, Object string
	Temporary    bool       // it says TEMP
	Target       []string   // the path of what it writes or defines
	Mode         CreateMode // of CREATE
	Query        Fragment   // of CREATE TABLE … AS
}

// CreatesTemporary reports whether the statement creates a temporary table or function.
func (s *SQL) CreatesTemporary() bool { return s.Verb == "CREATE" && s.Temporary }

// OnDataset reports whether the target is a dataset.
func (s *SQL) OnDataset() bool { return s.Object == string(SchemaObject) }

// TransactionAction is BEGIN, COMMIT or ROLLBACK.
type TransactionAction uint8

// The actions on transactions.
const (
	Begin TransactionAction = iota
	Commit
	Rollback
)

// Transaction begins or ends a transaction.
type Transaction struct {
	Scripted
	Action TransactionAction
}

// Declare declares variables. It has a type, a default or both.
type Declare struct {
	Scripted
	Names         []string
	Type, Default Fragment
}

// Set assigns to a variable or system variable, named as in Variable; under Unpack, a STRUCT's fields to several.
type Set struct {
	Scripted
	Names  []string
	Unpack bool
	Value  Fragment
}

// Block is BEGIN … END.
type Block struct {
	Scripted
	Label      string
	Body       []Step
	Handler    []Step
	HasHandler bool
}

// If is IF, or CASE, which may compare a Subject with each condition.
type If struct {
	Scripted
	Subject Fragment
	Arms    []Arm
	Else    []Step
}

// Arm is a branch of If.
type Arm struct {
	Condition Fragment
	Body      []Step
}

// Loop is LOOP, WHILE or REPEAT.
type Loop struct {
	Scripted
	Label        string
	While, Until Fragment
	Body         []Step
}

// For runs its body for each row of a query.
type For struct {
	Scripted
	Label    string
	Variable string
	Query    Fragment
	Body     []Step
}

// JumpKind is BREAK, CONTINUE or RETURN.
type JumpKind uint8

// The kinds of jump.
const (
	Break JumpKind = iota
	Continue
	Return
)

// Jump leaves a loop, a labelled block or the script.
type Jump struct {
	Scripted
	Kind  JumpKind
	Label string
}

// Raise raises an error; with no message, the one being handled.
type Raise struct {
	Scripted
	Message Fragment
}

// Assert fails unless its condition is true.
type Assert struct {
	Scripted
	Condition   Fragment
	Description string
}

// ExecuteImmediate runs a statement that is computed.
type ExecuteImmediate struct {
	Scripted
	SQL   Fragment
	Into  []string
	Using []Argument
}

// Argument is a value of USING, with its alias if it has one.
type Argument struct {
	Name  string
	Value Fragment
}

// CallProcedure is CALL.
type CallProcedure struct {
	Scripted
	Path []string
	Args []Fragment
}

// Routine is the parsed definition of a function or procedure.
type Routine struct {
	Kind     catalog.RoutineKind
	Params   []Param
	Returns  Fragment // a type; optional
	Columns  []Param  // of RETURNS TABLE<…>; optional
	Body     Fragment // an expression or query
	Language string   // in lower case; empty for SQL
	Code     string   // in that language
	Library  bool     // the code needs files from Cloud Storage
	Steps    []Step   // of a procedure
}

// Param is a parameter of a routine. With neither Type nor Table it is of ANY TYPE.
type Param struct {
	Name    string
	Type    Fragment
	Table   bool
	Columns []Param // of TABLE<…>; none for ANY TABLE
	In, Out bool    // of a procedure
}
