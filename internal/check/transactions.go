package check

import "tidemark/internal/sql/sqltree"

// standing is what is known of transactions at one point of a script.
type standing struct {
	begun   *sqltree.Transaction // the one that is open
	unknown bool                 // it depends on the path taken, or on SQL that cannot be seen
	stopped bool                 // no path leads here
}

func (a standing) closed() bool { return a == standing{} }

func (a standing) or(b standing) standing {
	switch {
	case a.stopped:
		return b
	case b.stopped || a == b:
		return a
	}
	return standing{unknown: true}
}

// transactions follows BEGIN TRANSACTION, COMMIT and ROLLBACK through a script.
type transactions struct {
	before map[sqltree.Step]standing
	end    standing
}

func followTransactions(steps []sqltree.Step) transactions {
	t := transactions{before: map[sqltree.Step]standing{}}
	t.end = t.follow(steps, standing{})
	return t
}

func (t transactions) follow(steps []sqltree.Step, now standing) standing {
	for _, step := range steps {
		t.before[step] = now
		if !now.stopped {
			now = t.after(step, now)
		}
	}
	return now
}

func (t transactions) after(step sqltree.Step, now standing) standing {
	switch s := step.(type) {
	case *sqltree.Transaction:
		if s.Action == sqltree.Begin {
			return standing{begun: s}
		}
		return standing{}
	case *sqltree.ExecuteImmediate, *sqltree.CallProcedure:
		return standing{unknown: true}
	case *sqltree.Raise:
		return standing{stopped: true}
	case *sqltree.Jump:
		return standing{stopped: s.Kind == sqltree.Return, unknown: !now.closed()}
	case *sqltree.Block:
		after := t.follow(s.Body, now)
		if s.HasHandler {
			if handled := t.follow(s.Handler, standing{unknown: true}); !handled.unknown && after.begun == nil {
				after = after.or(handled)
			}
		}
		return after
	case *sqltree.If:
		after := standing{stopped: true}
		for _, body := range sqltree.Bodies(s) {
			after = after.or(t.follow(body, now))
		}
		return after
	}
	for _, body := range sqltree.Bodies(step) { // a loop
		now = now.or(t.follow(body, now))
	}
	return now
}
