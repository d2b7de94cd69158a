package literal

import (
	"fmt"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/diag"
)

func parse(name, text string) (Value, error) {
	if name == "json" {
		return ParseJSON(diag.NewFile(name, text))
	}
	return ParseYAML(diag.NewFile(name, text))
}

func TestParse(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x]\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ format, text, want string }{
		{"json", diag.BOM + "{\"b\": [1, true, null],\r\n\t\"a\": \"蜜\", \"b\": {}}", `{"b":{},"a":"蜜"}`},
		{"json", "{\n \"a\": 1,\n}", "json:3:1: invalid JSON"},
		{"json", strings.Repeat("[", 99) + strings.Repeat("]", 99), "json:1:65: values nest more than 64 deep"},
		{
			"yaml", "a: [010, 1e3, 0x1f, 1_000, yes, ~, '7', !!str 8, 3.0.1]",
			`{"a":[10,1000,31,"1_000","yes",null,"7","8","3.0.1"]}`,
		},
		{"yaml", "a: 2024-01-02\nb: '2024-01-02'", `{"a":"2024-01-02T00:00:00.000Z","b":"2024-01-02"}`},
		{"yaml", diag.BOM + "---\r\n鍵: |\r\n  x\r\n  y\r\n", `{"鍵":"x\ny\n"}`},
		{"yaml", "a: &a {x: 1, y: 1}\nb:\n  y: 2\n  <<: *a", `{"a":{"x":1,"y":1},"b":{"y":2,"x":1}}`},
		{"yaml", "# nothing\n", "null"},
		{"yaml", "a: 1\na: 2", "yaml:2:1: invalid YAML"},
		{"yaml", "a: 1\n---\nb: 2", "more than one document"},
		{"yaml", "a: *b", `no anchor is named "b"`},
		{"yaml", strings.Repeat("[", 99), "yaml:1:65: values nest more than 64 deep"},
		{"yaml", strings.Repeat("- ", 99), "yaml:1:129: values nest more than 64 deep"},
		{"yaml", bomb.String(), "aliases expand to more than"},
	} {
		v, err := parse(c.format, c.text)
		got := []byte(fmt.Sprint(err))
		if err == nil {
			got, _ = json.Marshal(v)
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%.40q gives %s, want %s", c.text, got, c.want)
		}
	}
}

func TestFieldsKnowTheirPlace(t *testing.T) {
	for format, text := range map[string]string{"json": "{\"外\":\n  {\"鍵\": 12}}", "yaml": "外:\n   '鍵': 12"} {
		v, err := parse(format, text)
		if err != nil {
			t.Fatal(err)
		}
		f := v.Field("外").Field("鍵")
		got, want := fmt.Sprint(f.AtKey(), " ", f.At(), " ", f.At().Text()), format+":2:4 "+format+":2:9 12"
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// FuzzParse checks that any text gives a value that can be printed, or an error with a place.
func FuzzParse(f *testing.F) {
	f.Add("a: &a {x: [1, '2']}\nb:\n  - <<: *a\n    c: !!str |\n      text\n")
	f.Add(`{"a": [1, {"b": null}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []string{"json", "yaml"} {
			v, err := parse(format, text)
			if err != nil && diag.From(err).Range.IsZero() {
				t.Fatalf("%v has no place", err)
			}
			if _, err := json.Marshal(v); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestATabIsNamed(t *testing.T) {
	_, err := parse("yaml", "a:\n\t- b: c\n")
	if got := (diag.Printer{}).Render(diag.From(err)); !strings.Contains(got, "indent with spaces") {
		t.Errorf("got\n%s", got)
	}
}

func TestAWideSpaceIsPointedOut(t *testing.T) {
	_, err := parse("yaml", "a:\u3000b\nc: d\n")
	if got := (diag.Printer{}).Render(diag.From(err)); !strings.Contains(got, "full-width space") {
		t.Errorf("got\n%s", got)
	}
}
