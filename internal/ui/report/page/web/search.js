// The list of models, and the box that narrows it.
import { byId, h } from "./dom.js";
import { counted, figure } from "./parts.js";
import { address, data, worst } from "./project.js";

const listedAtOnce = 100;

/** The models that the search has found, or nothing if the box is empty. @type {Set<number> | undefined} */
let matches;

/** @param {string} text */
function folded(text) {
  return text.normalize("NFKC").toLowerCase();
}

/** Marks, in the graphs below an element, the nodes that the search has found. @param {Element} root */
export function markMatches(root) {
  for (const node of root.querySelectorAll(".node")) {
    const found = node.getAttribute("data-models")?.split(" ").some((i) => matches?.has(Number(i)));
    node.classList.toggle("match", found);
    node.classList.toggle("faded", matches !== undefined && !found);
  }
}

/** Marks in the list the model whose page is open. @param {Model | undefined} model */
export function markCurrent(model) {
  for (const option of byId("results").children) option.classList.toggle("current", model !== undefined && option.getAttribute("title") === model.id);
}

/** @param {(best: number) => void} found is told of the best match */
export function startSearch(found) {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  const entries = data.models.map((model, index) => {
    const about = folded([model.id, model.kind, model.path, model.description, ...model.tags].join("\n"));
    return { model, index, name: folded(model.name), about, columns: model.columns.map((c) => folded(c.path)) };
  });
  const order = new Intl.Collator("en", { numeric: true }).compare;
  entries.sort((a, b) => order(a.model.dataset, b.model.dataset) || order(a.name, b.name));

  /** @type {HTMLAnchorElement[]} */
  let options = [];
  /** @type {{index: number, column: string}[]} */
  let hits = [];
  let active = -1;
  const results = byId("results");
  const listMore = () => {
    for (const { index, column } of hits.slice(options.length, options.length + listedAtOnce)) {
      const { dataset } = data.models[index];
      if (options.length === 0 || dataset !== data.models[hits[options.length - 1].index].dataset) results.append(h("h3", { "aria-hidden": "true" }, dataset));
      options.push(results.appendChild(option(index, column)));
    }
  };
  /** @param {number} next */
  const activate = (next) => {
    if (next >= options.length) listMore();
    options[active]?.setAttribute("aria-selected", "false");
    active = Math.min(next, options.length - 1);
    options[active]?.setAttribute("aria-selected", "true");
    options[active]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  };

  const search = () => {
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    hits = entries.flatMap((entry) => {
      const left = words.filter((word) => !entry.about.includes(word));
      if (!left.every((word) => entry.columns.some((column) => column.includes(word)))) return [];
      const column = left.length > 0 ? entry.model.columns[entry.columns.findIndex((c) => c.includes(left[0]))].path : "";
      const rank = column ? 3 : words.includes(entry.name) ? 0 : words.some((word) => entry.name.includes(word)) ? 1 : 2;
      return [{ index: entry.index, column, rank }];
    }).sort((a, b) => a.rank - b.rank);
    options = [];
    results.replaceChildren();
    listMore();
    byId("count").textContent = (words.length > 0 ? `${figure(hits.length)} of ` : "") + counted(entries.length, "model");
    matches = words.length > 0 ? new Set(hits.map((hit) => hit.index)) : undefined;
    document.body.classList.toggle("searching", words.length > 0);
    markMatches(byId("main"));
    activate(words.length > 0 ? 0 : -1);
    if (words.length > 0 && hits.length > 0) found(hits[0].index);
  };
  const clear = () => {
    input.value = "";
    search();
  };

  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return; // the key belongs to an input method
    if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(Math.max(active - 1, 0));
    else if (event.key === "Enter") options[active]?.click();
    else if (event.key === "Escape") clear();
    else return;
    event.preventDefault();
  });
  results.addEventListener("scroll", () => {
    if (results.scrollTop + 2 * results.clientHeight > results.scrollHeight) listMore();
  });
  // On a narrow screen the list stands above the page that it leads to.
  results.addEventListener("click", () => document.body.classList.remove("searching"));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  search();
}

/** @param {number} i @param {string} column by which it was found */
function option(i, column) {
  const model = data.models[i];
  const mark = worst([model]);
  const href = column ? address("model", model.id, "column", column) : address("model", model.id);
  return h("a", { id: `option-${i}`, class: model.kind, role: "option", tabindex: -1, href, title: model.id },
    h("div", {}, h("b", {}, breakable(model.name)), column && h("span", {}, breakable(`.${column}`))),
    mark && h("i", { class: `mark ${mark}`, role: "img", "aria-label": mark }));
}

/** Lets a long name wrap after an underscore. @param {string} name */
function breakable(name) {
  return name.split(/(?<=_)/).map((part) => [part, h("wbr")]);
}
