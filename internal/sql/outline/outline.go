// Package outline reads the structure of a script: its statements, blocks, branches and loops. It leaves the SQL
// inside them as text, so it needs no analyzer.
//
// It accepts any text and never judges it: that is for Google's parser, or for the warehouse. What is not a
// statement of the scripting language becomes a sqltree.SQL step, and what is left open ends with the text.
package outline

import (
	"slices"
	"strings"

	"tidemark/internal/sql/sqltree"
)

// Script is the structure of a script.
type Script struct {
	Steps []sqltree.Step
	// Open lists the steps that the text does not end, innermost first, as pre-operations may.
	Open []Open
}

// Open is a step without its end.
type Open struct {
	Step sqltree.Step
	End  string // a statement that would end it
}

// Parse reads a script.
func Parse(text string) Script { return ParseFragment(sqltree.Fragment{Text: text}) }

// ParseFragment reads a script that stands inside another, such as the body of a procedure.
func ParseFragment(script sqltree.Fragment) Script {
	p := &parser{rest: tokenize(script)}
	steps := p.steps()
	return Script{steps, p.open}
}

type parser struct {
	rest run
	open []Open
}

// steps reads statements up to one of some keywords.
func (p *parser) steps(until ...string) (steps []sqltree.Step) {
	for !p.rest.empty() && (!p.rest.starts(until...) || p.labelled()) {
		if !p.rest.accept(";") {
			steps = append(steps, p.step())
		}
	}
	return steps
}

func (p *parser) labelled() bool {
	return p.rest.at(0).Name() != "" && p.rest.at(1).Is(":") &&
		p.rest.skip(2).starts("BEGIN", "LOOP", "WHILE", "REPEAT", "FOR")
}

func (p *parser) step() sqltree.Step {
	start, label := p.rest, ""
	if p.labelled() {
		label, p.rest = lowerName(p.rest.at(0)), p.rest.skip(2)
	}
	step, at, end := p.compound(label)
	if step == nil {
		p.rest = start
		return simple(p.statement())
	}
	if p.rest.starts("END") {
		p.statement()
	} else {
		p.open = append(p.open, Open{step, end})
	}
	at.Fragment = start.before(p.rest).fragment()
	return step
}

// statement takes all that is left before the next semicolon.
func (p *parser) statement() run {
	taken := p.rest.statement()
	p.rest = p.rest.skip(taken.len())
	return taken
}

// header takes a keyword, and returns what lies between it and a second one. It takes nothing if that is missing.
func (p *parser) header(last string) (inside run, ok bool) {
	inside, after, ok := p.rest.skip(1).cut(last)
	if ok {
		p.rest = after
	}
	return inside, ok
}

// compound reads a step that holds others, up to its END. It also returns where the step's text is to be kept, and
// how it ends. The step is nil if none starts here.
func (p *parser) compound(label string) (step sqltree.Step, at *sqltree.Scripted, end string) {
	switch first := strings.ToUpper(p.rest.at(0).Text); {
	case first == "BEGIN" && !beginsTransaction(p.rest):
		block := p.block(label)
		return block, &block.Scripted, "END"
	case first == "IF", first == "CASE":
		if branch := p.branch(); branch != nil {
			return branch, &branch.Scripted, "END " + first
		}
	case first == "LOOP", first == "WHILE":
		if loop := p.loop(label); loop != nil {
			return loop, &loop.Scripted, "END " + first
		}
	case first == "REPEAT":
		loop := p.repeat(label)
		return loop, &loop.Scripted, "UNTIL TRUE END REPEAT"
	case first == "FOR":
		if loop := p.forEach(label); loop != nil {
			return loop, &loop.Scripted, "END FOR"
		}
	case first == "CREATE":
		if create := p.procedure(); create != nil {
			return create, &create.Scripted, "END"
		}
	}
	return nil, nil, ""
}

func beginsTransaction(r run) bool {
	return r.len() == 1 || r.skip(1).starts(";", "TRANSACTION", "READ", "ISOLATION") && !r.at(2).Is(":")
}

func (p *parser) block(label string) *sqltree.Block {
	p.rest = p.rest.skip(1)
	block := &sqltree.Block{Label: label, Body: p.steps("EXCEPTION", "END")}
	if block.HasHandler = p.rest.starts("EXCEPTION"); block.HasHandler {
		p.header("THEN")
		block.Handler = p.steps("END")
	}
	return block
}

func (p *parser) branch() *sqltree.If {
	branch, next := &sqltree.If{}, "ELSEIF"
	if p.rest.starts("CASE") {
		subject, _, _ := p.rest.skip(1).cut("WHEN")
		branch.Subject, next, p.rest = subject.expression(), "WHEN", p.rest.skip(1+subject.len())
	}
	for more := true; more; more = p.rest.starts(next) {
		condition, ok := p.header("THEN")
		if !ok {
			break
		}
		arm := sqltree.Arm{Condition: condition.expression(), Body: p.steps(next, "ELSE", "END")}
		branch.Arms = append(branch.Arms, arm)
	}
	if branch.Arms == nil {
		return nil
	}
	p.rest.accept("ELSE")
	branch.Else = p.steps("END")
	return branch
}

func (p *parser) loop(label string) *sqltree.Loop {
	loop := &sqltree.Loop{Label: label}
	if !p.rest.accept("LOOP") {
		condition, ok := p.header("DO")
		if !ok {
			return nil
		}
		loop.While = condition.expression()
	}
	loop.Body = p.steps("END")
	return loop
}

func (p *parser) repeat(label string) *sqltree.Loop {
	p.rest = p.rest.skip(1)
	loop := &sqltree.Loop{Label: label, Body: p.steps("UNTIL", "END")}
	if p.rest.accept("UNTIL") {
		condition, _, _ := p.rest.cut("END")
		loop.Until, p.rest = condition.expression(), p.rest.skip(condition.len())
	}
	return loop
}

func (p *parser) forEach(label string) *sqltree.For {
	heading, ok := p.header("DO")
	if !ok {
		return nil
	}
	query := heading.skip(2)
	for query.parenthesized() {
		query = query.inside()
	}
	return &sqltree.For{Label: label, Variable: lowerName(heading.at(0)), Query: query.fragment(), Body: p.steps("END")}
}

// procedure reads CREATE PROCEDURE as one step, since its body does not run there.
func (p *parser) procedure() *sqltree.SQL {
	create := sqlStatement(p.rest.statement())
	if create.Object != "PROCEDURE" {
		return nil
	}
	name, _, _ := p.rest.cut("(") // which may be BEGIN
	options := p.rest.skip(name.len())
	heading, _, ok := options.cut("BEGIN")
	if !ok {
		return nil
	}
	p.rest = options.skip(heading.len())
	p.block("")
	return create
}

// Closing returns the statements that end what the script leaves open.
func (s Script) Closing() []string {
	ends := make([]string, len(s.Open))
	for i, open := range s.Open {
		ends[i] = open.End
	}
	return ends
}

// IsOpen reports whether the text does not end a step.
func (s Script) IsOpen(step sqltree.Step) bool {
	return slices.ContainsFunc(s.Open, func(open Open) bool { return open.Step == step })
}
