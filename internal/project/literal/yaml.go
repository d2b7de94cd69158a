package literal

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

// maxAliased is how many values the aliases of a YAML file may add to it.
const maxAliased = 1 << 20

// ParseYAML reads a YAML file; an empty one is Undefined. Its errors are of type *diag.Diagnostic.
func ParseYAML(f *diag.File) (Value, error) {
	p := yamlParser{file: f, anchors: map[string]anchor{}}
	tokens := lexer.Tokenize(source.Text(source.Content(f)).String())
	if t := tooDeepAt(tokens); t != nil {
		return Value{}, tooDeep(p.at(t))
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		if e, ok := errors.AsType[yaml.Error](err); ok {
			d := diag.New(p.at(e.GetToken()), "invalid YAML: %s", e.GetMessage())
			if strings.Contains(e.GetMessage(), "'\t'") { // which prints like spaces
				d.Message = "invalid YAML: this line is indented with a tab"
				d.Note("fix", "indent with spaces.")
			}
			if i := strings.IndexAny(f.Text, "\u00a0\u3000"); i >= 0 {
				d.Also(f.Range(i, i), "to YAML, a no-break or full-width space like this one is not a space")
			}
			if strings.Contains(e.GetMessage(), "'\t'") {
				d.Note("fix", "indent with spaces: YAML does not allow a tab here.")
			}
			return Value{}, d
		}
		return Value{}, diag.New(f.Range(0, 0), "invalid YAML: %v", err)
	}
	v := Value{Range: f.Range(0, 0)}
	for _, document := range parsed.Docs {
		if _, isDirective := document.Body.(*ast.DirectiveNode); document.Body == nil || isDirective {
			continue
		}
		if v.Kind != Undefined {
			return Value{},
				diag.New(p.at(document.Body.GetToken()), "invalid YAML: the file holds more than one document")
		}
		v = p.value(document.Body, 0)
	}
	if p.problem != nil {
		return Value{}, p.problem
	}
	return v, nil
}

// tooDeepAt finds nesting that costs little to write and much to parse: brackets, and dashes in a row.
func tooDeepAt(tokens token.Tokens) *token.Token {
	brackets, dashes, line := 0, 0, 0
	for _, t := range tokens {
		if t.Position.Line != line {
			dashes, line = 0, t.Position.Line
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		}
		if brackets+dashes > MaxDepth {
			return t
		}
	}
	return nil
}

type yamlParser struct {
	file            *diag.File
	anchors         map[string]anchor
	values, aliased int
	problem         *diag.Diagnostic
}

type anchor struct {
	value Value
	size  int
}

func (p *yamlParser) at(t *token.Token) diag.Range {
	if t == nil {
		return p.file.Range(0, 0)
	}
	start := p.file.Offset(diag.Position{Line: t.Position.Line, Column: t.Position.Column})
	return p.file.Range(start, start+len(strings.TrimSpace(t.Origin)))
}

func (p *yamlParser) value(node ast.Node, depth int) Value {
	v := Value{Kind: Null, Range: p.at(node.GetToken())}
	p.values++
	if depth > MaxDepth {
		p.problem = tooDeep(v.Range)
		return v
	}
	if scalar, ok := node.(*ast.LiteralNode); ok {
		v.Spelling = scalar.Value.Value
	} else if _, ok := node.(ast.ScalarNode); ok && node.Type() != ast.NullType {
		v.Spelling = node.GetToken().Value
	}
	switch node := node.(type) {
	case *ast.BoolNode:
		v.Kind, v.Bool = Bool, node.Value
	case *ast.IntegerNode, *ast.FloatNode:
		readPlain(&v, node.GetToken().Value)
	case *ast.StringNode:
		v.Kind, v.Text = String, node.Value
		if node.Token.Type == token.StringType {
			readPlain(&v, node.Value)
		}
	case *ast.LiteralNode:
		v.Kind, v.Text = String, node.Value.Value
	case *ast.TagNode:
		v = p.value(node.Value, depth+1)
		if node.Start.Value == "!!str" && node.Value.Type() != ast.LiteralType {
			v.Kind, v.Text = String, node.Value.GetToken().Value
		}
	case *ast.AnchorNode:
		before := p.values + p.aliased
		v = p.value(node.Value, depth)
		p.anchors[node.Name.GetToken().Value] = anchor{v, p.values + p.aliased - before}
	case *ast.AliasNode:
		a, ok := p.anchors[node.Value.GetToken().Value]
		if !ok {
			p.problem = diag.New(v.Range, "invalid YAML: no anchor is named %q", node.Value.GetToken().Value)
		} else if p.aliased += a.size; p.aliased > maxAliased {
			p.problem, p.aliased = diag.New(v.Range, "aliases expand to more than %d values", maxAliased), maxAliased
		}
		return a.value
	case *ast.SequenceNode:
		v.Kind = List
		for _, item := range node.Values {
			v.Items = append(v.Items, p.value(item, depth+1))
		}
	case *ast.MappingNode:
		v.Kind, v.Fields = Object, p.fields(node, depth+1)
	}
	return v
}

func (p *yamlParser) fields(node *ast.MappingNode, depth int) []Field {
	var set FieldSet
	for _, entry := range node.Values {
		value := p.value(entry.Value, depth)
		if !entry.Key.IsMergeKey() {
			set.Set(Field{entry.Key.GetToken().Value, p.at(entry.Key.GetToken()), value})
			continue
		}
		for _, merged := range append([]Value{value}, value.Items...) {
			for _, f := range merged.Fields {
				if _, taken := set.index[f.Key]; !taken {
					set.Set(f)
				}
			}
		}
	}
	return set.Fields
}

// readPlain reads an unquoted scalar as Dataform's YAML library does. 010 is ten, 1_000
// is text, and a date is a moment, which reaches the project as JavaScript prints it.
func readPlain(v *Value, text string) {
	v.Kind, v.Text = String, text
	if strings.IndexAny(text, "0123456789+-.") != 0 || strings.Contains(text, "_") {
		return
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "0123456789+-.eE") == "" {
		v.Kind, v.Text, v.Number = Number, "", n
	} else if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		v.Kind, v.Text, v.Number = Number, "", float64(n)
	}
	for _, layout := range []string{
		time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			v.Text = t.UTC().Format("2006-01-02T15:04:05.000Z")
		}
	}
}
