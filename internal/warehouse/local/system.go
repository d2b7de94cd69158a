package local

import (
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/prune"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/infoschema"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/store"
)

const (
	informationSchema = "INFORMATION_SCHEMA."
	regionPrefix      = "region-"
)

// systemView is a view of metadata, with the datasets that its qualifier covers.
type systemView struct {
	infoschema.View
	datasets []*catalog.Dataset
	jobs     bool // it lists those of its project in the job's region
}

func isSystemView(name catalog.Name) bool {
	return strings.HasPrefix(name.Object, informationSchema) || name.Object == infoschema.LegacyTables ||
		name.Object == "__TABLES_SUMMARY__"
}

func (st *statement) systemSource(name catalog.Name) (*source, error) {
	if infoschema.IsJobs(strings.TrimPrefix(name.Object, informationSchema)) {
		return st.jobsSource(name)
	}
	view, known := infoschema.Find(strings.TrimPrefix(name.Object, informationSchema))
	switch {
	case !known && name.Object == strings.ToUpper(name.Object):
		return nil, warehouse.Unsupportedf("the view %s", name.Object)
	case !known:
		return nil, st.notFound("Table", name)
	}
	datasets, err := st.covered(name, view)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(name.Object, informationSchema) {
		datasets = slices.DeleteFunc(datasets, func(d *catalog.Dataset) bool { return d.Name.Hidden() })
	}
	found := &source{
		Table:  &catalog.Table{Name: name, Kind: catalog.System, Schema: view.Schema},
		system: &systemView{View: view, datasets: datasets},
	}
	for _, dataset := range datasets {
		tables, err := st.store.Tables(st.ctx, dataset.Name)
		if err != nil {
			return nil, err
		}
		found.stored = append(found.stored, tables...)
	}
	return found, nil
}

func (st *statement) jobsSource(name catalog.Name) (*source, error) {
	region, regional := strings.CutPrefix(strings.ToLower(name.Dataset), regionPrefix)
	switch {
	case !regional:
		return nil, invalid("Table %q must be qualified with a region (e.g. `region-us`.%[1]s)", name.Object)
	case !st.runsIn(region):
		return nil, st.notFound("Dataset", name.Parent())
	}
	return &source{
		Table:  &catalog.Table{Name: name, Kind: catalog.System, Schema: infoschema.JobsSchema},
		system: &systemView{jobs: true},
	}, nil
}

// covered lists the datasets that a view's qualifier stands for: one, or those of a region.
func (st *statement) covered(name catalog.Name, view infoschema.View) ([]*catalog.Dataset, error) {
	region, regional := strings.CutPrefix(strings.ToLower(name.Dataset), regionPrefix)
	if view.OfDataset != nil && !regional { // the qualifier, if any, is the project
		region, regional = strings.ToLower(defaultLocation), true
		if name.Dataset != "" && name.Dataset != st.scope.Dataset {
			name.Project = name.Dataset
		}
		if st.location != "" {
			region = st.location
		}
	}
	switch {
	case name.Dataset == "" && !regional || regional && view.DatasetOnly:
		return nil, invalid("Table %q must be qualified with a dataset (e.g. dataset.%[1]s)", name.Object)
	case !regional:
		dataset, err := st.dataset(st.ctx, name.Parent())
		return []*catalog.Dataset{dataset}, err
	case !st.runsIn(region):
		return nil, st.notFound("Dataset", name.Parent())
	}
	datasets, err := st.store.Datasets(st.ctx, name.Project)
	return slices.DeleteFunc(datasets, func(d *catalog.Dataset) bool {
		return !strings.EqualFold(d.Location, region)
	}), err
}

func (st *statement) planSystemView(s *scan, read prune.Read) error {
	if s.system.jobs {
		s.from = st.store.Jobs(s.Name.Project, st.location)
		return nil
	}
	var rows [][]value.Value
	if view := s.system; view.OfDataset != nil {
		for _, dataset := range view.datasets {
			rows = append(rows, view.OfDataset(dataset))
		}
	} else {
		for _, table := range st.tablesWhere(s.stored, read, view.NameColumn, func(t *store.Table) string {
			return t.Name.Object
		}) {
			described, partitions, err := st.store.Describe(st.ctx, table)
			if err != nil {
				return err
			}
			rows = append(rows,
				view.OfTable(infoschema.Table{Table: described, Partitions: partitions, Now: st.store.Now})...)
		}
	}
	s.from = dialect.Rows(s.Schema, rows)
	return nil
}
