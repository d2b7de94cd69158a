// A model's columns: what each is made from, and what is made from it.
import { h } from "./dom.js";
import { badge, disclosure, paged, remark, table } from "./parts.js";
import { address, data, readers } from "./project.js";

/** Whether one path is the other, or lies in it. @param {string} inner @param {string} outer */
function within(inner, outer) {
  return `${inner}.`.toLowerCase().startsWith(`${outer}.`.toLowerCase());
}

/** @param {Input} input */
function columnOf({ model, path }) {
  return data.models[model].columns.find((column) => column.path.toLowerCase() === path.toLowerCase());
}

/** By a model's number and a column's name, the columns that are made from it or its fields. @type {Map<string, {reader: Input, path: string}[]>} */
const consumers = new Map();

/** @param {Input} input */
function consumersOf({ model, path }) {
  /** @param {string} inner */
  const key = (inner) => `${model} ${inner.split(".")[0].toLowerCase()}`;
  if (!consumers.has(key(""))) { // the model's readers have not been gone through
    consumers.set(key(""), []);
    for (const reader of readers[model]) {
      for (const column of data.models[reader].columns) {
        for (const input of column.from?.filter((i) => i.model === model) ?? []) {
          const list = consumers.get(key(input.path)) ?? [];
          list.push({ reader: { model: reader, path: column.path, use: input.use }, path: input.path });
          consumers.set(key(input.path), list);
        }
      }
    }
  }
  return consumers.get(key(path)) ?? [];
}

/** The columns of other models that are made from one. @param {Input} source */
function uses(source) {
  /** @type {Input[]} */
  const found = [];
  for (const { reader, path } of consumersOf(source)) {
    if (!within(path, source.path) && (reader.use === "copied" || !within(source.path, path))) continue;
    // Of a STRUCT and its fields, one is enough: the whole if that was copied, and otherwise the field.
    const last = found.at(-1);
    if (last?.model === reader.model && within(reader.path, last.path)) {
      if (last.use === "copied") continue;
      found.pop();
    }
    found.push(reader);
  }
  return found;
}

/** @param {Input} input */
function inputs(input) {
  return columnOf(input)?.from ?? [];
}

/** A list of columns, each of which opens to the next step. @param {Input[]} list @param {(input: Input) => Input[]} next @returns {Content} */
function trail(list, next) {
  return paged(list, 4, (input) => {
    const model = data.models[input.model];
    const unknown = next === inputs && (columnOf(input)?.unknown ?? (!columnOf(input) && model.kind !== "source" && model.untyped));
    const label = [
      h("a", { href: address("model", model.id, "column", input.path) }, h("span", {}, `${model.name}.`), input.path),
      input.use !== "copied" && [" ", h("small", {}, input.use)], unknown && [" ", badge("unknown", "beyond: unknown")],
    ];
    const further = next(input);
    return further.length > 0 ? disclosure(label, () => trail(further, next)) : h("div", { class: "leaf" }, label);
  });
}

/** @param {number} index */
export function columnsView(index) {
  const model = data.models[index];
  if (model.columns.length === 0) return model.untyped && remark(badge("unknown", "unknown"), " ", model.untyped);
  const derived = model.kind !== "source" && model.kind !== "archive";
  const opaque = readers[index].map((i) => data.models[i]).filter((m) => m.untyped || m.columns.some((c) => c.unknown));
  const view = table(["column", "type", ...(derived ? ["made from"] : []), "goes into"], model.columns.map((column) => {
    const parts = column.path.split(".");
    const name = h("div", { "data-place": `column/${column.path}` },
      h("code", {}, h("span", { class: "dim" }, parts.slice(0, -1).map((part) => `${part}.`)), parts.at(-1)),
      column.description && h("p", { class: "dim" }, column.description));
    const origin = [
      trail(column.from ?? [], inputs),
      column.unknown ? h("div", {}, badge("unknown", "unknown"), " ", column.unknown) : !column.from && h("span", { class: "dim leaf", title: "A constant, or a count of rows" }, "no column"),
    ];
    return [name, h("code", { class: "type" }, column.type), ...(derived ? [origin] : []), trail(uses({ model: index, path: column.path, use: "" }), uses)];
  }), "columns stacking");
  return [view, remark(
    derived && "Lineage is that of the full build. ", "A column that only filters or joins rows goes into nothing. ",
    opaque.length > 0 && [badge("unknown", "unknown"), ` What goes into ${opaque.length > 3 ? `${opaque.length} of its readers` : opaque.map((m) => m.name).join(", ")} is not fully known.`])];
}
