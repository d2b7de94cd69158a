package googlesql

import (
	"slices"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// Parse splits a script into its steps, and checks what needs no catalog.
func Parse(script string) ([]sqltree.Step, error) {
	return withEngine(func() []sqltree.Step {
		p, statements := parseScript(sqltree.Fragment{Text: script})
		return p.steps(statements, true)
	})
}

// scriptParser converts the syntax tree of a script.
type scriptParser struct {
	*source
	variables []string // in scope
	labels    []string
	inLoop    bool
	inHandler bool
}

func parseScript(script sqltree.Fragment) (scriptParser, *gs.ASTStatementList) {
	text := newSource(script, quoteTableNames(checkLimits(script)))
	output, err := gs.ParseScript(text.edited, parserOptions(), &gs.ErrorMessageOptions{
		Mode: gs.ErrorMessageModeErrorMessageOneLine, Stability: gs.ErrorMessageStabilityProduction,
		InputOriginalStartLine: 1, InputOriginalStartColumn: 1,
	})
	if err != nil {
		panic(text.failure(err))
	}
	return scriptParser{source: text}, must(must(output.Script()).StatementListNode())
}

// children lists the children of a node that are of one type.
func children[T gs.ASTNode](parent gs.ASTNode) []T {
	var found []T
	for i := range must(parent.NumChildren()) {
		if child, ok := must(parent.Child(i)).(T); ok {
			found = append(found, child)
		}
	}
	return found
}

func identifier(id *gs.ASTIdentifier) string { return must(id.GetAsString()) }

func variableName(id *gs.ASTIdentifier) string { return strings.ToLower(identifier(id)) }

func variableNames(list *gs.ASTIdentifierList) []string {
	return mapped(children[*gs.ASTIdentifier](list), variableName)
}

func pathOf(path *gs.ASTPathExpression) []string { return must(path.ToIdentifierVector()) }

// steps converts a list of statements. p is a copy, so what they declare ends with them.
func (p scriptParser) steps(list *gs.ASTStatementList, mayDeclare bool) []sqltree.Step {
	if list == nil {
		return nil
	}
	return mapped(children[gs.ASTNode](list), func(node gs.ASTNode) sqltree.Step {
		step := p.step(node)
		switch step := step.(type) {
		case *sqltree.Declare:
			if !mayDeclare {
				panic(invalid(step.Offset, "Variable declarations are allowed only at the start of a block or script"))
			}
			p.declare(step.Offset, step.Names...)
		case *sqltree.Set:
			mayDeclare = mayDeclare && step.Names[0] == "@@location" // which has to come first
		default:
			mayDeclare = false
		}
		return step
	})
}

func (p *scriptParser) declare(offset int, names ...string) {
	for _, name := range names {
		if slices.Contains(p.variables, name) {
			panic(invalid(offset, "Variable '%s' redeclaration", name))
		}
		p.variables = append(slices.Clip(p.variables), name)
	}
}

func (p scriptParser) step(node gs.ASTNode) sqltree.Step {
	at := sqltree.Scripted{Fragment: p.fragment(node)}
	switch n := node.(type) {
	case *gs.ASTVariableDeclaration:
		return &sqltree.Declare{
			Scripted: at, Names: variableNames(must(n.VariableList())), Type: p.fragment(must(n.Type())), Default: p.fragment(must(n.DefaultValue())),
		}
	case *gs.ASTSingleAssignment:
		return &sqltree.Set{Scripted: at, Names: []string{variableName(must(n.Variable()))}, Value: p.fragment(must(n.Expression()))}
	case *gs.ASTAssignmentFromStruct:
		return &sqltree.Set{Scripted: at, Names: variableNames(must(n.Variables())), Unpack: true, Value: p.fragment(must(n.StructExpression()))}
	case *gs.ASTSystemVariableAssignment:
		name := systemVariable(pathOf(must(must(n.SystemVariable()).Path())))
		return &sqltree.Set{Scripted: at, Names: []string{name}, Value: p.fragment(must(n.Expression()))}
	case *gs.ASTBeginStatement:
		return &sqltree.Transaction{Scripted: at, Action: sqltree.Begin}
	case *gs.ASTCommitStatement:
		return &sqltree.Transaction{Scripted: at, Action: sqltree.Commit}
	case *gs.ASTRollbackStatement:
		return &sqltree.Transaction{Scripted: at, Action: sqltree.Rollback}
	case *gs.ASTRaiseStatement:
		raise := &sqltree.Raise{Scripted: at, Message: p.fragment(must(n.Message()))}
		if !raise.Message.Given() && !p.inHandler {
			panic(invalid(at.Offset, "Cannot re-raise an existing exception outside of an exception handler"))
		}
		return raise
	case *gs.ASTAssertStatement:
		assert := &sqltree.Assert{Scripted: at, Condition: p.fragment(must(n.Expr()))}
		if description := must(n.Description()); description != nil {
			assert.Description = must(description.StringValue())
		}
		return assert
	case *gs.ASTExecuteImmediateStatement:
		return p.executeImmediate(n, at)
	case *gs.ASTCallStatement:
		args := mapped(children[*gs.ASTTVFArgument](n), func(arg *gs.ASTTVFArgument) sqltree.Fragment { return p.fragment(arg) })
		return &sqltree.CallProcedure{Scripted: at, Path: pathOf(must(n.ProcedureName())), Args: args}
	}
	if step := p.controlFlow(node, at); step != nil {
		return step
	}
	effect, target := effectOf(node)
	sql := &sqltree.SQL{Scripted: at, Effect: effect, Target: target}
	if effect == sqltree.Defines {
		_, object := heading(sqltext.Code(at.Text))
		sql.OnDataset = object == string(sqltree.SchemaObject)
	}
	return sql
}

func systemVariable(path []string) string { return "@@" + strings.ToLower(strings.Join(path, ".")) }

func (p scriptParser) controlFlow(node gs.ASTNode, at sqltree.Scripted) sqltree.Step {
	switch n := node.(type) {
	case *gs.ASTBeginEndBlock:
		block := &sqltree.Block{Scripted: at, Label: p.enter(must(n.Label()))}
		block.Body = p.steps(must(n.StatementListNode()), true)
		if handlers := must(n.HandlerList()); handlers != nil {
			p.inHandler = true
			block.HasHandler, block.Handler = true, p.steps(must(must(handlers.ExceptionHandlerList(0)).StatementList()), false)
		}
		return block
	case *gs.ASTIfStatement:
		arms := []sqltree.Arm{p.arm(must(n.Condition()), must(n.ThenList()))}
		if more := must(n.ElseifClauses()); more != nil {
			for _, clause := range children[*gs.ASTElseifClause](more) {
				arms = append(arms, p.arm(must(clause.Condition()), must(clause.Body())))
			}
		}
		return &sqltree.If{Scripted: at, Arms: arms, Else: p.steps(must(n.ElseList()), false)}
	case *gs.ASTCaseStatement:
		arms := mapped(children[*gs.ASTWhenThenClause](must(n.WhenThenClauses())), func(clause *gs.ASTWhenThenClause) sqltree.Arm {
			return p.arm(must(clause.Condition()), must(clause.Body()))
		})
		return &sqltree.If{Scripted: at, Subject: p.fragment(must(n.Expression())), Arms: arms, Else: p.steps(must(n.ElseList()), false)}
	case *gs.ASTWhileStatement:
		label, body := p.loop(n.ASTLoopStatement)
		return &sqltree.Loop{Scripted: at, Label: label, While: p.fragment(must(n.Condition())), Body: body}
	case *gs.ASTRepeatStatement:
		label, body := p.loop(n.ASTLoopStatement)
		return &sqltree.Loop{Scripted: at, Label: label, Until: p.fragment(must(must(n.UntilClause()).Condition())), Body: body}
	case *gs.ASTForInStatement:
		variable := variableName(must(n.Variable()))
		p.declare(at.Offset, variable)
		label, body := p.loop(n.ASTLoopStatement)
		return &sqltree.For{Scripted: at, Label: label, Variable: variable, Query: p.fragment(must(n.Query())), Body: body}
	case *gs.ASTBreakStatement:
		return p.jump(sqltree.Break, must(n.Label()), at)
	case *gs.ASTContinueStatement:
		return p.jump(sqltree.Continue, must(n.Label()), at)
	case *gs.ASTReturnStatement:
		return &sqltree.Jump{Scripted: at, Kind: sqltree.Return}
	}
	return nil
}

func (p scriptParser) arm(condition gs.ASTNode, body *gs.ASTStatementList) sqltree.Arm {
	return sqltree.Arm{Condition: p.fragment(condition), Body: p.steps(body, false)}
}

// enter brings a label, if there is one, into scope.
func (p *scriptParser) enter(label *gs.ASTLabel) string {
	if label == nil {
		return ""
	}
	name := variableName(must(label.Name()))
	p.labels = append(slices.Clip(p.labels), name)
	return name
}

func (p scriptParser) loop(n *gs.ASTLoopStatement) (label string, body []sqltree.Step) {
	label, p.inLoop = p.enter(must(n.Label())), true
	return label, p.steps(must(n.Body()), false)
}

func (p scriptParser) jump(kind sqltree.JumpKind, label *gs.ASTLabel, at sqltree.Scripted) sqltree.Step {
	jump := &sqltree.Jump{Scripted: at, Kind: kind}
	if label != nil {
		jump.Label = variableName(must(label.Name()))
		if !slices.Contains(p.labels, jump.Label) {
			panic(invalid(at.Offset, "Cannot jump to %s: no enclosing block or loop has that label", jump.Label))
		}
	} else if !p.inLoop {
		panic(invalid(at.Offset, "%s is only allowed inside a loop body", strings.ToUpper(at.Text)))
	}
	return jump
}

func (p scriptParser) executeImmediate(n *gs.ASTExecuteImmediateStatement, at sqltree.Scripted) sqltree.Step {
	step := &sqltree.ExecuteImmediate{Scripted: at, SQL: p.fragment(must(n.Sql()))}
	if into := must(n.IntoClause()); into != nil {
		step.Into = variableNames(must(into.Identifiers()))
	}
	if using := must(n.UsingClause()); using != nil {
		step.Using = mapped(children[*gs.ASTExecuteUsingArgument](using), func(arg *gs.ASTExecuteUsingArgument) sqltree.Argument {
			argument := sqltree.Argument{Value: p.fragment(must(arg.Expression()))}
			if alias := must(arg.Alias()); alias != nil {
				argument.Name = variableName(must(alias.Identifier()))
			}
			return argument
		})
	}
	return step
}

func effectOf(node gs.ASTNode) (sqltree.Effect, []string) {
	effect := sqltree.Defines
	switch n := node.(type) {
	case *gs.ASTQueryStatement:
		return sqltree.Reads, nil
	case *gs.ASTHintedStatement:
		return effectOf(must(n.Statement()))
	case *gs.ASTInsertStatement:
		effect = sqltree.Appends
	case *gs.ASTUpdateStatement, *gs.ASTDeleteStatement, *gs.ASTTruncateStatement:
		effect = sqltree.Mutates
	case *gs.ASTMergeStatement:
		effect = sqltree.Appends
		for _, clause := range children[*gs.ASTMergeWhenClause](must(n.WhenClauses())) {
			if must(must(clause.Action()).ActionType()) != gs.ASTMergeActionEnums_ActionTypeInsert {
				effect = sqltree.Mutates
			}
		}
	case *gs.ASTCreateFunctionStatement:
		return effect, pathOf(must(n.GetDdlTarget()))
	case *gs.ASTCreateTableFunctionStatement:
		return effect, pathOf(must(n.GetDdlTarget()))
	}
	if paths := children[*gs.ASTPathExpression](node); len(paths) > 0 {
		return effect, pathOf(paths[0])
	}
	return effect, nil
}
