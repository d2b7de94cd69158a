package project

import (
	"io"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
)

// quirks are facts that change nothing about a run, but show in Dataform's JSON,
// which prints an empty value if it was set and leaves it out if not.
type quirks struct {
	firstName  graph.Target // before any .schema() or .database()
	parentName graph.Target // the table's, when it asked for this assertion

	disabled, hermetic, hasOutput, description, descriptor bool // whether each was set
	noQuery, noFile                                        bool

	optionLabels []graph.Pair // a later .bigquery() drops them here, but not from the table
	viewOptions  bool

	metadata        bool
	overview        string
	extraProperties literal.Value
}

// WriteJSON writes the project as `dataform compile --json` does, with the actions that keep accepts.
func (p *Project) WriteJSON(w io.Writer, keep func(*graph.Action) bool) error {
	drafts := slices.DeleteFunc(slices.Clone(p.drafts), func(d *draft) bool { return d.rejected || !keep(&d.Action) })
	out := newObjectWriter(w)
	actions := func(key string, of kinds) {
		chosen := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return !of.has(d.Kind) })
		writeList(out, key, chosen, (*draft).toJSON)
	}
	set, _ := p.Dataform.ProjectConfig()

	actions("tables", relations)
	actions("operations", operations)
	actions("assertions", assertions)
	writeField(out, "projectConfig", literal.Value{Kind: literal.Object, Fields: set})
	writeField(out, "graphErrors", graphErrorsJSON{p.errorsJSON()})
	actions("tests", tests)
	actions("declarations", declarations)
	writeField(out, "dataformCoreVersion", CoreVersion)
	writeList(out, "targets", drafts, func(d *draft) targetJSON { return toTargetJSON(d.Canonical) })
	writeField(out, "jitData", struct{}{})
	return out.close()
}

func (p *Project) errorsJSON() []errorJSON {
	var list []errorJSON
	seen := map[[2]string]bool{}
	for _, found := range p.problems {
		key := [2]string{found.file, found.Error()}
		if found.Severity != diag.Error || seen[key] {
			continue
		}
		seen[key] = true
		e := errorJSON{FileName: found.file, Message: found.Message, Stack: diag.Printer{}.Render(found.Diagnostic)}
		if found.action != nil {
			e.ActionName, e.ActionTarget = found.action.String(), toTargetJSON(*found.action)
		}
		list = append(list, e)
	}
	return list
}

func (d *draft) toJSON() *actionJSON {
	q := &d.quirks
	a := &actionJSON{
		Target: toTargetJSON(d.Target), CanonicalTarget: toTargetJSON(q.firstName), Tags: d.Tags,
		Disabled: stated(d.Disabled, q.disabled || d.isTable()), Descriptor: d.descriptorJSON(),
	}
	if !q.noFile {
		a.FileName = d.File
	}
	for _, t := range d.Dependencies {
		a.DependencyTargets = append(a.DependencyTargets, toTargetJSON(t))
	}
	if d.Hermetic {
		a.Hermeticity = "HERMETIC"
	} else if q.hermetic || d.isTable() || d.Kind == graph.KindOperations {
		a.Hermeticity = "NON_HERMETIC"
	}

	switch {
	case d.Table != nil:
		d.tableJSON(a)
	case d.Operation != nil:
		a.Queries, a.HasOutput = toStrings(d.Operation.Queries), stated(d.hasOutput, q.hasOutput)
	case d.Assertion != nil:
		a.Query = stated(d.Assertion.Query.String(), !q.noQuery)
		if d.parent != nil && q.parentName == d.parent.Canonical {
			a.ParentAction = toTargetJSON(d.parent.Target)
		} else if d.parent != nil {
			a.ParentAction = toTargetJSON(q.parentName)
		}
	case d.Test != nil:
		a.Name, a.TestQuery, a.ExpectedOutputQuery = d.Canonical.Name, d.Test.Query.String(), d.Test.Expected.String()
	}
	return a
}

func (d *draft) tableJSON(a *actionJSON) {
	t, inc, q := &d.table, &d.incremental, &d.quirks
	a.Type, a.EnumType, a.Materialized = string(d.Kind), strings.ToUpper(string(d.Kind)), t.Materialized
	a.Query, a.Where = stated(t.Full.Query.String(), !q.noQuery), stated(inc.Where.String(), d.where != nil)
	a.PreOps = toStrings(slices.DeleteFunc(slices.Clone(t.Full.Pre), diag.Text.IsBlank))
	a.PostOps = toStrings(slices.DeleteFunc(slices.Clone(t.Full.Post), diag.Text.IsBlank))
	a.BigQuery = bigQueryJSON{
		PartitionBy: stated(t.PartitionBy, q.viewOptions), ClusterBy: t.ClusterBy,
		UpdatePartitionFilter: inc.UpdatePartitionFilter,
		Labels:                toObject(q.optionLabels), PartitionExpirationDays: t.PartitionExpirationDays,
		RequirePartitionFilter: t.RequirePartitionFilter, AdditionalOptions: toObject(t.AdditionalOptions),
		IncrementalPredicates: inc.Predicates, PreserveGovernanceControls: t.PreserveGovernanceControls,
	}
	if ice := t.Iceberg; ice != nil {
		b := &a.BigQuery
		b.Connection = ice.Connection
		b.TableFormat = "ICEBERG"
		b.FileFormat = ice.FileFormat
		b.StorageURI = ice.StorageURI
	}
	if t.Incremental == nil {
		return
	}
	a.IncrementalQuery = stated(inc.Query.String(), !q.noQuery)
	a.IncrementalPreOps, a.IncrementalPostOps = toStrings(inc.Pre), toStrings(inc.Post)
	a.Protected, a.UniqueKey, a.OnSchemaChange = &inc.Protected, inc.UniqueKey, string(inc.OnSchemaChange)
	a.IncrementalStrategy = string(inc.Strategy)
	if inc.Strategy == graph.StrategyDefault {
		a.IncrementalStrategy = "INCREMENTAL_STRATEGY_UNSPECIFIED"
	}
}

func (d *draft) descriptorJSON() *descriptorJSON {
	q := &d.quirks
	out := descriptorJSON{
		Description: stated(d.Description, q.description), Labels: toObject(d.table.Labels), Reservation: d.Reservation,
	}
	for _, c := range d.Columns {
		out.Columns = append(out.Columns, columnJSON{c.Description, c.Path, c.Tags, c.PolicyTags})
	}
	if q.metadata {
		out.Metadata = &metadataJSON{Overview: q.overview}
		if q.extraProperties.Kind == literal.Object {
			out.Metadata.ExtraProperties = new(toProtoValue(q.extraProperties).Fields[0].Value)
		}
	}
	if !q.descriptor && !q.viewOptions && !q.metadata && out.Description == nil && out.Columns == nil &&
		out.Labels == nil && out.Reservation == "" {
		return nil
	}
	return &out
}

// toProtoValue spells a value as the message google.protobuf.Value.
func toProtoValue(v literal.Value) literal.Value {
	wrap := func(key string, v literal.Value) literal.Value {
		object := literal.Value{Kind: literal.Object}
		if !v.IsEmpty() || key != "values" && key != "fields" {
			object.Fields = []literal.Field{{Key: key, Value: v}}
		}
		return object
	}
	v.Items, v.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i := range v.Items {
		v.Items[i] = toProtoValue(v.Items[i])
	}
	for i := range v.Fields {
		v.Fields[i].Value = toProtoValue(v.Fields[i].Value)
	}
	switch v.Kind {
	case literal.Bool:
		return wrap("boolValue", v)
	case literal.Number:
		return wrap("numberValue", v)
	case literal.String:
		return wrap("stringValue", v)
	case literal.List:
		return wrap("listValue", wrap("values", v))
	case literal.Object:
		return wrap("structValue", wrap("fields", v))
	default:
		return wrap("nullValue", literal.Value{Kind: literal.String, Text: "NULL_VALUE"})
	}
}

// stated returns a value to print, or nil if it is empty and was not set.
func stated[T comparable](value T, wasSet bool) *T {
	if value == *new(T) && !wasSet {
		return nil
	}
	return &value
}

func toStrings(texts []diag.Text) []string {
	var list []string
	for _, text := range texts {
		list = append(list, text.String())
	}
	return list
}

func toObject(pairs []graph.Pair) *literal.Value {
	if len(pairs) == 0 {
		return nil
	}
	object := &literal.Value{Kind: literal.Object}
	for _, p := range pairs {
		object.Fields = append(object.Fields, literal.Field{
			Key: p.Key, Value: literal.Value{Kind: literal.String, Text: p.Value},
		})
	}
	return object
}

func toTargetJSON(t graph.Target) targetJSON { return targetJSON{t.Dataset, t.Name, t.Project} }
