package script

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"
)

// pathModule returns Node's "path", in its POSIX form, with the project as the working directory.
func (r *Runtime) pathModule() *goja.Object {
	resolve := func(parts ...string) string {
		resolved := r.dir.Path
		for _, part := range parts {
			if path.IsAbs(part) {
				resolved = ""
			}
			resolved = path.Join(resolved, part)
		}
		return resolved
	}
	module := r.NewObject()
	for name, value := range map[string]goja.Value{
		"sep":        r.ToValue("/"),
		"delimiter":  r.ToValue(":"),
		"posix":      module,
		"isAbsolute": r.ToValue(path.IsAbs),
		"normalize":  r.ToValue(normalize),
		"dirname":    r.ToValue(dirname),
		"basename":   r.ToValue(basename),
		"extname":    r.ToValue(extname),
		"resolve":    r.ToValue(resolve),
		"join": r.ToValue(func(parts ...string) string {
			return normalize(strings.Join(
				strings.FieldsFunc(strings.Join(parts, "\x00"), func(c rune) bool { return c == 0 }), "/"))
		}),
		"relative": r.ToValue(func(from, to string) string {
			relative, _ := filepath.Rel(resolve(from), resolve(to)) // It cannot fail: both are absolute.
			if relative == "." {
				return ""
			}
			return filepath.ToSlash(relative)
		}),
		"parse": r.ToValue(func(name string) *goja.Object {
			root, dir := "", ""
			if path.IsAbs(name) {
				root = "/"
			}
			if strings.Contains(strings.TrimRight(name, "/"), "/") {
				dir = dirname(name)
			}
			parsed := r.NewObject()
			for _, part := range [][2]string{{"root", root}, {"dir", cmp.Or(dir, root)}, {"base", basename(name, "")},
				{"ext", extname(name)}, {"name", basename(name, extname(name))}} {
				r.Put(parsed, part[0], r.ToValue(part[1]))
			}
			return parsed
		}),
	} {
		r.Put(module, name, value)
	}
	return module
}

func normalize(name string) string {
	clean := path.Clean(name)
	if strings.HasSuffix(name, "/") && clean != "/" {
		return clean + "/"
	}
	return clean
}

func dirname(name string) string {
	i := strings.LastIndexByte(strings.TrimRight(name, "/"), '/')
	switch {
	case i > 0:
		return name[:i]
	case path.IsAbs(name):
		return "/"
	}
	return "."
}

func basename(name, suffix string) string {
	name = strings.TrimRight(name, "/")
	base := name[strings.LastIndexByte(name, '/')+1:]
	if name == suffix {
		return ""
	}
	return cmp.Or(strings.TrimSuffix(base, suffix), base)
}

func extname(name string) string {
	base := basename(name, "")
	if base == ".." {
		return ""
	}
	return path.Ext(strings.TrimPrefix(base, "."))
}
