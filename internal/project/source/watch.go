package source

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"time"
)

// watchInterval is how often the files are looked at. Polling works
// where notifications do not: on network drives and in containers.
const watchInterval = 250 * time.Millisecond

// Watch calls f now and after each change to the files under dir, until ctx ends.
func Watch(ctx context.Context, dir string, f func()) {
	var seen map[string]fileStamp
	for {
		if now := stampFiles(dir); seen == nil || !maps.Equal(now, seen) {
			seen = now
			f()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
		}
	}
}

type fileStamp struct {
	size, modified int64
}

// stampFiles looks at the files that a compilation could read, packages aside.
func stampFiles(dir string) map[string]fileStamp {
	stamps := map[string]fileStamp{}
	files := os.DirFS(dir)
	// A file that cannot be read is left for the compiler to report.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || name == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), "."):
		// At the top, other files are likelier to be our own redirected output.
		case strings.Contains(name, "/"), path.Ext(name) == ".yaml", path.Ext(name) == ".js", name == "dataform.json":
			if info, err := fs.Stat(files, name); err == nil {
				stamps[name] = fileStamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
		return nil
	})
	return stamps
}
