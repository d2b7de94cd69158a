package function

import (
	"errors"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/dialect"
)

func newEnv() *Env { return &Env{Zone: time.UTC, Callbacks: &dialect.Callbacks{}} }

func column(name string, kind schema.Kind) Arg { return Arg{SQL: name, Type: kind.Type(), Cheap: true} }

func constant(v value.Value, kind schema.Kind) Arg {
	return Arg{SQL: dialect.Literal(v, kind.Type()), Type: kind.Type(), Const: true, Value: v}
}

func mustLower(t *testing.T, c Call) string {
	t.Helper()
	sql, err := Lower(c)
	if err != nil {
		t.Fatal(err)
	}
	return sql
}

func TestPlainComparisonsStayBare(t *testing.T) {
	a, b := Arg{SQL: "f(a)", Type: schema.Date.Type()}, column("b", schema.Date)
	for want, c := range map[string]Call{
		"(f(a) = b)":             {Name: "$equal", Args: []Arg{a, b}},
		"(f(a) < b)":             {Name: "$less", Args: []Arg{a, b}},
		"(f(a) BETWEEN b AND b)": {Name: "$between", Args: []Arg{a, b, b}},
		"(f(a) IN (b, b))":       {Name: "$in", Args: []Arg{a, b, b}},
	} {
		c.Env, c.Result = newEnv(), schema.Bool.Type()
		if got := mustLower(t, c); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSubqueriesAreEvaluatedOnceAndOutsideLambdas(t *testing.T) {
	number := schema.Float64.Type()
	got := mustLower(t, Call{
		Env: newEnv(), Name: "$divide",
		Args: []Arg{{SQL: "(SELECT 1)", Type: number}, {SQL: "(SELECT 2)", Type: number}}, Result: number,
	})
	if strings.Count(got, "SELECT") != 2 || !strings.HasSuffix(got, ", (SELECT 1), (SELECT 2))") {
		t.Error(got)
	}
}

func TestNestedCallsOnConstantsAreComputedAhead(t *testing.T) {
	env, date := newEnv(), schema.Date.Type()
	env.Now = time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	today := Arg{SQL: mustLower(t, Call{Env: env, Name: "current_date", Result: date}), Type: date}
	got := mustLower(t, Call{
		Env: env, Name: "$subtract", Args: []Arg{today, constant(value.Int(1), schema.Int64)}, Result: date,
	})
	if want := "(CAST('2024-02-29' AS DATE))"; got != want || len(env.Callbacks.List) > 0 {
		t.Errorf("got %s and %d callbacks, want %s", got, len(env.Callbacks.List), want)
	}
}

func TestAnErrorOnConstantsWaitsForItsRow(t *testing.T) {
	env, zero := newEnv(), constant(value.Int(0), schema.Int64)
	mustLower(t, Call{Env: env, Name: "div", Args: []Arg{zero, zero}, Result: zero.Type, Offset: 7})
	_, err := env.Callbacks.List[0].Run(nil)
	want := warehouse.Error{Reason: warehouse.InvalidQuery, Message: "division by zero: 0 / 0", Offset: 7}
	if got, ok := errors.AsType[*warehouse.Error](err); !ok || *got != want {
		t.Errorf("got %#v", err)
	}
}

func TestUnknownFunctionsAreUnsupported(t *testing.T) {
	if _, err := Lower(Call{Env: newEnv(), Name: "st_area"}); !warehouse.Is(err, warehouse.Unsupported) {
		t.Errorf("got %v", err)
	}
}
