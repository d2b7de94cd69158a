package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/engine/impact"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/settings"
	"tidemark/internal/warehouse"
)

// Observation is all that is known of a window table and of its sources, at one moment before it is written.
type Observation struct {
	strategy.Subject

	// Model has the state of each source.
	Model *impact.Model
	// Digest changes when anything but the sources' rows could change the table's.
	Digest string
	Record Record
	Own    inputs.Stamps
	// Earliest holds the first value of a source whose oldest partition is too long to tell where its rows begin.
	Earliest map[*impact.Source]*int64
}

// Observe reads the metadata of a table and its sources. It may fail with an *impact.UnfitError.
// The stamps are taken before any row is read, so a change that comes between is seen the next time.
func Observe(ctx context.Context, in *inputs.Reader, s strategy.Subject) (*Observation, error) {
	if s.Table != nil && s.Table.Special != "" {
		return nil, cannotFollow(s, "it is "+string(s.Table.Special))
	}
	if s.Name().Hidden() {
		unfit := cannotFollow(s, "INFORMATION_SCHEMA leaves out its dataset, whose name starts with _")
		if given := s.Settings.Window; given != nil && (given.KeepHistory || given.Forward) {
			return nil, unfit.Note("fix", "give it another dataset.")
		}
		return nil, unfit
	}
	o, err := observe(ctx, in, s)
	if unlisted, ok := errors.AsType[*inputs.UnlistedError](err); ok {
		return nil, cannotFollow(s, unlisted.Error())
	}
	return o, err
}

func observe(ctx context.Context, in *inputs.Reader, s strategy.Subject) (_ *Observation, err error) {
	o := &Observation{Subject: s, Earliest: map[*impact.Source]*int64{}}
	tables := in.Catalog(ctx)
	if o.Model, err = analyze(tables, s, in.Params()); err != nil {
		return nil, err
	}
	definitions := tables.Definitions()
	delete(definitions, in.Qualified(s.Name()))
	text := modelText(s, definitions, in.Params())
	o.Digest = modelDigest(o.Model, text)
	if o.Record, err = readRecord(s.Ledger); err != nil {
		return nil, err
	}
	o.Record = o.Record.upgraded(o.Model, text)
	for _, source := range o.Model.Sources {
		if source.State, err = in.State(ctx, source.Table); err != nil {
			return nil, err
		}
		if err := o.passOverNotes(ctx, in, source); err != nil {
			return nil, err
		}
		if o.Earliest[source], err = o.earliest(ctx, in, source); err != nil {
			return nil, err
		}
	}
	switch {
	case !o.exists():
	case inputs.StampOf(o.Table) == o.Record.Sealed:
		o.Own = o.Record.Seal.Outside(o.Model.Partitioning, inputs.Expired(o.Table, o.Now))
	default:
		o.Own, err = in.Partitions(ctx, o.Table)
	}
	return o, err
}

func analyze(tables inputs.Catalog, s strategy.Subject, params []warehouse.Param) (*impact.Model, error) {
	given := cmp.Or(s.Settings.Window, &settings.Window{})
	m, err := impact.Analyze(s.Action, *given, impact.Env{Analyzer: tables, Params: params, Set: s.Options.Set})
	if e, ok := errors.AsType[*impact.UnfitError](err); ok {
		e.Range, e.Invalid = cmp.Or(e.Range, s.Action.Range), e.Invalid || tables.Lacking()
		e.Message = fmt.Sprintf("strategy: window cannot follow %s: %s", s.Action.Target.Name, e.Message)
	}
	return m, cmp.Or(tables.Failure(), err)
}

// passOverNotes moves a source's stamp in the record, if all that has changed is its descriptions or labels.
// These move the time of a table, and so the only stamp of one that has no partitions.
func (o *Observation) passOverNotes(ctx context.Context, in *inputs.Reader, source *impact.Source) error {
	before := o.Record.Sources[source.Name.String()]
	was, now := before.Parts[""], source.Parts[""]
	if before.Notes == "" || before.Notes == notesOf(source) || before.namesDiffer(source) ||
		source.Divided() || source.Invisible() || !was.SameSize(now) || source.Created.UnixMilli() != before.Created {
		return nil
	}
	written, err := in.Written(ctx, source.Table)
	if written > 0 && written <= was.Modified() {
		before.Parts[""] = now
	}
	return err
}

// earliest reads where a source's rows begin, if history: keep needs that and the record does not have it.
func (o *Observation) earliest(ctx context.Context, in *inputs.Reader, source *impact.Source) (*int64, error) {
	if !o.guards(source) || !coarser(source, o.Model.Partitioning) {
		return nil, nil
	}
	before := o.Record.Sources[source.Name.String()]
	oldest, ok := oldestOf(source, before)
	if !ok {
		return nil, nil
	}
	was := source.Timeline(before.Parts).At(oldest.Lo)
	if before.knowsEarliest(source, oldest) && maps.Equal(was.Parts, oldest.Parts) {
		return before.Earliest, nil
	}
	return in.Earliest(ctx, source.Table, oldest.Range)
}

// coarser reports whether one partition of a source may hold the rows of many of the table's.
func coarser(source *impact.Source, table partition.Spec) bool {
	spec := source.Partitioning
	switch {
	case source.Sharded() || spec.Column == partition.IngestionTime:
		return false
	case spec.Kind == schema.Int64 || table.Kind == schema.Int64:
		return spec.Kind != table.Kind || spec.Step > table.Step
	}
	return spec.Unit.Length() > table.Unit.Length()
}

// exists reports whether the warehouse has a table in which partitions can be replaced.
func (o *Observation) exists() bool {
	t := o.Table
	return t != nil && t.Kind.Writable() && t.Partitioning != nil && t.Partitioning.Equal(o.Model.Partitioning)
}

// held returns the values of the table's partitions that have rows.
func (o *Observation) held() partition.Set { return inputs.ValuesOf(o.Model.Partitioning, o.Own.IDs()) }
