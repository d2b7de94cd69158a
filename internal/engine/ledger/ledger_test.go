package ledger

import (
	"context"
	"testing"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

func TestNoTwoTablesShareALedger(t *testing.T) {
	a := For(catalog.Name{Dataset: "a__b", Object: "c"}, "state")
	b := For(catalog.Name{Dataset: "a", Object: "b__c"}, "state")
	if a.Name == b.Name || b.Name.Short() != "state.ledger__a__b__c" {
		t.Errorf("%s and %s", a.Name, b.Name)
	}
}

func TestHoldsHistory(t *testing.T) {
	for name, c := range map[string]struct {
		ledger Ledger
		want   bool
	}{
		"no turn yet":                       {Ledger{}, false},
		"an incremental table":              {Ledger{Turn: 1}, true},
		"a window table":                    {Ledger{Turn: 1, Record: `{"model":"m","frozen":{}}`}, false},
		"one with history: keep":            {Ledger{Turn: 1, Record: `{"model":"m","history":true}`}, true},
		"frozen days, in the first release": {Ledger{Turn: 1, Record: `{"frozen":{"ranges":[[1,2]]}}`}, true},
		"an archive":                        {Ledger{Turn: 1, Record: `{"settings":"s"}`}, true},
		"a damaged record":                  {Ledger{Turn: 1, Record: `{"mod`}, true},
	} {
		restored := Ledger{Turn: 2, Record: c.ledger.Unaccounted()}
		if c.ledger.HoldsHistory() != c.want || restored.HoldsHistory() != c.want {
			t.Errorf("%s: want %t, also once its rows are unaccounted for", name, c.want)
		}
	}
}

type hiddenJobs struct{ warehouse.Warehouse }

func (hiddenJobs) Running(context.Context, warehouse.JobName) (bool, error) {
	return false, warehouse.Errorf(warehouse.AccessDenied, "Access Denied")
}

func TestALeaseWhoseJobIsHiddenLastsAsLongAsAJobCan(t *testing.T) {
	for age, want := range map[time.Duration]bool{time.Hour: true, longestJob + time.Minute: false} {
		lease := leaseIn(`{"job":"j","since":"` + time.Now().Add(-age).UTC().Format(time.RFC3339Nano) + `"}`)
		if held, err := lease.Held(t.Context(), hiddenJobs{}, "US"); held != want || err != nil {
			t.Errorf("after %s: %t, %v", age, held, err)
		}
	}
	for _, holder := range []string{"", "tidemark-ABC", "12"} {
		if leaseIn(holder) != nil {
			t.Errorf("%q is taken for a lease", holder)
		}
	}
}
