package googlesql

import (
	"errors"
	"reflect"
	"slices"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
)

// With ANY TYPE, a routine's result depends on its arguments, and the analyzer's bindings have no way to ask
// for it. So the routine is first declared with a made-up result. When the analyzer has resolved the call's
// arguments, their types are noted and the analysis is stopped, to run again with the true result.

var errRunAgain = errors.New("the analysis must run again")

// learn notes the types of a call's arguments, which are in the order of the parameters.
func (l *lookups) learn(site *callSite, types func() []schema.Type) error {
	if _, err := answer(l, func() bool { site.argumentTypes = types(); return true }); err != nil {
		return err
	}
	l.runAgain = true
	if reflect.DeepEqual(site.argumentTypes, site.guessed) {
		return nil
	}
	return errRunAgain
}

// callWatcher is told of each resolved call of a scalar function, by posing as a kind of annotation.
type callWatcher struct {
	gs.AnnotationSpecCallbackDefaults
	lookups *lookups
}

// Id is any number above those of the analyzer's own annotations.
func (callWatcher) Id() (int32, error) { return 20_000, nil } //nolint:revive,staticcheck // the interface spells it so

func (w callWatcher) CheckAndPropagateForFunctionCallBase(
	node gs.ResolvedFunctionCallBaseNode, _ *gs.AnnotationMap,
) error {
	site := w.lookups.siteOf(must(must(node.Function()).GetGroup()))
	if site == nil || !site.resultUnknown() {
		return nil
	}
	return w.lookups.learn(site, func() []schema.Type {
		return mapped(must(must(node.Signature()).Arguments()), func(arg *gs.FunctionArgumentType) schema.Type {
			return plainType(must(arg.Type()))
		})
	})
}

// guess expects a call to have the types of the last call of that function, which mostly spares it a run.
func (l *lookups) guess(site *callSite) []schema.Type {
	for _, earlier := range slices.Backward(l.calls) {
		if earlier.name == site.name && earlier.argumentTypes != nil {
			return earlier.argumentTypes
		}
	}
	return nil
}

// watchCalls starts the watcher, which costs a callback for each expression, once an analysis needs it.
func (l *lookups) watchCalls(options *gs.AnalyzerOptions) {
	if l.needsWatcher && !l.watching {
		l.watching = true
		check(options.SetAnnotationSpecs([]gs.AnnotationSpecNode{
			must(gs.NewAnnotationSpecFromImpl(callWatcher{lookups: l})),
		}))
	}
}

// tableWatcher stands for a table function whose arguments' types are not known yet.
type tableWatcher struct {
	gs.TableValuedFunctionCallbackDefaults
	lookups *lookups
	group   string
}

func (w tableWatcher) Resolve(
	_ *gs.AnalyzerOptions, args []*gs.TVFInputArgumentType, _ *gs.FunctionSignature, _ gs.CatalogNode,
	_ *gs.TypeFactory,
) (*gs.TVFSignature, error) {
	return nil, w.lookups.learn(w.lookups.siteOf(w.group), func() []schema.Type {
		return mapped(args, tableArgumentType)
	})
}

func tableArgumentType(arg *gs.TVFInputArgumentType) schema.Type {
	if !must(arg.IsRelation()) {
		return plainType(must(must(arg.GetScalarArgType()).Type()))
	}
	return schema.StructOf(mapped(must(must(arg.Relation()).Columns()), func(c *gs.TVFSchemaColumn) schema.Field {
		return schema.Field{Name: c.Name, Type: plainType(c.Type_)}
	})...)
}
