package check

import (
	"io"
	"net/url"
	"path"
	"strings"
)

// The parts of SARIF 2.1.0 that code scanning services read.
type (
	sarifLog struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Summary sarifText `json:"shortDescription"`
		Help    sarifText `json:"help"`
	}
	sarifResult struct {
		Rule      string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
)

// WriteSARIF writes the findings as SARIF. Each path is put after folder, to make it relative to the repository.
func (r *Report) WriteSARIF(w io.Writer, folder string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints"}
	run.Tool.Driver.Name = "tidemark"
	run.Tool.Driver.Rules = mapped(Rules(), func(r *Rule) sarifRule {
		return sarifRule{r.Name, sarifText{r.Summary}, sarifText{r.Explain}}
	})
	run.Results = mapped(r.Findings, func(f *Finding) sarifResult {
		result := sarifResult{
			Rule: f.Rule, Level: f.Severity.String(), Message: sarifText{
				strings.Join(append([]string{f.Message}, noteTexts(f)...), "\n"),
			},
		}
		if !f.Range.IsZero() {
			var at sarifLocation
			start, end := f.Range.Position(), f.Range.File.Position(f.Range.End)
			at.Physical.Artifact.URI = (&url.URL{Path: path.Join(folder, f.Range.Path())}).String()
			at.Physical.Region = sarifRegion{start.Line, start.Column, end.Line, end.Column}
			result.Locations = []sarifLocation{at}
		}
		return result
	})
	return encode(w, sarifLog{Version: "2.1.0", Runs: []sarifRun{run}})
}
