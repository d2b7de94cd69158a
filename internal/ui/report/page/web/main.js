// Shows the page that the address names.
import { byId, h } from "./dom.js";
import { centre } from "./graph.js";
import { modelPage } from "./model.js";
import { remark } from "./parts.js";
import { address, data } from "./project.js";
import { markCurrent, startSearch } from "./search.js";
import { usagePage } from "./usage.js";
import { findingsPage, folderPage, graphPage, partitionsPage, runsPage, schemasPage } from "./views.js";

const views = [
  { name: "graph", title: "Overview", show: graphPage },
  { name: "findings", title: "Findings", show: findingsPage },
  { name: "partitions", title: "Partitions", show: partitionsPage },
  { name: "runs", title: "Runs", show: runsPage },
  { name: "schemas", title: "Schemas", show: schemasPage },
  { name: "usage", title: "Usage", show: usagePage },
];

/** Undoes address. */
function route() {
  try {
    return (location.hash.slice(1) || "graph").split("/").map(decodeURIComponent);
  } catch { // it was typed, or cut short
    return [];
  }
}

/** @param {string} view @param {string} subject @returns {Content} */
function contentOf(view, subject) {
  const model = view === "model" ? data.models.findIndex((m) => m.id === subject) : -1;
  const folder = view === "folder" ? data.folders?.names.indexOf(subject) ?? -1 : -1;
  markCurrent(data.models[model]);
  if (model >= 0) return modelPage(model);
  if (data.folders && folder >= 0) return folderPage(data.folders, folder);
  return views.find((v) => v.name === view)?.show() ?? [h("h1", {}, "Not in this report"), remark("It may have been renamed. Try the search.")];
}

function show() {
  const [view, subject, ...place] = route();
  const main = byId("main");
  main.replaceChildren(h("div", {}, contentOf(view, subject)));
  byId("views").replaceChildren(...views.map((v) => h("a", { href: address(v.name), "aria-current": v.name === view ? "page" : undefined }, v.title)));
  document.title = `${main.querySelector("h1")?.firstChild?.textContent} · ${data.project} · Tidemark`;
  scrollTo(0, 0);
  const target = [...main.querySelectorAll("[data-place]")].find((e) => e.getAttribute("data-place")?.toLowerCase() === place.join("/").toLowerCase());
  (target?.closest("tr") ?? target)?.classList.add("target");
  queueMicrotask(() => target?.scrollIntoView({ block: "center" })); // once the graph above it has its size
}

function startTheme() {
  const toggle = byId("theme");
  const isDark = () => (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  toggle.setAttribute("aria-pressed", String(isDark()));
  toggle.addEventListener("click", () => {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    toggle.setAttribute("aria-pressed", String(isDark()));
  });
}

startTheme();
startSearch((best) => centre(document.querySelector(`.node[data-models~="${best}"]`)));
byId("skip").addEventListener("click", () => byId("main").focus());
byId("made").textContent = `Made by Tidemark at ${data.made}, from ${data.warehouse ? `the ${data.warehouse}` : "the files alone"}.`;
addEventListener("hashchange", () => {
  show();
  byId("main").focus({ preventScroll: true });
});
show();
