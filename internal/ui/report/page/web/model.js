// The page of one model.
import { calendarView, runsView, tallies } from "./calendar.js";
import { codeView, findingView, sqlView } from "./code.js";
import { h } from "./dom.js";
import { graphView, modelBox } from "./graph.js";
import { columnsView } from "./lineage.js";
import { badge, card, counted, disclosure, gaps, prose, remark, switcher } from "./parts.js";
import { data, modelLink, readers } from "./project.js";
import { driftView, snapshotsView } from "./schemas.js";

/** @param {number} index */
export function modelPage(index) {
  const model = data.models[index];
  const snapshots = data.snapshots.filter((snapshot) => snapshot.table === model.id);
  const columns = columnsView(index);
  return [
    h("p", { class: "eyebrow" }, model.id),
    h("h1", {}, model.name, " ", badge(`kind ${model.kind}`, model.kind), model.disabled && badge("", "disabled"), model.tags.map((tag) => badge("", tag))),
    model.description && h("p", { class: "description" }, model.description),
    h("dl", { class: "facts" }, model.facts.map((fact) => h("div", {}, h("dt", {}, fact.label), h("dd", {}, fact.text)))),
    gaps(model.gaps, "warehouse", "partitions", "schemas"),
    model.near.nodes.length > 1 && card("Dependencies", graphView(model.near, modelBox, index), neighboursLeftOut(index)),
    model.calendar && card(["Partitions ", tallies(model.calendar)], calendarView(model.calendar, 14),
      !model.calendar.tracked && model.kind !== "source" && remark(prose("Only a table with `strategy: window` has a ledger that tells which are stale."))),
    model.runs && card("Bytes read, against a rebuild", runsView(model.runs), remark(`The bytes that its latest runs processed${data.remark}.`)),
    sqlCard(model),
    columns && card("Columns and lineage", columns),
    model.drift.length > 0 && card("Schema changes", model.drift.map(driftView)),
    snapshots.length > 0 && card("Snapshots", snapshotsView(snapshots)),
  ];
}

/** @param {number} index */
function neighboursLeftOut(index) {
  const { near, reads } = data.models[index];
  /** @param {string} title @param {number[]} list */
  const links = (title, list) => list.length > 0 && [h("h3", {}, title), h("p", { class: "links" }, list.map((i) => modelLink(data.models[i])))];
  return !!near.omitted && disclosure(`All neighbours (${counted(near.omitted, "model")} not drawn)`, () => [links("Reads", reads), links("Read by", readers[index])]);
}

/** @param {Model} model */
function sqlCard(model) {
  const findings = model.findings.map((i) => data.findings[i]);
  const source = () => model.listings.map(({ file, first, last }, i) => {
    // Where two listings overlap, a finding goes in the first.
    const here = findings.filter((f) => model.listings.findIndex((l) => l.file === f.file && l.first <= f.line && f.line <= l.last) === i);
    return [h("p", { class: "path" }, data.files[file].path), codeView(data.files[file].lines.slice(first - 1, last), first, here)];
  });
  const choices = model.compiled.map(({ label, text }) => ({ label, show: () => /** @type {Content} */ (sqlView(text)) }));
  // The JavaScript that makes a model says less than its SQL, unless it has the findings.
  const place = model.path?.endsWith(".sqlx") || findings.length > 0 ? 0 : choices.length;
  if (model.listings.length > 0) choices.splice(place, 0, { label: "Source", show: source });
  return choices.length > 0 && card(model.compiled.length > 0 ? "SQL" : "Definition",
    model.untyped && model.compiled.length > 0 && h("p", { class: "gap" }, `Not all of this SQL has types: ${model.untyped}`),
    findings.filter((f) => f.file < 0).map((f) => findingView(f)), switcher(choices));
}
