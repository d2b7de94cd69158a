package bigquery

import (
	"context"
	"io"
	"time"

	bq "cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"
)

const (
	// uploadChunk is how much of a file is sent in one request, and so must get through within the patience.
	uploadChunk = 4 << 20
	// uploadRestarts is how often an upload may begin again and still be given all the time that it needs.
	uploadRestarts = 3
)

// startLoad is call for the request that sends a file. Its patience starts anew whenever a chunk has been taken.
func (w *Warehouse) startLoad(
	ctx context.Context, file *io.SectionReader, loaderOf func(io.Reader) *bq.Loader,
) (*bq.Job, error) {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(w.options.Patience, func() { cancel(context.DeadlineExceeded) })
	defer stalled.Stop()
	attempts := 0
	return callWithin(ctx, limited, w.options.Patience, func(ctx context.Context) (*bq.Job, error) {
		var source io.Reader = io.NewSectionReader(file, 0, file.Size())
		if attempts++; attempts <= 1+uploadRestarts {
			source = io.TeeReader(source, postponer{stalled, w.options.Patience})
		}
		loader := loaderOf(source)
		loader.MediaOptions = []googleapi.MediaOption{googleapi.ChunkSize(uploadChunk)}
		return loader.Run(ctx)
	})
}

// postponer restarts a timer at each write.
type postponer struct {
	timer *time.Timer
	by    time.Duration
}

func (p postponer) Write(data []byte) (int, error) {
	p.timer.Reset(p.by)
	return len(data), nil
}
