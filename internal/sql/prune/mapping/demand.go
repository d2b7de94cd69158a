package mapping

import (
	"slices"
	"strings"

	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// demand says that a row matters to a range of the output only if a spelling of base has a value that the range needs.
type demand struct {
	axis     *axis
	spelling spelling
	base     sqltree.Expr
}

// on restates a demand on some value for the base of the operand that has that value.
func (d demand) on(o operand) demand {
	for _, f := range o.curves {
		d.axis = d.axis.argument(f)
	}
	return demand{d.axis, d.spelling.of(o.spelling), o.base}
}

// valueOf restates a demand for the value of an operand, if that has the same base. The result has no base.
func (d demand) valueOf(o operand) (demand, bool) {
	switch {
	case !sameBase(d.base, o.base):
		return d, false
	case o.key == "":
		return demand{axis: d.axis, spelling: d.spelling}, true
	}
	for _, f := range slices.Backward(o.curves) {
		d.axis = d.axis.result(f)
	}
	return demand{axis: d.axis}, d.spelling.key == o.spelling.key
}

func (d demand) alike(other demand) bool {
	return d.spelling.key == other.spelling.key && sameBase(d.base, other.base)
}

// demands all hold at once. If none reaches a table, lost says where the last one ended.
type demands struct {
	list []demand
	lost props.Obstacle
}

// keep returns what pass makes of each demand. If it lets none through, the obstacle is an expression that
// could not be followed, or else the given one.
func (in demands) keep(at sqltree.Span, reason string, pass func(demand) (demand, bool)) demands {
	out := demands{lost: in.lost}
	for _, d := range in.list {
		if passed, ok := pass(d); ok {
			out.add(passed)
		}
	}
	if len(in.list) > 0 && len(out.list) == 0 {
		out.lost = props.Obstacle{At: at, Reason: reason}
		if base := in.list[0].base; !isColumn(base) {
			reason = "the partition column comes from " + describe(base) + ", which cannot be followed back to a range"
			out.lost = props.Obstacle{At: base.Span(), Reason: reason}
		}
	}
	return out
}

func (in *demands) add(d demand) bool {
	if slices.ContainsFunc(in.list, d.alike) {
		return false
	}
	in.list = append(slices.Clip(in.list), d)
	return true
}

func (in demands) none(at sqltree.Span, reason string) demands {
	return in.keep(at, reason, func(d demand) (demand, bool) { return d, false })
}

// common returns the demands that serve each of several readers.
func common(readers []demands) demands {
	for _, reader := range readers {
		if len(reader.list) == 0 {
			return reader
		}
	}
	const reason = "these rows are needed by different columns in different places"
	return readers[0].keep(readers[0].list[0].base.Span(), reason, func(want demand) (demand, bool) {
		axes := make([]*axis, len(readers))
		for i, reader := range readers {
			found := slices.IndexFunc(reader.list, want.alike)
			if found < 0 {
				return want, false
			}
			axes[i] = reader.list[found].axis
		}
		want.axis = either(axes)
		return want, true
	})
}

func isColumn(e sqltree.Expr) bool {
	_, ok := e.(*sqltree.ColumnRef)
	return ok
}

func describe(e sqltree.Expr) string {
	switch e := e.(type) {
	case *sqltree.Call:
		if !strings.HasPrefix(e.Name, "$") {
			return "this use of " + strings.ToUpper(e.Name)
		}
	case *sqltree.Literal, *sqltree.Variable:
		return "a constant"
	case *sqltree.Subquery:
		return "a subquery"
	}
	return "an expression"
}
