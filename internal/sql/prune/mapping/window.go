package mapping

import (
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// window returns the demands on the rows that a window function reads for the demanded ones.
func (d *deriver) window(call *sqltree.WindowCall, in demands) demands {
	const reason = "this window reads rows of other partitions: the partition column is not in its PARTITION BY, " +
		"and it has no bounded RANGE frame"
	return in.keep(call.At, reason, func(want demand) (demand, bool) {
		var reads []demand
		for _, column := range call.PartitionBy {
			key := d.column(column)
			if onKey, ok := want.valueOf(key); ok {
				reads = append(reads, onKey.on(key))
			}
		}
		if before, after, ok := d.frame(call); ok {
			key := d.column(call.Order[0].Column)
			if onKey, ok := want.valueOf(key); ok {
				onKey.axis = onKey.axis.widened(before, after)
				reads = append(reads, onKey.on(key))
			}
		}
		if len(reads) == 0 {
			return want, false
		}
		return reads[0], true
	})
}

// frame returns how far below and above a row's sort key a RANGE frame reaches, if both are bounded.
func (d *deriver) frame(call *sqltree.WindowCall) (before, after int64, ok bool) {
	if call.Frame == nil || !call.Frame.ByValue || len(call.Order) != 1 ||
		call.Order[0].Column.Type.Kind != schema.Int64 {
		return 0, 0, false
	}
	for _, bound := range []sqltree.Bound{call.Frame.Start, call.Frame.End} {
		offset, known := d.constant(bound.Offset).(value.Int)
		switch {
		case bound.Kind == sqltree.CurrentRow:
		case !known:
			return 0, 0, false
		case (bound.Kind == sqltree.Preceding) != call.Order[0].Descending:
			before = max(before, int64(offset))
		default:
			after = max(after, int64(offset))
		}
	}
	return before, after, true
}
