package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

const (
	inAnHour = "TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 1 HOUR)"
	// expiry is an option of every table that is made here, in case the process is killed.
	expiry = "expiration_timestamp = " + inAnHour
)

// scratch names the tables and datasets of an examination, and drops them.
// A name is noted before its table is made, so that a lost reply or an interrupt leaves nothing.
type scratch struct {
	w      *meter
	prefix string

	mu       sync.Mutex
	count    int
	tables   []catalog.Table
	datasets map[catalog.Name]func() error // each makes its dataset, once
}

func newScratch(w *meter) *scratch {
	return &scratch{
		w: w, prefix: "tidemark_doctor_" + strings.ToLower(rand.Text()[:10]), datasets: map[catalog.Name]func() error{},
	}
}

// bench is a set of tables in one dataset that no other check uses.
type bench struct {
	*meter

	scratch *scratch
	dataset catalog.Name
	prefix  string
}

func (s *scratch) bench(dataset catalog.Name) bench {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	return bench{s.w, s, dataset, fmt.Sprintf("%s_%d_", s.prefix, s.count)}
}

func (b bench) name(word string) catalog.Name {
	return catalog.Name{Project: b.dataset.Project, Dataset: b.dataset.Dataset, Object: b.prefix + word}
}

// reserve names a table that is about to be made.
func (b bench) reserve(kind catalog.Kind, word string) catalog.Name {
	b.scratch.mu.Lock()
	defer b.scratch.mu.Unlock()
	b.scratch.tables = append(b.scratch.tables, catalog.Table{Name: b.name(word), Kind: kind})
	return b.name(word)
}

func (s *scratch) forget(name catalog.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables = slices.DeleteFunc(s.tables, func(t catalog.Table) bool { return t.Name == name })
}

// dataset returns one that stands for those which a run would create in a project.
func (s *scratch) dataset(ctx context.Context, project, location string) (catalog.Name, error) {
	name := catalog.Name{Project: project, Dataset: s.prefix}
	s.mu.Lock()
	if s.datasets[name] == nil {
		s.datasets[name] = sync.OnceValue(func() error { return s.w.CreatePrivate(ctx, name, location) })
	}
	create := s.datasets[name]
	s.mu.Unlock()
	return name, create()
}

// clear drops all that was made. No other method may be running.
func (s *scratch) clear(ctx context.Context) Check {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	tables := make([]Check, len(s.tables))
	atOnce(len(s.tables), func(i int) {
		if t := s.tables[i]; s.datasets[t.Name.Parent()] == nil {
			tables[i] = s.dropTable(ctx, t)
		}
	})
	var datasets []Check
	for name, create := range s.datasets {
		if !warehouse.Is(create(), warehouse.AccessDenied) {
			err := s.w.exec(ctx, "DROP SCHEMA IF EXISTS "+name.SQL()+" CASCADE")
			datasets = append(datasets, dropped(name).after(err, writing(deleteDatasets, name)))
		}
	}
	failures := slices.DeleteFunc(slices.Concat(tables, datasets), func(c Check) bool { return c.Status != Failed })
	if len(failures) == 0 {
		return passed(Cleanup, "", cleared)
	}
	left := make([]string, len(failures))
	for i, failure := range failures {
		left[i] = failure.Subject
	}
	c := failures[0].bearable("its tables expire within an hour, but a dataset stays")
	c.Subject, c.Fix = "", cmp.Or(c.Fix, "drop them")
	c.Message = "Left: " + strings.Join(left, ", ") + "\n" + c.Message
	return c
}

const cleared = "All that doctor made is dropped"

func dropped(name catalog.Name) Check { return passed(Cleanup, name.String(), cleared) }

// dropTable looks first, since an account that could not make a table is also refused its DROP.
func (s *scratch) dropTable(ctx context.Context, t catalog.Table) Check {
	if _, err := s.w.Table(ctx, t.Name); warehouse.Is(err, warehouse.NotFound) {
		return dropped(t.Name)
	}
	return dropped(t.Name).after(s.w.exec(ctx, plan.Drop(t.Kind, t.Name).String()), writing(deleteTables, t.Name))
}
