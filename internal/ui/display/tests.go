package display

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/modeltest/suite"
)

// Test writes a line for a test, and below it what the test found.
func Test(out Output, result suite.Result) {
	name := diag.Printable(result.Name)
	if result.Passed() {
		fmt.Fprintf(out, "%s %s\n", out.paint(green, "✓"), name)
	} else {
		fmt.Fprintf(out, "%s %s  %s\n", out.paint(red, "✗"), name, out.paint(faint, diag.Printable(result.File)))
	}
	for _, h := range result.Histories {
		color := map[suite.Verdict]string{suite.Survived: green, suite.Differed: red, suite.NotTried: yellow}[h.Verdict]
		verdict := out.paint(color, pad(string(h.Verdict), len(suite.NotTried)))
		fmt.Fprintf(out, "    %-8s %s  %s\n", h.Name, verdict, firstLine(h.Detail))
	}
	for _, message := range result.Messages() {
		fmt.Fprintf(out, "    %s\n", firstLine(message))
	}
	for _, note := range result.Notes {
		fmt.Fprintf(out, "    %s\n", out.paint(faint, firstLine(note)))
	}
}

// ReplayProgress returns a function that writes a line for each history that ends after quietUntil,
// so that a long replay shows its findings as it goes and a short one says nothing twice.
func ReplayProgress(out Output, quietUntil time.Time) func(model string, h suite.History) {
	return func(model string, h suite.History) {
		if time.Now().After(quietUntil) {
			line := fmt.Sprintf("  so far: %s  %s %s", diag.Printable(model), h.Name, h.Verdict)
			fmt.Fprintln(out, out.paint(faint, line))
		}
	}
}

// TestTotals writes the last line of a run of tests.
func TestTotals(out Output, results []suite.Result) {
	failed := len(slices.DeleteFunc(slices.Clone(results), suite.Result.Passed))
	fmt.Fprintln(out, out.paint(bold, fmt.Sprintf("%d passed, %d failed", len(results)-failed, failed)))
}

// TestsJSON writes results as Dataform does. The tests that Dataform lacks have further keys.
func TestsJSON(w io.Writer, results []suite.Result) error {
	type historyJSON struct {
		Name    string        `json:"name"`
		Verdict suite.Verdict `json:"verdict"`
		Detail  string        `json:"detail"`
	}
	type testJSON struct {
		Name       string        `json:"name"`
		Successful bool          `json:"successful"`
		Messages   []string      `json:"messages,omitempty"`
		Kind       suite.Kind    `json:"kind,omitempty"`
		Histories  []historyJSON `json:"histories,omitempty"`
		Notes      []string      `json:"notes,omitempty"`
	}
	list := make([]testJSON, len(results))
	for i, result := range results {
		list[i] = testJSON{
			Name: result.Name, Successful: result.Passed(), Messages: result.Messages(), Notes: result.Notes,
		}
		if result.Kind != suite.Unit {
			list[i].Kind = result.Kind
		}
		for _, h := range result.Histories {
			list[i].Histories = append(list[i].Histories, historyJSON(h))
		}
	}
	return writeJSON(w, list)
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   suite.Kind    `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// TestsJUnit writes results as JUnit's XML. A test that could not be carried through is an error, not a failure.
func TestsJUnit(w io.Writer, results []suite.Result) error {
	all := junitSuite{Name: "tidemark", Tests: len(results)}
	for _, result := range results {
		var output []string
		for _, h := range result.Histories {
			output = append(output, fmt.Sprintf("%s %s: %s", h.Name, h.Verdict, h.Detail))
		}
		c := junitCase{
			Name: result.Name, Class: result.Kind, File: result.File,
			Seconds: fmt.Sprintf("%.3f", result.Duration.Seconds()),
			Output:  strings.Join(append(output, result.Notes...), "\n"),
		}
		switch messages := result.Messages(); {
		case result.Failure != nil:
			c.Error, all.Errors = &junitProblem{messages[0], strings.Join(messages, "\n")}, all.Errors+1
		case !result.Passed():
			c.Failure, all.Failures = &junitProblem{messages[0], strings.Join(messages, "\n")}, all.Failures+1
		}
		all.Cases = append(all.Cases, c)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: all}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
