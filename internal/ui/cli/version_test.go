package cli

import (
	"runtime/debug"
	"testing"
)

func TestDescribeBuild(t *testing.T) {
	checkout := func(modified string) *debug.BuildInfo {
		return &debug.BuildInfo{
			Main:     debug.Module{Version: "v0.3.0"},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}},
		}
	}
	for _, c := range []struct {
		info                  *debug.BuildInfo
		version, commit, want string
	}{
		{&debug.BuildInfo{}, "", "", "(devel)\ncommit unknown"},
		{checkout("false"), "", "", "v0.3.0\ncommit abc"},
		{checkout("true"), "", "", "v0.3.0\ncommit abc, with uncommitted changes"},
		{checkout("false"), "v1.0.0", "def", "v1.0.0\ncommit def"},
	} {
		if got := describeBuild(c.info, c.version, c.commit); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
