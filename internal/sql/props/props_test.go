package props

import (
	"strings"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

func call(name string, args ...sqltree.Expr) sqltree.Expr {
	return &sqltree.Call{Name: name, Args: args}
}

func TestStability(t *testing.T) {
	for _, c := range []struct {
		node     sqltree.Node
		volatile bool
		unstable string
	}{
		{call("abs", &sqltree.Variable{Name: "@@time_zone"}), false, ""},
		{call("abs", call("rand")), true, "RAND can differ from run to run"},
		{call("current_date"), false, "CURRENT_DATE reads the clock"},
		{call("session_user"), false, "SESSION_USER can differ from run to run"},
		{&sqltree.Variable{Name: "@@row_count"}, false, "@@row_count can differ from run to run"},
		{&sqltree.JavaScriptCall{Name: "f", Body: "return 1"}, true, ""},
		{&sqltree.JavaScriptCall{Name: "f", Library: true}, true,
			"the library of f can change unseen in Cloud Storage"},
		{&sqltree.Sample{}, true, "TABLESAMPLE draws other rows each time"},
	} {
		if obstacle, _ := Unstable(c.node); obstacle.Reason != c.unstable || Volatile(c.node) != c.volatile {
			t.Errorf("%+v: unstable %q, volatile %t", c.node, obstacle.Reason, Volatile(c.node))
		}
	}
}

func TestUnstableExcusesOnePlace(t *testing.T) {
	clock := call("current_date")
	if _, found := Unstable(call("f", clock), clock); found {
		t.Error("the excused call was found")
	}
	if _, found := Unstable(call("f", clock, clock), clock); !found {
		t.Error("its second use was not")
	}
}

// hoisting is SELECT … WHERE day > (SELECT MAX(day) FROM marks), with handles on what a case may change.
type hoisting struct {
	part      *sqltree.Part
	filter    *sqltree.Filter
	subquery  *sqltree.Subquery
	aggregate *sqltree.Aggregate
	marks     *sqltree.TableScan
	views     Views
}

func newHoisting() *hoisting {
	h := &hoisting{marks: &sqltree.TableScan{Table: &catalog.Table{}}}
	day := &sqltree.Column{Name: "day", Type: schema.Date.Type()}
	h.marks.Output = []*sqltree.Column{day}
	latest := &sqltree.AggregateCall{Name: "max", Column: day, Args: []sqltree.Expr{sqltree.Ref(day, sqltree.Span{})}}
	h.aggregate = &sqltree.Aggregate{Input: h.marks, Calls: []*sqltree.AggregateCall{latest}}
	h.subquery = &sqltree.Subquery{Query: h.aggregate}
	h.subquery.At = sqltree.Span{End: len("(q)")}
	h.filter = &sqltree.Filter{Condition: call("$greater", h.subquery)}
	query := &sqltree.Query{Branch: sqltree.Branch{Scan: h.filter}}
	h.part = &sqltree.Part{Step: &sqltree.SQL{}, SQL: sqltree.Fragment{Text: "(q) x"}, Tree: query}
	return h
}

func (h *hoisting) filterMarks(condition sqltree.Expr) {
	h.aggregate.Input = &sqltree.Filter{Input: h.marks, Condition: condition}
}

func TestHoistObstacle(t *testing.T) {
	always := &sqltree.Literal{Value: value.Bool(true)}
	for _, c := range []struct {
		name, want string
		change     func(*hoisting)
	}{
		{"plain", "", func(*hoisting) {}},
		{"in a DECLARE", "", func(h *hoisting) { h.part.Step = &sqltree.Declare{} }},
		{"in a loop's condition", "control flow", func(h *hoisting) { h.part.Step = &sqltree.Loop{} }},
		{"in a branch's condition", "control flow", func(h *hoisting) { h.part.Step = &sqltree.If{} }},
		{"beside @@row_count", "system variable", func(h *hoisting) { h.part.SQL.Text += " @@ROW_COUNT" }},
		{"beside a comment", "", func(h *hoisting) { h.part.SQL.Text += " -- @@row_count" }},
		{"of a view", "view is read", func(h *hoisting) { h.part.Tree = &sqltree.CreateTable{Kind: catalog.View} }},
		{"IF NOT EXISTS", "not exist", func(h *hoisting) {
			h.part.Tree = &sqltree.CreateTable{Mode: sqltree.IfNotExists}
		}},
		{"grouped", "one row", func(h *hoisting) { h.aggregate.Keys = []sqltree.Computed{{}} }},
		{"inlined", "in a view or a function", func(h *hoisting) { h.subquery.At.End += 2 }},
		{"first in COALESCE", "", func(h *hoisting) { h.filter.Condition = call("coalesce", h.subquery, always) }},
		{"second in COALESCE", "under a condition", func(h *hoisting) {
			h.filter.Condition = call("coalesce", always, h.subquery)
		}},
		{"in a subquery in a branch", "under a condition", func(h *hoisting) {
			h.filter.Condition = call("if", always, &sqltree.Subquery{Query: &sqltree.Filter{Condition: h.subquery}})
		}},
		{"in IFERROR", "under a condition", func(h *hoisting) { h.filter.Condition = call("iferror", h.subquery) }},
		{"in a value of MERGE", "under a condition", func(h *hoisting) {
			clause := sqltree.MergeClause{Values: []sqltree.Expr{h.subquery}}
			h.part.Tree = &sqltree.Merge{Target: h.marks, Clauses: []sqltree.MergeClause{clause}}
		}},
		{"correlated", "self-contained", func(h *hoisting) {
			h.filterMarks(sqltree.Ref(&sqltree.Column{}, h.marks.At))
		}},
		{"any value", "deterministic", func(h *hoisting) { h.aggregate.Calls[0].Name = "any_value" }},
		{"over a random view", "deterministic", func(h *hoisting) {
			h.views = Views{h.marks.Table: {Branch: sqltree.Branch{Scan: &sqltree.Sample{}}}}
		}},
		{"alone with the clock", "", func(h *hoisting) { h.filterMarks(call("current_date")) }},
		{"sharing the clock", "reads the clock", func(h *hoisting) {
			h.filterMarks(call("current_date"))
			h.filter.Condition = call("$and", h.filter.Condition, call("current_timestamp"))
		}},
	} {
		h := newHoisting()
		c.change(h)
		got := h.views.HoistObstacle(h.subquery, h.part)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestNewNameIsHiddenByNothing(t *testing.T) {
	record := schema.StructOf(schema.Field{Name: "Bound_3", Type: schema.Date.Type()})
	table := &catalog.Table{Schema: schema.Schema{{Name: "items", Type: schema.ArrayOf(record)}}}
	taken := Names{}
	taken.AddWords("SELECT BOUND, `bound_2`, 'bound_4' -- bound_4")
	taken.AddColumns(&sqltree.TableScan{Table: table})
	if first, second := taken.New("bound"), taken.New("bound"); first != "bound_4" || second != "bound_5" {
		t.Errorf("got %s and %s", first, second)
	}
}
