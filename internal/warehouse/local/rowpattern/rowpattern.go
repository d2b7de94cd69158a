// Package rowpattern finds the matches of MATCH_RECOGNIZE's patterns in a sequence of rows.
package rowpattern

import (
	"errors"
	"slices"
	"strings"

	"tidemark/internal/sql/sqltree"
)

// maxInstructions bounds a pattern once its quantifiers are spelled out.
const maxInstructions = 100_000

type opcode uint8

const (
	consume opcode = iota // a row that meets the variable
	fork                  // go on at next, or failing that at other
	atStart
	atEnd
	accept
)

type instruction struct {
	op          opcode
	variable    int
	next, other int
}

// Program is a compiled pattern. It is safe for concurrent use.
type Program struct {
	code  []instruction
	entry int
}

// Compile compiles a pattern over the given variables; count evaluates the bounds of quantifiers.
func Compile(pattern sqltree.Pattern, variables []string, count func(sqltree.Expr) int64) (*Program, error) {
	c := compiler{variables: variables, count: count}
	entry := c.compile(pattern, c.emit(instruction{op: accept}))
	return &Program{c.code, entry}, c.err
}

type compiler struct {
	code      []instruction
	variables []string
	count     func(sqltree.Expr) int64
	steps     int
	err       error
}

func (c *compiler) emit(i instruction) int {
	c.code = append(c.code, i)
	return len(c.code) - 1
}

// compile returns where to start to match p and then go on at next.
func (c *compiler) compile(p sqltree.Pattern, next int) int {
	c.steps++
	if c.steps > maxInstructions {
		c.err = errors.New("the pattern of MATCH_RECOGNIZE is too complex")
		return next
	}
	switch p.Kind {
	case sqltree.PatternVariable:
		variable := slices.IndexFunc(c.variables, func(name string) bool { return strings.EqualFold(name, p.Variable) })
		return c.emit(instruction{op: consume, variable: variable, next: next})
	case sqltree.StartAnchor:
		return c.emit(instruction{op: atStart, next: next})
	case sqltree.EndAnchor:
		return c.emit(instruction{op: atEnd, next: next})
	case sqltree.Alternatives:
		start := c.compile(p.Parts[len(p.Parts)-1], next)
		for _, part := range slices.Backward(p.Parts[:len(p.Parts)-1]) {
			start = c.emit(instruction{op: fork, next: c.compile(part, next), other: start})
		}
		return start
	case sqltree.Repetition:
		return c.repeat(p, next)
	}
	for _, part := range slices.Backward(p.Parts) {
		next = c.compile(part, next)
	}
	return next
}

func (c *compiler) repeat(p sqltree.Pattern, next int) int {
	choice := func(again int) instruction {
		if p.Reluctant {
			return instruction{op: fork, next: next, other: again}
		}
		return instruction{op: fork, next: again, other: next}
	}
	least, start := c.count(p.Min), next
	switch {
	case p.Max == nil:
		loop := c.emit(instruction{})
		body := c.compile(p.Parts[0], loop)
		c.code[loop] = choice(body)
		start = c.emit(choice(body)) // apart from the loop's, so that a first round may match nothing
	case c.count(p.Max) < least:
		c.err = errors.New("the upper bound of a quantifier is less than its lower bound")
	default:
		for i := least; i < c.count(p.Max) && c.err == nil; i++ {
			start = c.emit(choice(c.compile(p.Parts[0], start)))
		}
	}
	for i := int64(0); i < least && c.err == nil; i++ {
		start = c.compile(p.Parts[0], start)
	}
	return start
}

// Match is a run of rows, with the variable that each of them matched.
type Match struct {
	Start     int
	Variables []int
}

// FindAll returns the matches in order. It prefers the longest if asked to, and else the first by the pattern's
// own order. With overlap, the next match may begin one row after the start of the last.
func (p *Program) FindAll(rows int, meets func(row, variable int) bool, longest, overlap bool) []Match {
	m := matcher{Program: p, rows: rows, meets: meets, longest: longest, seen: make([]int, len(p.code))}
	var matches []Match
	for start := 0; start < rows; start++ {
		if variables, found := m.matchAt(start); found {
			matches = append(matches, Match{start, variables})
			if !overlap {
				start += max(len(variables)-1, 0)
			}
		}
	}
	return matches
}

// matcher runs all the ways to match side by side, in order of preference.
type matcher struct {
	*Program
	rows    int
	meets   func(row, variable int) bool
	longest bool
	seen    []int // for each instruction, the round in which a thread last reached it
	round   int
}

type thread struct {
	at   int
	path *step
}

type step struct {
	variable int
	before   *step
}

func (m *matcher) matchAt(start int) (variables []int, found bool) {
	var best *step
	m.round++
	for row, threads := start, m.follow(nil, thread{at: m.entry}, start); len(threads) > 0; row++ {
		var advanced []thread
		m.round++
		for _, t := range threads {
			if i := m.code[t.at]; i.op == accept {
				best, found = t.path, true
				if !m.longest {
					break
				}
			} else if row < m.rows && m.meets(row, i.variable) {
				advanced = m.follow(advanced, thread{i.next, &step{i.variable, t.path}}, row+1)
			}
		}
		threads = advanced
	}
	for ; best != nil; best = best.before {
		variables = append(variables, best.variable)
	}
	slices.Reverse(variables)
	return variables, found
}

// follow adds the threads that t leads to without consuming a row.
func (m *matcher) follow(threads []thread, t thread, row int) []thread {
	if m.seen[t.at] == m.round {
		return threads
	}
	m.seen[t.at] = m.round
	switch i := m.code[t.at]; {
	case i.op == consume || i.op == accept:
		return append(threads, t)
	case i.op == fork:
		return m.follow(m.follow(threads, thread{i.next, t.path}, row), thread{i.other, t.path}, row)
	case i.op == atStart && row == 0, i.op == atEnd && row == m.rows:
		return m.follow(threads, thread{i.next, t.path}, row)
	}
	return threads
}
