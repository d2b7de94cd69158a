package googlesql

import (
	"slices"
	"strings"
	"unicode/utf8"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// The limits on a script. The first and last are BigQuery's. MaxNesting stays well below the depth
// at which the analyzer overflows its stack, which kills the process.
const (
	MaxLength     = 1024 * 1024 // characters
	MaxNesting    = 1000        // parentheses, CASEs, and links in a chain of operators, joins or pipes
	MaxBlockDepth = 50
)

// checkLimits refuses a script before the parser sees it, and returns its tokens.
func checkLimits(script sqltree.Fragment) []sqltext.Token {
	if n := utf8.RuneCountInString(script.Text); n > MaxLength {
		panic(invalid(script.Offset, "The query is too large. It has %d characters, and at most %d are allowed, "+
			"comments included", n, MaxLength))
	}
	tokens := sqltext.Code(script.Text)
	gauge := depthGauge{levels: []level{{}}, atStart: true}
	for i, t := range tokens {
		gauge.read(t, tokens[max(i-1, 0)], tokens[min(i+1, len(tokens)-1)])
		if gauge.blocks > MaxBlockDepth {
			panic(invalid(script.Offset+t.Offset, "Exceeded the maximum of %d nested blocks in a script",
				MaxBlockDepth))
		}
		if len(gauge.levels)+gauge.top().depth() > MaxNesting {
			panic(invalid(script.Offset+t.Offset,
				"The query is too deeply nested: at most %d levels of parentheses, operators and joins are allowed. "+
					"Split it with WITH", MaxNesting))
		}
	}
	return tokens
}

// depthGauge estimates from tokens alone, and from above, how deep the syntax tree will be.
type depthGauge struct {
	levels  []level
	blocks  int
	atStart bool // of a statement
}

// level is the inside of one pair of brackets, or of one CASE expression.
type level struct {
	isCase    bool
	inFrom    bool
	operators int // in the current item of a list
	inner     int // the depth of the deepest bracket in that item
	deepest   int // the depth of the deepest finished item
	links     int // joins and pipes, which outlast items
	branches  int // the depth of the deepest finished branch of a set operation
}

func (l *level) depth() int { return max(l.branches, l.links+max(l.deepest, l.operators+l.inner)) }

func (l *level) nextItem() {
	l.deepest, l.operators, l.inner = max(l.deepest, l.operators+l.inner), 0, 0
}

func (g *depthGauge) top() *level { return &g.levels[len(g.levels)-1] }

func (g *depthGauge) read(t, previous, next sqltext.Token) {
	if t.Kind != sqltext.Word && t.Kind != sqltext.Symbol {
		g.atStart = false
		return
	}
	word := strings.ToUpper(t.Text)
	if t.Kind == sqltext.Word && previous.Is(".") {
		return
	}
	if !g.readBlock(word, previous, next) {
		g.readExpression(word, t, previous)
	}
	g.atStart = len(g.levels) == 1 && !previous.Is("END") &&
		slices.Contains([]string{";", ":", "BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT"}, word)
}

// readBlock follows the statements of a script, and reports whether the word was one of theirs.
func (g *depthGauge) readBlock(word string, previous, next sqltext.Token) bool {
	switch {
	case word == ";":
		g.levels = append(g.levels[:0], level{})
	case word == "END" && len(g.levels) == 1:
		g.blocks = max(g.blocks-1, 0)
	case word == "BEGIN" && len(g.levels) == 1 && !next.Is(";") && !next.Is("TRANSACTION") &&
		(g.atStart || previous.Is(")")),
		g.atStart && slices.Contains([]string{"IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR"}, word):
		g.blocks++
	default:
		return word == "CASE" && previous.Is("END") && len(g.levels) == 1
	}
	return true
}

func (g *depthGauge) readExpression(word string, t, previous sqltext.Token) {
	top := g.top()
	switch word {
	case "(", "[", "{", "CASE":
		g.levels = append(g.levels, level{isCase: word == "CASE"})
	case ")", "]", "}", "END":
		if len(g.levels) > 1 && top.isCase == (word == "END") {
			g.levels = g.levels[:len(g.levels)-1]
			g.top().inner = max(g.top().inner, top.depth()+1)
		}
		if word == "]" {
			g.top().operators++
		}
	case ",":
		top.nextItem()
		if top.inFrom {
			top.links++
		}
	case "FROM", "JOIN":
		top.nextItem()
		top.inFrom, top.links = true, top.links+1
	case "UNION", "INTERSECT", "EXCEPT":
		if !previous.Is(">") && !previous.Is("*") {
			*top = level{branches: top.depth()}
		}
	case "SELECT", "WHERE", "GROUP", "ORDER", "WINDOW", "QUALIFY", "HAVING", "WHEN":
		top.nextItem()
		top.inFrom = false
	case "AND", "OR", "THEN", "ELSE":
		top.nextItem()
	case "NOT", "IS", "IN", "LIKE", "INTERVAL", "ARRAY", "STRUCT":
		top.operators++
	case ">":
		if previous.Is("|") {
			top.links++
		}
	default:
		if t.Kind == sqltext.Symbol && (word != "|" || !previous.Is("|")) {
			top.operators++
		}
	}
}
