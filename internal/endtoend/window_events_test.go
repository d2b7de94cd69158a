package endtoend

import (
	"fmt"
	"strings"

	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/settings"
)

// themes groups what can happen between two runs. A history keeps mostly to one, since a fault
// often needs several events of a kind, and a change of the model would hide it by a rebuild.
func (h *history) themes() [][]func() {
	return [][]func(){
		{h.changeRows, h.changeRows, h.changeRows, h.writeFromOutside, h.loseATable, h.rewriteQuery, h.rewriteView},
		{h.alterSource, h.alterSource, h.alterSource, h.changeKeyCase, h.changeRows},
		{h.editPreOperations, h.editPreOperations, h.editPostOperations},
		{h.editExpiry, h.editExpiry, h.editExpiry, h.setExpiryByHand, h.expireSource, h.letTimePass},
		{h.editColumns, h.editColumns, h.alterByHand, h.goBack, h.changeSettings, h.repartitionTable},
	}
}

func (h *history) changeRows() { h.do(h.change()) }

func (h *history) alterSource() { h.do(h.alteration()) }

func (h *history) letTimePass() { h.wait(1 + h.IntN(60)) }

func (h *history) loseATable() {
	h.do("DROP TABLE IF EXISTS " +
		pick(h.Rand, "tidemark.ledger__mart__first", "tidemark.ledger__mart__second", "mart.first"))
}

func (h *history) writeFromOutside() {
	h.try(strings.ReplaceAll(pick(h.Rand,
		"DELETE SELF WHERE p = (SELECT MIN(p) FROM SELF)",
		"UPDATE SELF SET n = -1 WHERE p = (SELECT MAX(p) FROM SELF)",
		"INSERT SELF (p, k, n) SELECT MAX(p), 7, 7 FROM SELF",
		"INSERT SELF (k) VALUES (7)",
		"TRUNCATE TABLE SELF",
	), "SELF", pick(h.Rand, h.tables...).Target.Short()))
}

func (h *history) alterByHand() {
	const alter = "ALTER TABLE mart.first "
	h.try(pick(h.Rand,
		swapColumns("mart.first", "k", "n"),
		alter+"ADD COLUMN mine STRING",
		alter+"DROP COLUMN k",
		alter+"DROP COLUMN n; "+alter+"ADD COLUMN n INT64",
		alter+"RENAME COLUMN k TO K2",
		alter+"ALTER COLUMN n SET DATA TYPE "+pick(h.Rand, "NUMERIC", "FLOAT64"),
	))
}

// goBack restores a snapshot. The first is taken by hand, since few runs take one.
func (h *history) goBack() {
	if !h.restore("first") {
		h.try("CREATE SNAPSHOT TABLE tidemark.by_hand CLONE mart.first")
	} else if model.LayoutChange(h.contents("mart.first").table, h.tables[0].Table) != "" { // only this mends it
		h.expectWhole(h.run(h.workshop, plan.Options{FullRefresh: true}))
	}
}

func (h *history) someDays() string { return pick(h.Rand, "NULL", "3", "6.5", "9", "30") }

func (h *history) setExpiryByHand() { h.try(expiry("mart.first", h.someDays())) }

func (h *history) expireSource() {
	f := h.feeds[h.feed()]
	if f.sharded() { // other events count on its first shard
		h.changeRows()
		return
	}
	h.do(pick(h.Rand, f.expiry(h.someDays()), f.retention(h.IntN(spanHours/2))))
}

func (h *history) changeSettings() {
	h.settings.Window = pick(h.Rand, nil, &settings.Window{}, &settings.Window{Batch: someBatch(h.Rand)})
	h.note("the settings are %+v", h.settings.Window)
}

// edited makes the draft the model.
func (h *history) edited() {
	h.tables[0] = h.draft.action()
	table := h.tables[0].Table
	h.note("first, by %s, expiring by %q after %d days:\n%s;\n%s;\n%s",
		table.PartitionBy, h.draft.expiresBy, h.draft.days, table.Full.Pre, table.Full.Query, table.Full.Post)
}

func (h *history) rewriteQuery() {
	h.draft.body = h.as(h.draft.body.kind, h.relation(1+h.IntN(2)))
	h.do(h.createViews())
	h.edited()
}

func (h *history) rewriteView() {
	if len(h.views) > 0 {
		h.views[0] = fmt.Sprintf("SELECT p, k, n + 1 AS n FROM (%s)", h.views[0])
	}
	h.do(h.createViews())
}

// changeKeyCase edits only the case of a key of JSON that is spelled like a keyword.
func (h *history) changeKeyCase() {
	flip := strings.NewReplacer("j.from", "j.From", "j.From", "j.from").Replace
	for i, view := range h.views {
		h.views[i] = flip(view)
	}
	h.draft.body.sql = flip(h.draft.body.sql)
	h.do(h.createViews())
	h.edited()
}

// editPreOperations also runs them, as their faults show only at the next change of a source.
func (h *history) editPreOperations() {
	h.draft.prelude = h.prelude(h.draft.body.kind)
	h.edited()
	h.runCleanly()
	h.do(h.feeds[0].insert(h.Rand, randomHours(h.Rand, 4)))
	if h.IntN(3) == 0 {
		h.do("UPDATE raw.dim SET n = n + 1 WHERE k = 1")
	}
}

func (h *history) editPostOperations() {
	h.draft.post = h.postOperation()
	h.edited()
}

func (h *history) editColumns() {
	h.draft.columns = h.columns()
	h.edited()
}

func (h *history) editExpiry() {
	if h.draft.body.kind == "INT64" {
		return
	}
	if h.draft.days = pick(h.Rand, 3, 6, 9, 60); h.draft.expiresBy == "" || h.IntN(2) == 0 {
		h.draft.expiresBy = pick(h.Rand, "", "config", "number", "expression", "post-operation")
	}
	h.edited()
}

// repartitionTable needs a full refresh. That drops the table, so a fault may leave it neither old nor new.
func (h *history) repartitionTable() {
	h.draft.partitionBy = h.partitionBy(h.draft.body.kind)
	h.edited()
	h.expectWhole(h.run(h.workshop, plan.Options{FullRefresh: true}))
}
