// The pages that are about the whole project.
import { calendarView, runsView, tallies, tally } from "./calendar.js";
import { findingView } from "./code.js";
import { h } from "./dom.js";
import { folderBox, graphView, modelBox } from "./graph.js";
import { card, counted, disclosure, figure, gaps, paged, remark, switcher, tiles } from "./parts.js";
import { address, allGaps, data, modelLink } from "./project.js";
import { differs, driftView, snapshotsView } from "./schemas.js";

/** @param {Model} model */
function behind(model) {
  return tally(model.calendar, "s") + tally(model.calendar, "m");
}

/** A figure that nothing was measured for is a dash, not a zero. */
function headlines() {
  /** @param {string} label @param {string} view @param {string} tone @param {number} n @param {boolean} known */
  const tile = (label, view, tone, n, known) => ({ label, href: address(view), text: known ? figure(n) : "–", tone: n > 0 ? tone : "" });
  const where = data.gaps.some((gap) => gap.topic === "types") ? ", as far as is known" : "";
  /** @param {string} severity */
  const found = (severity) => tile(`${severity}s${where}`, "findings", severity, data.findings.filter((f) => f.severity === severity).length, true);
  const { models } = data;
  return tiles([
    { label: "models and sources", text: figure(models.length) },
    found("error"), found("warning"),
    tile("partitions behind", "partitions", "warning", models.reduce((sum, m) => sum + behind(m), 0), models.some((m) => m.calendar?.tracked)),
    tile("schemas out of step", "schemas", "warning", models.filter(differs).length, models.some((m) => m.drift.length > 0)),
  ]);
}

export function graphPage() {
  const { folders, graph } = data;
  const whole = { label: `All ${counted(graph.nodes.length, "model")}`, show: () => graphView(graph, modelBox) };
  const choices = folders ? [{ label: "By folder", show: () => graphView(folders.graph, (i) => folderBox(folders, i)) }, whole] : [whole];
  return [
    h("h1", {}, "Overview"), headlines(), gaps(allGaps, "warehouse", "types"),
    card("Dependencies", graph.nodes.length > 0 ? switcher(choices) : remark("The project has no actions yet. They are defined by the files in definitions/.")),
    calendars().filter(({ calendar }) => calendar.tracked).slice(0, 3).map(calendarCard),
  ];
}

/** @param {Folders} folders @param {number} index */
export function folderPage(folders, index) {
  const inside = folders.inside[index];
  return [
    h("p", { class: "eyebrow" }, "folder"), h("h1", {}, folders.names[index]),
    card(counted(inside.nodes.length, "model"), graphView(inside, modelBox), remark("A model's own page also has its neighbours in other folders.")),
  ];
}

export function findingsPage() {
  /** @param {Finding} f */
  const place = (f) => {
    const text = f.file >= 0 && `${data.files[f.file].path}:${f.line}`;
    return h("p", { class: "path" }, f.model >= 0 && [modelLink(data.models[f.model], "finding", String(data.findings.indexOf(f))), " "], text);
  };
  const groups = ["error", "warning", "hint"].map((severity) => {
    const list = data.findings.filter((f) => f.severity === severity);
    return list.length > 0 && card(counted(list.length, severity), paged(list, 50, (f) => findingView(f, place(f))));
  });
  const untyped = data.models.filter((model) => model.untyped);
  return [
    h("h1", {}, "Findings"), gaps(data.gaps, "types"), data.findings.length === 0 && remark(untyped.length > 0 ? "Nothing was found in what could be checked." : "The check found nothing."), groups,
    untyped.length > 0 && card("Without types", paged(untyped, 20, (model) => h("p", {}, modelLink(model), h("br"), h("span", { class: "remark" }, model.untyped)))),
  ];
}

/** The partitioned tables, those that are furthest behind first. */
function calendars() {
  const tables = data.models.flatMap((model) => (model.calendar ? [{ model, calendar: model.calendar, behind: behind(model) }] : []));
  return tables.sort((a, b) => b.behind - a.behind || Number(b.calendar.tracked) - Number(a.calendar.tracked));
}

/** @param {{model: Model, calendar: Calendar}} table */
function calendarCard({ model, calendar }) {
  return card([modelLink(model), " ", tallies(calendar)], calendarView(calendar, 6));
}

export function partitionsPage() {
  return [h("h1", {}, "Partitions"), gaps(allGaps, "warehouse", "partitions"), paged(calendars(), 20, calendarCard)];
}

export function runsPage() {
  const tables = data.models.flatMap((model) => (model.runs ? [{ model, runs: model.runs }] : []));
  return [
    h("h1", {}, "Bytes read, against a rebuild"), gaps(data.gaps, "warehouse", "runs"),
    tables.length > 0 && remark(`The bytes that the latest runs of each window table processed${data.remark}.`),
    paged(tables, 20, ({ model, runs }) => card(modelLink(model), runsView(runs))),
  ];
}

export function schemasPage() {
  const compared = data.models.filter((model) => model.drift.length > 0);
  const inStep = compared.filter((model) => !differs(model));
  return [
    h("h1", {}, "Schema changes and snapshots"), gaps(allGaps, "warehouse", "schemas"),
    paged(compared.filter(differs), 50, (model) => card(modelLink(model), model.drift.map(driftView))),
    data.warehouse && [
      card("In step", inStep.length > 0
        ? disclosure(`${counted(inStep.length, "table")} with the columns of what fills ${inStep.length > 1 ? "them" : "it"}`, () => h("p", { class: "links" }, inStep.map((m) => modelLink(m))))
        : remark("None. Incremental tables, window tables and archives are compared once they are built.")),
      card("Snapshots", data.snapshots.length > 0 ? snapshotsView(data.snapshots) : remark("None is listed. Tidemark takes one before it changes the schema of a table.")),
    ],
  ];
}
