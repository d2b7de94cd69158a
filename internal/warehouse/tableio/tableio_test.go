package tableio

import (
	"context"
	"errors"
	"os"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

// refusing finds a fault on the second line of every file.
type refusing struct {
	warehouse.Warehouse

	path string
}

func (w *refusing) Load(_ context.Context, load warehouse.Load) (int64, error) {
	w.path = load.Path
	return 0, warehouse.Errorf(warehouse.Invalid, "%s:2: column n: not a number", load.Path)
}

func TestLoadTextLeavesNoTraceOfItsFile(t *testing.T) {
	w := &refusing{}
	err := LoadText(t.Context(), w, catalog.Name{Dataset: "d", Object: "t"}, "n\nx\n")
	if got, ok := errors.AsType[*TextError](err); !ok || *got != (TextError{2, "column n: not a number"}) {
		t.Errorf("got %#v", err)
	}
	if _, err := os.Stat(w.path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there: %v", w.path, err)
	}
}
