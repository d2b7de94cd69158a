package googlesql

import (
	"regexp"
	"slices"
	"strconv"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

func (u *unit) columnDefinition(n *gs.ResolvedColumnDefinition) schema.Field {
	f := u.annotate(schema.Field{Name: must(n.Name()), Type: plainType(must(n.Type()))}, must(n.Annotations()))
	if defaultValue := must(n.DefaultValue()); defaultValue != nil {
		f.Default = must(defaultValue.Sql())
	}
	return f
}

var typeParameter = regexp.MustCompile(`(max_length|precision|scale)=(\d+)`)

// annotate applies NOT NULL, options and type parameters to a field and those inside it.
func (u *unit) annotate(f schema.Field, n *gs.ResolvedColumnAnnotations) schema.Field {
	if n == nil {
		return f
	}
	u.refuseCollation(must(n.CollationName()))
	switch inner := must(n.ChildList()); {
	case f.Type.Kind == schema.Array && len(inner) > 0:
		item := u.annotate(schema.Field{Type: *f.Type.Elem}, inner[0])
		f.Type, f.Limits = schema.ArrayOf(item.Type), item.Limits
	case f.Type.Kind == schema.Struct:
		f.Type.Fields = slices.Clone(f.Type.Fields)
		for i, annotations := range inner {
			f.Type.Fields[i] = u.annotate(f.Type.Fields[i], annotations)
		}
	}
	if f.Required = must(n.NotNull()); f.Required && f.Type.Kind == schema.Array {
		panic(invalid(u.here.Start,
			"NOT NULL cannot be applied to ARRAY field '%s'. NULL arrays are always stored as an empty array", f.Name))
	}
	u.columnOptions(&f, must(n.OptionList()))
	// The analyzer shows these numbers only as text. STRING(MAX) has none.
	for _, match := range typeParameter.FindAllStringSubmatch(must(must(n.TypeParameters()).DebugString()), -1) {
		limit := map[string]*int64{
			"max_length": &f.Limits.MaxLength, "precision": &f.Limits.Precision, "scale": &f.Limits.Scale,
		}[match[1]]
		*limit = must(strconv.ParseInt(match[2], 10, 64))
	}
	return f
}

func (u *unit) columnOptions(f *schema.Field, options []*gs.ResolvedOption) {
	for _, option := range u.options(options) {
		constant, ok := option.Value.(*sqltree.Literal)
		if !ok || option.Name != "description" {
			panic(unsupported(option.Value.Span().Start, "any column option but a constant description"))
		}
		text, _ := constant.Value.(value.String)
		f.Description = string(text)
	}
}

// organize applies PARTITION BY and CLUSTER BY.
func (u *unit) organize(create *sqltree.CreateTable, partitionBy, clusterBy []gs.ResolvedExprNode) sqltree.Statement {
	for _, e := range mapped(partitionBy, u.expr) {
		if create.Partitioning = partitionSpec(e); create.Partitioning == nil || len(partitionBy) > 1 {
			panic(invalid(e.Span().Start,
				"PARTITION BY expression must be _PARTITIONDATE, DATE(_PARTITIONTIME), DATE(<timestamp_column>), "+
					"DATE(<datetime_column>), DATETIME_TRUNC(<datetime_column>, DAY/HOUR/MONTH/YEAR), a DATE column, "+
					"TIMESTAMP_TRUNC(<timestamp_column>, DAY/HOUR/MONTH/YEAR), DATE_TRUNC(<date_column>, MONTH/YEAR), "+
					"or RANGE_BUCKET(<int64_column>, GENERATE_ARRAY(<int64_value>, <int64_value>[, <int64_value>]))"))
		}
	}
	for _, e := range mapped(clusterBy, u.expr) {
		ref, ok := e.(*sqltree.ColumnRef)
		if !ok {
			panic(invalid(e.Span().Start, "Entries in the CLUSTER BY clause must be column names"))
		}
		create.Clustering = append(create.Clustering, ref.Column.Name)
	}
	return create
}

// partitionSpec returns nil for an expression that BigQuery cannot partition by.
func partitionSpec(e sqltree.Expr) *partition.Spec {
	function, args := "", []sqltree.Expr{e}
	if call, ok := e.(*sqltree.Call); ok && len(call.Args) > 0 {
		function, args = call.Name, call.Args
	}
	ref, ok := args[0].(*sqltree.ColumnRef)
	if !ok {
		return nil
	}
	spec := &partition.Spec{Column: ref.Column.Name, Kind: ref.Column.Type.Kind}
	isDate := spec.Kind == schema.Date
	switch {
	case function == "" && isDate, function == "date" && len(args) == 1 &&
		(spec.Kind == schema.Timestamp || spec.Kind == schema.Datetime):
		spec.Unit = partition.Day
		return spec
	case slices.Contains([]string{"date_trunc", "datetime_trunc", "timestamp_trunc"}, function) && len(args) == 2:
		spec.Unit = partition.Unit(value.Text(constant(args[1])))
		if spec.Unit == partition.Month || spec.Unit == partition.Year || spec.Unit == partition.Day ||
			spec.Unit == partition.Hour && !isDate {
			return spec
		}
	case function == "range_bucket" && spec.Kind == schema.Int64:
		return withBuckets(spec, args[1])
	}
	return nil
}

func withBuckets(spec *partition.Spec, bounds sqltree.Expr) *partition.Spec {
	call, ok := bounds.(*sqltree.Call)
	if !ok || call.Name != "generate_array" {
		return nil
	}
	numbers := []*int64{&spec.Start, &spec.End, &spec.Step}
	spec.Step = 1
	for i, arg := range call.Args {
		n, ok := constant(arg).(value.Int)
		if !ok {
			return nil
		}
		*numbers[i] = int64(n)
	}
	if spec.Step <= 0 || spec.End <= spec.Start {
		return nil
	}
	return spec
}

// constant is the value of a literal, and nil for anything else.
func constant(e sqltree.Expr) value.Value {
	if l, ok := e.(*sqltree.Literal); ok {
		return l.Value
	}
	return nil
}
