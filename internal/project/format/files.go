package format

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

// PatternError is a pattern of file names that cannot be read.
type PatternError string

func (e PatternError) Error() string { return fmt.Sprintf("the pattern %q is malformed", string(e)) }

// Files lists, in order, a project's SQLX and JavaScript files: all, or those that match some patterns.
// A pattern may come in pieces, since a flag is split at every comma, those between braces too.
func Files(dir *source.Dir, patterns []string) ([]string, error) {
	definitions, err1 := dir.List("definitions")
	includes, err2 := dir.List("includes")
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	all := slices.DeleteFunc(slices.Concat(definitions, includes), func(name string) bool {
		return path.Ext(name) != ".sqlx" && path.Ext(name) != ".js" || strings.Contains(name, "/node_modules/")
	})
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no .sqlx or .js files under definitions/ or includes/", dir.Path)
	}
	var chosen []string
	if len(patterns) == 0 {
		chosen = all
	}
	for _, pattern := range globList.FindAllString(strings.Join(patterns, ","), -1) {
		glob, err := compileGlob(pattern)
		if err != nil {
			return nil, PatternError(pattern)
		}
		matches := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !glob.MatchString(name) })
		if len(matches) == 0 {
			return nil, diag.New(diag.Range{}, "no file matches %q", pattern).Suggest(pattern, all)
		}
		chosen = append(chosen, matches...)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

var globList = regexp.MustCompile(`(?:\{[^}]*\}|[^,])+`)

// compileGlob translates a pattern with *, **, ? and {a,b}.
func compileGlob(pattern string) (*regexp.Regexp, error) {
	translate := strings.NewReplacer(`\*\*/`, "(?:.*/)?", `\*\*`, ".*", `\*`, "[^/]*", `\?`, "[^/]", `\{`, "(?:", `\}`,
		")", ",", "|")
	return regexp.Compile("^" + translate.Replace(regexp.QuoteMeta(path.Clean(filepath.ToSlash(pattern)))) + "$")
}

// Apply formats a file of a project, and reports whether that changes it. A dry run leaves the file as it is.
func Apply(dir *source.Dir, name string, dryRun bool) (differs bool, err error) {
	file, err := dir.Read(name)
	if err != nil {
		return false, err
	}
	formatted, err := File(file)
	if err != nil || formatted == file.Text {
		return false, err
	}
	if dryRun {
		return true, nil
	}
	return true, source.Rewrite(filepath.Join(dir.Path, name), formatted)
}
