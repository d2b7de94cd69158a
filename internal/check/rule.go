package check

import (
	"fmt"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

// Rule is one kind of finding.
type Rule struct {
	Name     string
	Severity diag.Severity
	Summary  string
	Explain  string // Markdown that reads well as plain text
	Fixes    bool   // --fix can mend some of its findings

	run func(*pass)
}

// Rules lists every rule.
func Rules() []*Rule {
	return []*Rule{
		&invalidSQL, &invalidSetting, &requiredFilter, &unclosedTransaction,
		&unboundedRead, &unboundedMerge, &mergeFilterDuplicates, &exposedDelete, &windowMismatch, &clockWindow,
		&partialWindow, &nullWatermark, &nullKey, &shadowedVariable, &positionalInsert,
		&partitionFilter, &overwriteDuplicates, &misreadComment, &unusedIgnore,
	}
}

// Find returns the rule of a name. Its error is a *diag.Diagnostic without a place.
func Find(name string) (*Rule, error) {
	var names []string
	for _, rule := range Rules() {
		if rule.Name == name {
			return rule, nil
		}
		names = append(names, rule.Name)
	}
	d := diag.New(diag.Range{}, "there is no rule %q", name).Suggest(name, names)
	if len(d.Notes) == 0 {
		d.Note("fix", "use one of %s.", strings.Join(names, ", "))
	}
	return nil, d
}

// Manual returns the manual's page on the rules.
func Manual() string {
	var b strings.Builder
	b.WriteString("<!-- Generated from internal/check by `go test ./internal/check -update`. -->\n\n# Rules\n\n" +
		"What [`tidemark check`](check.md) looks for. `tidemark check --explain RULE` prints a section of " +
		"this page.\n\n" +
		"| Rule | Severity | Finds | `--fix` |\n|---|---|---|---|\n")
	for _, r := range Rules() {
		fixes := ""
		if r.Fixes {
			fixes = "yes"
		}
		fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %s | %s | %s |\n", r.Name, r.Severity, r.Summary, fixes)
	}
	for _, r := range Rules() {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n", r.Name, r.Explain)
	}
	return b.String()
}

// pass is one rule at work on one script.
type pass struct {
	*script
	rule *Rule
}

// report adds a finding at a span of the script.
func (p *pass) report(at sqltree.Span, format string, args ...any) *Finding {
	return p.reportAt(p.locate(at), format, args...)
}

func (p *pass) reportAt(at diag.Range, format string, args ...any) *Finding {
	f := p.checker.add(p.rule, diag.New(at, format, args...))
	f.action = p.action
	return f
}

func (c *checker) add(rule *Rule, d *diag.Diagnostic) *Finding {
	d.Rule, d.Severity = rule.Name, rule.Severity
	f := &Finding{Diagnostic: d}
	c.report.Findings = append(c.report.Findings, f)
	return f
}
