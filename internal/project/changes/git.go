package changes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Checkout writes the project in dir, as it was at a Git ref, under the empty folder scratch, and returns its
// folder there. That is missing if the project was not there yet. The repository and its index are left alone.
func Checkout(ctx context.Context, dir, ref, scratch string) (string, error) {
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		out, err := cmd.Output()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			err = errors.New(string(bytes.TrimSpace(failure.Stderr)))
		}
		return strings.TrimSuffix(string(out), "\n"), err
	}
	inRepository, err := git("rev-parse", "--show-prefix")
	if err != nil {
		return "", fmt.Errorf("git cannot read the project's history: %w", err)
	}
	commit, err := git("rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the repository has no commit %q; a shallow clone may have to fetch it first", ref)
	}
	tree := filepath.Join(scratch, "tree")
	if _, err = git("read-tree", "--no-sparse-checkout", commit); err == nil {
		_, err = git("checkout-index", "--all", "--prefix="+tree+"/")
	}
	if err != nil {
		return "", fmt.Errorf("git cannot check out %s: %w", ref, err)
	}
	old := filepath.Join(tree, inRepository)
	return old, borrowPackages(dir, old)
}

// borrowPackages gives the old project the packages that are installed now, which Git does not hold.
func borrowPackages(dir, old string) error {
	missing := func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	from, to := filepath.Join(dir, "node_modules"), filepath.Join(old, "node_modules")
	if missing(old) || missing(from) || !missing(to) {
		return nil
	}
	return os.CopyFS(to, os.DirFS(from))
}

// File reports whether a file of the project differs between two of its folders.
func File(before, now, name string) bool {
	old, oldErr := os.ReadFile(filepath.Join(before, name))
	current, err := os.ReadFile(filepath.Join(now, name))
	return oldErr != nil || err != nil || !bytes.Equal(old, current)
}
