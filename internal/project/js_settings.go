package project

import (
	"slices"

	"github.com/dop251/goja"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
)

// projectConfig is `dataform.projectConfig`, a live view of the settings.
type projectConfig struct{ e *engine }

func (p projectConfig) Get(key string) goja.Value {
	if key == "vars" && p.e.vars != nil {
		return p.e.vars
	}
	set, defaults := p.e.c.settings.ProjectConfig()
	f := literal.Value{Fields: slices.Concat(set, defaults)}.Field(key)
	if f.Kind == literal.Undefined {
		return nil
	}
	value := p.e.FromLiteral(f.Value)
	if key == "vars" {
		p.e.vars = value // Projects add to it.
	}
	return value
}

func (p projectConfig) Set(key string, value goja.Value) bool {
	if key == "vars" {
		p.e.vars = value
		return true
	}
	if !p.Has(key) {
		p.e.Throw(diag.New(diag.Range{}, "dataform.projectConfig has no setting %q", key).
			Note("fix", "use dataform.projectConfig.vars."))
	}
	var r literal.Reader
	p.e.c.settings.Set(&r, p.e.argument(key, value))
	p.e.c.fileProblems(r.Problems...)
	return true
}

func (p projectConfig) Has(key string) bool { return p.Get(key) != nil }

func (projectConfig) Delete(string) bool { return false }

func (p projectConfig) Keys() []string {
	var keys []string
	set, _ := p.e.c.settings.ProjectConfig()
	for _, f := range set {
		keys = append(keys, f.Key)
	}
	if !slices.Contains(keys, "vars") {
		keys = append(keys, "vars")
	}
	return keys
}

// saveVars carries what JavaScript made of the variables back to the settings.
func (e *engine) saveVars() {
	if e.vars == nil {
		return
	}
	var r literal.Reader
	e.run(func() { e.c.settings.Set(&r, e.argument("vars", e.vars)) })
	for _, d := range r.Problems {
		e.c.fileProblems(diag.New(d.Range, "dataform.projectConfig.vars was changed: %s", d.Message))
	}
}
