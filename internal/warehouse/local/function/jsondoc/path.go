package jsondoc

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is a key of an object or a position in an array.
type Step struct {
	Key     string // for a position, its digits
	IsIndex bool
}

// index returns the position that the step can stand for, or -1.
func (s Step) index() int {
	if i, err := strconv.Atoi(s.Key); err == nil {
		return max(i, -1)
	}
	return -1
}

// Mode says whether a path sees through arrays.
type Mode string

// The modes, as JSON_KEYS names them.
const (
	Strict       Mode = "strict"
	Lax          Mode = "lax"
	LaxRecursive Mode = "lax recursive"
)

// Path is a JSONPath.
type Path struct {
	Mode  Mode
	Steps []Step
}

// Syntax is a dialect of JSONPath.
type Syntax uint8

// The dialects.
const (
	Standard Syntax = iota // of JSON_QUERY: $."a.b"
	Legacy                 // of JSON_EXTRACT: $['a.b']
	Editing                // of JSON_SET: standard, with no negative position
)

var (
	modePrefix = regexp.MustCompile(`^(?i)(?:(lax\s+recursive|recursive\s+lax)|lax)\s+`)
	plainKey   = regexp.MustCompile(`^\.([\pL\pN_\-:\s]+)`)
	quotedKey  = regexp.MustCompile(`^\."((?:[^\\"]|\\.)*)"`)
	legacyKey  = regexp.MustCompile(`^\[\s*(?:'((?:[^\\']|\\.)*)'|([\pL\pN_\-]+))\s*\]`)
	position   = regexp.MustCompile(`^\[\s*([\pN_\-]+)\s*\]`)
	operator   = regexp.MustCompile(`\*|\.\.|@`)
)

// ParsePath reads a JSONPath.
func ParsePath(text string, syntax Syntax) (Path, error) {
	path := Path{Mode: Strict}
	if m := modePrefix.FindStringSubmatch(text); m != nil && syntax == Standard {
		path.Mode, text, syntax = Lax, text[len(m[0]):], Editing
		if m[1] != "" {
			path.Mode = LaxRecursive
		}
	}
	text, ok := strings.CutPrefix(text, "$")
	if !ok {
		return Path{}, errors.New("JSONPath must start with '$'")
	}
	for text != "" && (text != "." || syntax != Legacy) {
		step, length := nextStep(text, syntax)
		if length == 0 {
			if found := operator.FindString(text); found != "" {
				return Path{}, fmt.Errorf("Unsupported operator in JSONPath: %s", found)
			}
			return Path{}, fmt.Errorf("Invalid token in JSONPath at: %s", text)
		}
		path.Steps, text = append(path.Steps, step), text[length:]
	}
	return path, nil
}

func nextStep(text string, syntax Syntax) (step Step, length int) {
	if m := plainKey.FindStringSubmatch(text); m != nil {
		return Step{Key: m[1]}, len(m[0])
	}
	if m := position.FindStringSubmatch(text); m != nil {
		step = Step{Key: m[1], IsIndex: true}
		if syntax != Editing || step.index() >= 0 {
			return step, len(m[0])
		}
	}
	if m := quotedKey.FindStringSubmatch(text); m != nil && syntax != Legacy {
		return Step{Key: strings.ReplaceAll(m[1], `\"`, `"`)}, len(m[0])
	}
	if m := legacyKey.FindStringSubmatch(text); m != nil && syntax == Legacy {
		return Step{Key: strings.ReplaceAll(m[1], `\'`, `'`) + m[2]}, len(m[0])
	}
	return Step{}, 0
}

// Find returns the value at a path, or nil. As in JSON_QUERY, a key can serve as a position and a
// position as a key. A lax path gives an array of its matches.
func (n *Node) Find(path Path) *Node {
	if path.Mode != Strict {
		return &Node{Kind: Array, Items: n.matches(path.Steps, path.Mode, nil)}
	}
	if found := n.first(path.Steps); found != nil && !found.unfinished {
		return found
	}
	return nil
}

func (n *Node) first(steps []Step) *Node {
	if len(steps) == 0 {
		return n
	}
	if n.Kind == Array {
		if item := n.Child(Step{Key: steps[0].Key, IsIndex: true}); item != nil {
			return item.first(steps[1:])
		}
	}
	for i, key := range n.Keys {
		if key == steps[0].Key {
			if found := n.Items[i].first(steps[1:]); found != nil {
				return found
			}
		}
	}
	return nil
}

// place returns the position of the item that a step leads to, or -1.
func (n *Node) place(step Step) int {
	if !step.IsIndex {
		return slices.Index(n.Keys, step.Key)
	}
	if i := step.index(); n.Kind == Array && i < len(n.Items) {
		return i
	}
	return -1
}

// Child returns a member of an object or an element of an array, or nil.
func (n *Node) Child(step Step) *Node {
	if i := n.place(step); i >= 0 {
		return n.Items[i]
	}
	return nil
}

func (n *Node) matches(steps []Step, mode Mode, found []*Node) []*Node {
	if len(steps) == 0 {
		return append(found, n)
	}
	switch step, child := steps[0], n.Child(steps[0]); {
	case child != nil:
		return child.matches(steps[1:], mode, found)
	case step.IsIndex && n.Kind != Array && step.index() == 0:
		return n.matches(steps[1:], mode, found)
	case !step.IsIndex:
		for _, item := range n.seenThrough(mode) {
			found = item.matches(steps, mode, found)
		}
	}
	return found
}

// seenThrough returns the elements of an array in which a mode looks for keys.
func (n *Node) seenThrough(mode Mode) []*Node {
	if n.Kind != Array || mode == Strict {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Items), func(item *Node) bool {
		return item.Kind == Array && mode != LaxRecursive
	})
}

// KeyPaths is JSON_KEYS.
func (n *Node) KeyPaths(depth int64, mode Mode) []string {
	var paths []string
	var visit func(n *Node, prefix string, depth int64)
	visit = func(n *Node, prefix string, depth int64) {
		for i, key := range n.Keys {
			if quoted := NewString(key).Verbatim(false); strings.Contains(key, ".") || len(quoted) > len(key)+2 {
				key = quoted
			}
			paths = append(paths, prefix+key)
			if depth > 1 {
				visit(n.Items[i], prefix+key+".", depth-1)
			}
		}
		for _, item := range n.seenThrough(mode) {
			visit(item, prefix, depth)
		}
	}
	visit(n, "", depth)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Flatten returns the values inside nested arrays.
func (n *Node) Flatten() []*Node {
	if n.Kind != Array {
		return []*Node{n}
	}
	var flat []*Node
	for _, item := range n.Items {
		flat = append(flat, item.Flatten()...)
	}
	return flat
}
