// Package page writes the report as one HTML file that asks for nothing else. The data is JSON, which the
// script in web/ turns into elements and text nodes. The page's policy forbids it to parse any text as HTML.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	//go:embed web/*.js
	modules embed.FS
	//go:embed web/page.css
	style string
	//go:embed web/page.html
	skeleton string
	//go:embed notices.txt
	notices string
)

// script joins the modules into one, since a single file has nowhere to import from. So their top-level
// names must differ, and only main.js, which comes last, may do anything as it loads.
func script() (string, error) {
	const main = "web/main.js"
	names, err := fs.Glob(modules, "web/*.js")
	if err != nil {
		return "", err
	}
	var joined []byte
	for _, name := range append(slices.DeleteFunc(names, func(name string) bool { return name == main }), main) {
		text, err := modules.ReadFile(name)
		if err != nil {
			return "", err
		}
		joined = append(joined, text...)
	}
	return regexp.MustCompile(`(?m)^import .*\n`).ReplaceAllString(asParsed(string(joined)), ""), nil
}

// asParsed ends lines as a browser does before it takes a hash. Git may have checked the files out otherwise.
func asParsed(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// HTML returns the page.
func HTML(data *Data) (string, error) {
	code, err := script()
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(data, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "", err
	}
	css := asParsed(style)
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; "+
		"base-uri 'none'; form-action 'none'; "+
		"require-trusted-types-for 'script'; trusted-types 'none'", hash(code), hash(css))
	var b strings.Builder
	err = template.Must(template.New("page").Parse(skeleton)).Execute(&b, struct {
		Project, Policy, Notices string
		Style                    template.CSS
		Data, Script             template.JS
	}{data.Project, policy, notices, template.CSS(css), template.JS(encoded), template.JS(code)})
	return b.String(), err
}
